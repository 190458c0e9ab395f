# A loop is compiled with its file, so Impel's loops get the flags of their OpenMP peers.
add_library(bench_grids_objects OBJECT main.c impel.c openmp.c ../table.c)
set_source_files_properties(impel.c openmp.c PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast")
set_target_properties(bench_grids_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# Clang warns of each `omp simd` that it does not vectorise.
target_compile_options(bench_grids_objects PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
target_link_libraries(bench_grids_objects PUBLIC impel::impel OpenMP::OpenMP_C ${CMAKE_DL_LIBS})

# with_pytorch.py loads the same code as a module.
add_executable(impel-bench-grids)
add_library(impel_grids MODULE)
foreach(target impel-bench-grids impel_grids)
  target_link_libraries(${target} PRIVATE bench_grids_objects)
  set_target_properties(${target} PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..
                                             LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
  add_dependencies(impel-bench ${target})
endforeach()

if(IMPEL_BUILD_TESTS)
  add_command_test(bench_grids COMMAND impel-bench-grids cpu --small LABELS bench ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()

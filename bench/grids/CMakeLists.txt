# A loop is compiled with its file, so Impel's loops get the flags of their OpenMP peers.
add_executable(impel-bench-grids main.c impel.c openmp.c ../table.c)
set_source_files_properties(impel.c openmp.c PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast")
# Clang warns of each `omp simd` that it does not vectorise.
target_compile_options(impel-bench-grids PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
set_target_properties(impel-bench-grids PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
target_link_libraries(impel-bench-grids PRIVATE impel::impel OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
add_dependencies(impel-bench impel-bench-grids)

if(IMPEL_BUILD_TESTS)
  add_command_test(bench_grids COMMAND impel-bench-grids cpu --small LABELS bench ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()

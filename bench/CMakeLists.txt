set(IMPEL_BENCH_PEERS "" CACHE STRING "A folder of peer modules built earlier, to use instead of building them; or NONE")

# The runner finds the peers and a copy of the library beside itself, so this folder can be moved to another machine.
set(CMAKE_BUILD_RPATH "$ORIGIN/../src;$ORIGIN")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

file(GLOB runner CONFIGURE_DEPENDS primitives/*.c)
add_executable(impel-bench ${runner} table.c)
target_compile_definitions(impel-bench PRIVATE _GNU_SOURCE)
target_link_libraries(impel-bench PRIVATE impel::impel OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
add_custom_target(impel-bench-library
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:impel> $<TARGET_SONAME_FILE_NAME:impel>)
add_dependencies(impel-bench impel-bench-library)

if(IMPEL_BENCH_PEERS STREQUAL "NONE")
  add_custom_target(impel-bench-peers)
elseif(IMPEL_BENCH_PEERS)
  file(GLOB modules "${IMPEL_BENCH_PEERS}/*.so*")
  if(NOT modules)
    message(FATAL_ERROR "IMPEL_BENCH_PEERS is ${IMPEL_BENCH_PEERS}, which holds no modules.")
  endif()
  add_custom_target(impel-bench-peers COMMAND ${CMAKE_COMMAND} -E copy_if_different ${modules} .)
else()
  add_subdirectory(peers)
endif()
add_dependencies(impel-bench impel-bench-peers)

add_subdirectory(first_runs)
add_subdirectory(grids)
if(IMPEL_HAS_MPI)
  add_subdirectory(mpi)
endif()

# The peers check the results, so the test needs them.
if(IMPEL_BUILD_TESTS AND NOT IMPEL_BENCH_PEERS STREQUAL "NONE")
  add_command_test(bench COMMAND impel-bench cpu targets families sweep --log2n 11 --runs 1 LABELS bench)
endif()

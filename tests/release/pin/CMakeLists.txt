# What released programs rely on. docs/compatibility.md says what may change.

add_executable(release_0_2_loops release_0_2_loops.c)
target_link_libraries(release_0_2_loops PRIVATE impel::impel OpenMP::OpenMP_C)
add_command_test(pin.release_0_2_loops COMMAND release_0_2_loops LABELS pin ENVIRONMENT IMPEL_DEVICES=sim:2)

add_executable(release_0_1 release_0_1.c)
target_compile_options(release_0_1 PRIVATE -O0)
target_link_libraries(release_0_1 PRIVATE impel::impel)
add_command_test(pin.release_0_1 COMMAND release_0_1 LABELS pin ENVIRONMENT IMPEL_DEVICES=sim:2)
add_label(platform pin.release_0_1)

add_executable(release_0_2_bundles release_0_2_bundles.c)
target_link_libraries(release_0_2_bundles PRIVATE impel::impel)
add_command_test(pin.release_0_2_bundles COMMAND release_0_2_bundles LABELS pin)

find_program(IMPEL_TOOL_clang clang)
find_program(IMPEL_TOOL_python3 python3)
if(NOT IMPEL_TOOL_clang OR NOT IMPEL_TOOL_python3 OR NOT IMPEL_HAS_MPI)
  add_skipped_test(pin.lists "it needs clang, Python and MPI" pin)
  return()
endif()
list(TRANSFORM IMPEL_MPI_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
add_command_test(pin.lists COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lists.sh $<TARGET_FILE:impel> $<TARGET_FILE:impel_mpi> --
                 ${mpi_flags} LABELS pin)

# What released programs rely on. docs/compatibility.md says what may change.

file(GLOB programs CONFIGURE_DEPENDS release_*.c)
list(FILTER programs EXCLUDE REGEX "_mpi.c$")
foreach(source ${programs})
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program} ${source})
  target_compile_options(${program} PRIVATE -O0)
  target_link_libraries(${program} PRIVATE impel::impel OpenMP::OpenMP_C)
  add_command_test(pin.${program} COMMAND ${program} LABELS pin ENVIRONMENT IMPEL_DEVICES=sim:2)
endforeach()
add_label(platform pin.release_0_1)

find_program(IMPEL_TOOL_clang clang)
find_program(IMPEL_TOOL_python3 python3)
if(NOT IMPEL_TOOL_clang OR NOT IMPEL_TOOL_python3 OR NOT IMPEL_HAS_MPI)
  add_skipped_test(pin.lists "it needs clang, Python and MPI" pin)
  return()
endif()
list(TRANSFORM IMPEL_MPI_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
add_command_test(pin.lists COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lists.sh $<TARGET_FILE:impel> $<TARGET_FILE:impel_mpi> --
                 ${mpi_flags} LABELS pin)

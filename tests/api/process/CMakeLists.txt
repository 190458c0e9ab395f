# How calls behave under the state of the process: its floating-point modes, locale, memory and control groups.

add_executable(process_modes modes.c)
target_link_libraries(process_modes PRIVATE test_support OpenMP::OpenMP_C)
add_test_on(float_modes process_modes api portable simulated)
add_label(platform float_modes.portable)

add_executable(process_pools pools.c)
target_include_directories(process_pools PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/emulator ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(process_pools PRIVATE test_support ${CMAKE_DL_LIBS})
add_test_on(pools process_pools api portable simulated emulated)
remove_label(asan pools.portable pools.simulated) # nothing is kept under a sanitizer

# The static library lets the linker put the test between it and fopen.
add_executable(process_cgroups cgroups.c ${PROJECT_SOURCE_DIR}/tests/support/check.c)
target_link_libraries(process_cgroups PRIVATE impel_objects)
target_link_options(process_cgroups PRIVATE LINKER:--wrap=fopen,--wrap=sysinfo)
add_command_test(cgroups COMMAND env -u OMP_NUM_THREADS $<TARGET_FILE:process_cgroups> LABELS api ENVIRONMENT IMPEL_DEVICES=none)
remove_label(asan cgroups)

find_program(IMPEL_TOOL_localedef localedef)
if(NOT IMPEL_TOOL_localedef OR NOT EXISTS /usr/share/i18n/locales/de_DE)
  add_skipped_test(locale "it needs the sources of the C library's locales" api)
  return()
endif()
add_custom_command(OUTPUT comma/LC_NUMERIC COMMAND ${IMPEL_TOOL_localedef} -i de_DE -f ISO-8859-1 ./comma VERBATIM)
add_executable(process_locale locale.c comma/LC_NUMERIC)
target_link_libraries(process_locale PRIVATE test_support)
add_command_test(locale.host COMMAND process_locale LABELS api ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR} IMPEL_DEVICES=none)
add_emulated_test(locale.emulated COMMAND process_locale LABELS api
                  ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR} IMPEL_DEVICES= IMPEL_TEST_NEEDS=device)
remove_label(asan locale.host) # the C library never frees its copy of LOCPATH

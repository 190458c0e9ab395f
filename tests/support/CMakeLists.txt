add_library(test_support STATIC check.c arrays.c kits.c true_sums.c)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
target_link_libraries(test_support PUBLIC impel::impel)

find_program(IMPEL_TOOL_python3 python3)
if(IMPEL_TOOL_python3)
  # CTest writes its log into the folder where it runs, so the inner one keeps out of the outer one's.
  add_command_test(suite COMMAND ${IMPEL_TOOL_python3} ${CMAKE_CURRENT_SOURCE_DIR}/check_suite.py ${CMAKE_CTEST_COMMAND}
                                 ${PROJECT_BINARY_DIR}/tests LABELS harness)
else()
  add_skipped_test(suite "it needs Python" harness)
endif()

# GCC 11 takes a minute to vectorise the largest kit.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
  set_source_files_properties(kits.c PROPERTIES COMPILE_OPTIONS -O0)
endif()

add_test(NAME mistakes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_C_COMPILER} ${PROJECT_SOURCE_DIR}/include)
set_tests_properties(mistakes PROPERTIES LABELS api)

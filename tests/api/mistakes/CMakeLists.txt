add_command_test(mistakes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_C_COMPILER} ${PROJECT_SOURCE_DIR}/include
                 LABELS api)
remove_label(asan mistakes)

set(run ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_C_COMPILER} ${PROJECT_SOURCE_DIR}/include)
add_command_test(mistakes COMMAND ${run} mistakes.c LABELS api)
add_command_test(mistakes_in_loops COMMAND ${run} loops.c -fopenmp LABELS api)
remove_label(asan mistakes mistakes_in_loops)

add_executable(huge huge.c)
target_link_libraries(huge PRIVATE test_support)
add_test_on(huge huge huge gpu)
add_command_test(huge.lazy COMMAND huge lazy LABELS huge ENVIRONMENT IMPEL_DEVICES=none)

include(../support/back_ends.cmake)

add_executable(preconditions preconditions.c)
target_link_libraries(preconditions PRIVATE test_support)
add_test_on(preconditions preconditions checker portable simulated gpu)

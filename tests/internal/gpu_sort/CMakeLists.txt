# The adaptive paths of the GPU's sort, merge and search, against the CPU's engines.

add_executable(cuda_order_test cuda_order_test.c inputs.c)
target_link_libraries(cuda_order_test PRIVATE impel)

foreach(group keys pairs orders segments merges searches disorder)
  add_emulated_test(cuda_order.${group} COMMAND cuda_order_test ${group} small)
  add_command_test(cuda_order.${group}.gpu COMMAND cuda_order_test ${group} large LABELS gpu)
endforeach()

# With many multiprocessors, a region has several groups of stripes.
add_emulated_test(cuda_order.turing COMMAND cuda_order_test widths small
                  ENVIRONMENT IMPEL_EMULATOR_CAPABILITY=75 IMPEL_EMULATOR_MULTIPROCESSORS=40)

foreach(group long sampled moods counted argsorts)
  add_emulated_test(cuda_order.${group} COMMAND cuda_order_test ${group} small ENVIRONMENT IMPEL_EMULATOR_MULTIPROCESSORS=1)
  add_command_test(cuda_order.${group}.gpu COMMAND cuda_order_test ${group} large LABELS gpu)
endforeach()

# No cache may keep the changed kernels.
add_emulated_test(cuda_order.leftovers COMMAND cuda_order_test leftovers small
                  ENVIRONMENT "IMPEL_EMULATOR_REPLACE=(length + index - within)" IMPEL_EMULATOR_BY=length
                              IMPEL_CACHE_DIR=/dev/null)
add_emulated_test(cuda_order.more_samples COMMAND cuda_order_test long small
                  ENVIRONMENT "IMPEL_EMULATOR_REPLACE=most(wanted, SAMPLES)" IMPEL_EMULATOR_BY=4*SAMPLES IMPEL_CACHE_DIR=/dev/null
                              IMPEL_EMULATOR_MULTIPROCESSORS=1)

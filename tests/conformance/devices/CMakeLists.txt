# Streamed host data and sharded arrays, and the memory that several processors share.

add_executable(devices_divided algorithms.c repeatable.c rules.c tables.c ways.c)
target_link_libraries(devices_divided PRIVATE test_support)
add_test_on(divided devices_divided devices simulated gpu)
add_label(tsan divided.simulated)
# Under TSan it takes as long as all the others, so it starts first.
set_tests_properties(divided.simulated PROPERTIES COST 1)
# Each kernel is slow to compile there, so it runs one test of each algorithm.
add_emulated_test(
  divided.emulated
  COMMAND devices_divided transform exact for_each reduce_and copy_if_keeps histograms users_order carries_values
  ENVIRONMENT IMPEL_DEVICES= IMPEL_EMULATOR_DEVICES=4 IMPEL_EMULATOR_RACES=0 IMPEL_TEST_NEEDS=device IMPEL_TEST_FEW_TYPES=1
              IMPEL_TEST_KILOBYTES=150 OMP_WAIT_POLICY=passive
  LABELS devices)

if(IMPEL_EMULATOR_COMPILER)
  add_executable(devices_transfers transfers.c)
  target_link_libraries(devices_transfers PRIVATE test_support emulator)
endif()
set(transfers IMPEL_DEVICES= IMPEL_EMULATOR_DEVICES=4 IMPEL_EMULATOR_PAGEABLE=1 IMPEL_EMULATOR_MEGABYTES=20
              IMPEL_TEST_NEEDS=device OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive)
add_emulated_test(transfers.emulated COMMAND devices_transfers ENVIRONMENT ${transfers} LABELS devices)
add_label(asan transfers.emulated)
add_label(tsan transfers.emulated)

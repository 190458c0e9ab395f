# One suite against plain loops, run on every back end.

# Kernels are slow to compile on the emulator, so it runs only these tests of some suites.
set(emulated_groups integers_are equal_floats an_operator)
set(emulated_join joins_list)
set(emulated_new_outputs a_filter_makes)
set(emulated_strings strings_sort rows_of_any)
set(emulated_tables a_key_has structs_are)

file(GLOB suites CONFIGURE_DEPENDS *.c)
foreach(source ${suites})
  get_filename_component(suite ${source} NAME_WE)
  add_executable(conformance_${suite} ${source})
  target_link_libraries(conformance_${suite} PRIVATE test_support)
  target_compile_definitions(conformance_${suite} PRIVATE CALLS_JOIN_THE_QUEUE)
  add_test_on(${suite} conformance_${suite} conformance sequential portable avx2 avx512 simulated gpu queued queued_gpu)
  add_test_on(${suite} "conformance_${suite};${emulated_${suite}}" conformance emulated)
endforeach()
target_link_libraries(conformance_loops PRIVATE OpenMP::OpenMP_C)
target_link_libraries(conformance_shapes PRIVATE OpenMP::OpenMP_C)
target_link_libraries(conformance_tables PRIVATE OpenMP::OpenMP_C)
# With wide vectors, GCC keeps a loop's extremes in registers.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_executable(conformance_wide_loops loops.c)
  target_link_libraries(conformance_wide_loops PRIVATE test_support OpenMP::OpenMP_C)
  target_compile_options(conformance_wide_loops PRIVATE -mavx2)
  add_test_on(wide_loops conformance_wide_loops conformance avx2)
endif()
add_emulated_test(sort.queued_emulated COMMAND conformance_sort a_faulting_order LABELS conformance queued
                  ENVIRONMENT IMPEL_DEVICES= IMPEL_TEST_NEEDS=device IMPEL_TEST_KILOBYTES=150 IMPEL_TEST_QUEUE=1)
add_label(tsan scan.portable select.portable sort.portable)
add_label(platform reduce.portable scan.portable scan.avx2 sort.portable sort.avx2)
# The GPU's host code.
add_label(asan places.emulated reduce.emulated select.emulated sort.emulated)
# It takes over a minute there, and groups.simulated runs the same code.
remove_label(asan groups.queued)

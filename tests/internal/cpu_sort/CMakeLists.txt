# The paths that the CPU's sort, merge and search choose by size, distribution and SIMD level.
foreach(name network quick_sort radix_sort comparison_sort wide_keys merge_search scratch)
  add_executable(cpu_order_${name} ${name}.c support.c)
  target_link_libraries(cpu_order_${name} PRIVATE impel_objects)
  add_command_test(cpu_order_${name} COMMAND cpu_order_${name} LABELS cpu ENVIRONMENT OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive)
endforeach()
remove_label(asan cpu_order_scratch cpu_order_radix_sort)

# Its wide vectors never leave the file, so how they would be passed is no concern.
set_source_files_properties(network.c PROPERTIES COMPILE_OPTIONS -Wno-psabi)

add_executable(cpu_order_short_search short_search.c)
target_link_libraries(cpu_order_short_search PRIVATE test_support)
add_test_on(short_search cpu_order_short_search cpu portable avx2 avx512)

# What the public API cannot steer: the SIMD level, teams larger than the machine, and the engines' own seams.
foreach(name builtins chained interpreter repeatable runtime)
  add_executable(cpu_${name} ${name}.c)
  target_link_libraries(cpu_${name} PRIVATE impel_objects)
  add_command_test(cpu_${name} COMMAND cpu_${name} LABELS cpu ENVIRONMENT OMP_NUM_THREADS=7)
endforeach()
remove_label(asan cpu_builtins cpu_chained)

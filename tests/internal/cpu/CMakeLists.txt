# What the public API cannot steer: the SIMD level, teams larger than the machine, and the engines' own seams.
foreach(name builtins chained interpreter repeatable runtime)
  add_executable(cpu_${name} ${name}.c)
  target_link_libraries(cpu_${name} PRIVATE impel_objects)
  add_test(NAME cpu_${name} COMMAND cpu_${name})
  set_tests_properties(cpu_${name} PROPERTIES LABELS cpu ENVIRONMENT OMP_NUM_THREADS=7 TIMEOUT 300)
endforeach()

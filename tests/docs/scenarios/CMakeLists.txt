# The examples check their own results. Here their messages are checked too.

function(add_scenario name)
  set(run ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:${name}> ${CMAKE_CURRENT_SOURCE_DIR}/${name}.expected)
  set(command ${PROJECT_SOURCE_DIR}/tests/support/on_device.sh $<TARGET_FILE:impel-info> ${run})
  add_command_test(${name}.simulated COMMAND ${command} LABELS scenarios simulated ENVIRONMENT IMPEL_DEVICES=sim:4)
  add_gpu_test(${name}.gpu scenarios ${run})
  if(NOT ARGN STREQUAL TOO_LARGE_TO_EMULATE)
    add_emulated_test(${name}.emulated COMMAND ${command} ${ARGN} LABELS scenarios
                      ENVIRONMENT IMPEL_DEVICES= IMPEL_EMULATOR_DEVICES=4)
  endif()
endfunction()

add_scenario(four_devices)
add_scenario(polygons)
add_scenario(alignment)
add_scenario(struct_of_arrays 20000)
add_scenario(past_the_end)
add_scenario(first_program TOO_LARGE_TO_EMULATE)
add_scenario(demo TOO_LARGE_TO_EMULATE)

# The test against_duckdb checks the same queries, on as many lines, against DuckDB.
set(run_query ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:query> ${CMAKE_CURRENT_SOURCE_DIR}/query.expected 16384)
add_command_test(query.simulated COMMAND ${run_query} LABELS scenarios simulated ENVIRONMENT IMPEL_DEVICES=sim:1)
add_gpu_test(query.gpu scenarios ${run_query})

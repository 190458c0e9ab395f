# Exact sums against Python's fractions.

find_program(IMPEL_TOOL_python3 python3)
if(NOT IMPEL_TOOL_python3 OR CMAKE_CROSSCOMPILING)
  add_skipped_test(fractions "it needs Python on this machine" conformance)
  return()
endif()
add_executable(exact_sums_of_input sums_of_input.c)
target_link_libraries(exact_sums_of_input PRIVATE impel::impel)
set(compare ${IMPEL_TOOL_python3} -B ${CMAKE_CURRENT_SOURCE_DIR}/against_fractions.py $<TARGET_FILE:exact_sums_of_input>)
add_command_test(fractions.host COMMAND ${compare} host LABELS conformance ENVIRONMENT IMPEL_DEVICES=none)
add_gpu_test(fractions.gpu conformance ${compare} device)

# First uses that run on the host, while their kernels compile in the background.
add_executable(first_uses first_uses.c)
target_link_libraries(first_uses PRIVATE impel::impel)

set(script ${CMAKE_CURRENT_SOURCE_DIR}/run.sh)
set(tools $<TARGET_FILE:first_uses> $<TARGET_FILE:impel-bundle> $<TARGET_FILE:impel>)
foreach(case same_bits later_runs third_use drafts limits tools)
  add_emulated_test(stand_in.${case} COMMAND ${script} ${case} ${tools} LABELS bundles)
endforeach()
foreach(case same_bits third_use)
  add_gpu_test(stand_in.${case}.gpu bundles ${script} ${case} ${tools} 1000003)
endforeach()

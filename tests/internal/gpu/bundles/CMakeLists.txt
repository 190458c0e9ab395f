# Kernels that are built ahead of time, and those that compile side by side.
add_executable(bundled_calls calls.c)
target_link_libraries(bundled_calls PRIVATE impel::impel OpenMP::OpenMP_C)

set(script ${CMAKE_CURRENT_SOURCE_DIR}/run.sh)
set(tools $<TARGET_FILE:bundled_calls> $<TARGET_FILE:impel-bundle>)
foreach(case lengths every_call other_gpus refusals records bare_root side_by_side shared_kernels)
  add_emulated_test(bundles.${case} COMMAND ${script} ${case} ${tools} LABELS bundles)
endforeach()
add_emulated_test(bundles.embedded COMMAND ${script} embedded ${tools} ${PROJECT_BINARY_DIR} ENVIRONMENT CC=${CMAKE_C_COMPILER}
                  LABELS bundles install)
if(TEST bundles.embedded)
  set_tests_properties(bundles.embedded PROPERTIES RESOURCE_LOCK install_manifest)
endif()
add_gpu_test(bundles.all_lengths bundles ${script} all_lengths ${tools} $<TARGET_FILE:impel-info>)

add_executable(unbinding unbinding.c ${PROJECT_SOURCE_DIR}/tests/support/check.c)
target_link_libraries(unbinding PRIVATE impel_objects)
add_command_test(bundles.unbinding COMMAND unbinding LABELS bundles
                 ENVIRONMENT IMPEL_DEVICES=none OMP_PROC_BIND=true OMP_PLACES=threads)

add_executable(checker_planted runner.c addresses.c statements.c arguments.c)
target_compile_definitions(checker_planted PRIVATE _GNU_SOURCE)
target_link_libraries(checker_planted PRIVATE impel::impel ${CMAKE_DL_LIBS})
# Their CPU loops never run for long, and these compile several times sooner.
target_compile_options(checker_planted PRIVATE -O0)

foreach(level default full)
  add_command_test(planted.${level}.simulated COMMAND checker_planted --no-guards LABELS checker simulated
                   ENVIRONMENT IMPEL_CHECK=${level} IMPEL_DEVICES=sim:1)
  add_emulated_test(planted.${level}.emulated COMMAND checker_planted --guards LABELS checker
                    ENVIRONMENT IMPEL_CHECK=${level} IMPEL_DEVICES=)
  add_command_test(planted.${level}.gpu COMMAND checker_planted --together LABELS checker gpu
                   ENVIRONMENT IMPEL_CHECK=${level} IMPEL_DEVICES= IMPEL_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels)
endforeach()

add_executable(checker_proofs proofs.c stretches.c)
target_link_libraries(checker_proofs PRIVATE test_support OpenMP::OpenMP_C)
target_compile_options(checker_proofs PRIVATE -O0)
add_test_on(proofs checker_proofs checker emulated gpu)

add_executable(checker_valid valid.c)
target_link_libraries(checker_valid PRIVATE test_support OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
target_compile_options(checker_valid PRIVATE -O0 -UNDEBUG)
add_test_on(valid checker_valid checker emulated gpu)
add_emulated_test(valid.pageable.emulated COMMAND checker_valid host_pointers LABELS checker
                  ENVIRONMENT IMPEL_DEVICES= IMPEL_TEST_NEEDS=device IMPEL_EMULATOR_PAGEABLE=1)
add_emulated_test(valid.debug.emulated COMMAND checker_valid variables_constants LABELS checker
                  ENVIRONMENT IMPEL_DEVICES= IMPEL_TEST_NEEDS=device IMPEL_DEBUG=1)
if(IMPEL_NVRTC_13 AND IMPEL_EMULATOR_COMPILER)
  set_property(TEST valid.emulated valid.debug.emulated APPEND PROPERTY
               ENVIRONMENT IMPEL_EMULATOR_REAL_NVRTC=${IMPEL_NVRTC_13})
endif()

# The message of an illegal address is the emulator's, which names the kernel as a debugger would.
add_emulated_test(line_info.emulated COMMAND checker_planted --observe host_heap LABELS checker
                  ENVIRONMENT IMPEL_DEVICES= IMPEL_CHECK=unguarded IMPEL_LINE_INFO=1)
if(TEST line_info.emulated)
  set_tests_properties(line_info.emulated PROPERTIES PASS_REGULAR_EXPRESSION
                       "kernel impel_copy_with_check_point,.*Rerun with guards")
endif()

if(IMPEL_NVTX_INCLUDE_DIR)
  add_library(checker_nvtx_tool MODULE nvtx_tool.c)
  target_compile_options(checker_nvtx_tool PRIVATE -idirafter${IMPEL_NVTX_INCLUDE_DIR})
  add_command_test(nvtx COMMAND checker_planted --observe short_output LABELS checker
                   ENVIRONMENT IMPEL_DEVICES=sim:1 NVTX_INJECTION64_PATH=$<TARGET_FILE:checker_nvtx_tool>)
  set(range "Impel begins impel_inclusive_scan \\([^\n]*arguments.c:[0-9]+\\)\nImpel ends\n")
  set_tests_properties(nvtx PROPERTIES PASS_REGULAR_EXPRESSION "${range}short_output twin.*${range}short_output fault")
else()
  add_skipped_test(nvtx "it needs IMPEL_NVTX_INCLUDE_DIR" checker)
endif()

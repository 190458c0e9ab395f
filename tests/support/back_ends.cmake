include(${CMAKE_CURRENT_LIST_DIR}/emulator/functions.cmake)

# add_test_on(NAME TARGET LABEL BACK_END...) runs a program once on each back end, as the tests NAME.BACK_END.
function(add_test_on name target label)
  # Three threads split nothing evenly.
  set(threaded IMPEL_DEVICES=none OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive)
  set(sequential IMPEL_DEVICES=none OMP_NUM_THREADS=1)
  set(portable ${threaded} IMPEL_SIMD=portable)
  set(avx2 ${threaded} IMPEL_SIMD=avx2 IMPEL_TEST_NEEDS=avx2)
  set(avx512 ${threaded} IMPEL_SIMD=avx512 IMPEL_TEST_NEEDS=avx512)
  set(simulated IMPEL_DEVICES=sim:4 IMPEL_TEST_NEEDS=device OMP_WAIT_POLICY=passive)
  set(emulated IMPEL_DEVICES= IMPEL_TEST_NEEDS=device IMPEL_TEST_KILOBYTES=150 IMPEL_TEST_FEW_TYPES=1)
  set(gpu IMPEL_DEVICES= IMPEL_TEST_NEEDS=gpu IMPEL_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels)
  set(queued ${simulated} IMPEL_TEST_QUEUE=1 IMPEL_TEST_KILOBYTES=600 IMPEL_TEST_FEW_TYPES=1)
  set(queued_gpu ${gpu} IMPEL_TEST_QUEUE=1)
  foreach(back_end ${ARGN})
    if(back_end STREQUAL "emulated")
      add_emulated_test(${name}.emulated COMMAND ${target} ENVIRONMENT ${emulated} LABELS ${label})
    else()
      string(REPLACE queued_gpu gpu kind ${back_end})
      add_test(NAME ${name}.${back_end} COMMAND ${target})
      set_tests_properties(${name}.${back_end} PROPERTIES ENVIRONMENT "${${back_end}}" LABELS "${label};${kind}"
                                                          SKIP_RETURN_CODE 77 TIMEOUT 600)
    endif()
  endforeach()
endfunction()

# add_gpu_test(NAME LABEL COMMAND...) runs any command if there is a real GPU.
function(add_gpu_test name label)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/on_device.sh $<TARGET_FILE:impel-info> ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${label};gpu" SKIP_RETURN_CODE 77
                                          ENVIRONMENT "IMPEL_DEVICES=;IMPEL_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels")
endfunction()

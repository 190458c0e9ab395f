# The functions that add tests. Each test gets labels and a timeout; the test `suite` refuses one that lacks either.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$" AND NOT CMAKE_CROSSCOMPILING)
  find_program(IMPEL_EMULATOR_COMPILER g++ DOC "The GNU C++ compiler, version 11 or later, for emulated kernels")
endif()
set(IMPEL_EMULATE ${PROJECT_BINARY_DIR}/emulate CACHE INTERNAL "The script that runs a program on emulated GPUs")

# add_command_test(NAME COMMAND program [argument...] LABELS label... [ENVIRONMENT name=value...])
# runs a target or any other program. An exit status of 77 means that the machine lacks what the test needs.
function(add_command_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT;LABELS")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  string(REGEX MATCHALL "^[^;]+|TARGET_FILE:[^>]+" programs "${test_COMMAND}")
  string(REPLACE TARGET_FILE: "" programs "${programs}")
  set_property(GLOBAL PROPERTY IMPEL_PROGRAMS_OF_${name} ${programs})
  # Tests of these kinds are too slow under AddressSanitizer, or run no code that it could watch.
  if(NOT ";${test_LABELS};" MATCHES ";(emulated|gpu|sequential|huge|install|scenarios|examples|pin|manual|nvrtc|interop);")
    list(APPEND test_LABELS asan)
  endif()
  set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" ENVIRONMENT "${test_ENVIRONMENT}" TIMEOUT 600
                                          SKIP_RETURN_CODE 77)
endfunction()

# add_label(LABEL TEST...) also has the target LABEL_programs build what the tests run.
# It and remove_label(LABEL TEST...) pass over a test that add_skipped_test stands in for.
function(add_label label)
  if(NOT TARGET ${label}_programs)
    add_custom_target(${label}_programs)
  endif()
  foreach(test ${ARGN})
    if(TEST ${test})
      set_property(TEST ${test} APPEND PROPERTY LABELS ${label})
    endif()
    get_property(programs GLOBAL PROPERTY IMPEL_PROGRAMS_OF_${test})
    foreach(program ${programs})
      if(program STREQUAL IMPEL_EMULATE)
        add_dependencies(${label}_programs emulator)
      elseif(TARGET ${program})
        add_dependencies(${label}_programs ${program})
      endif()
    endforeach()
  endforeach()
endfunction()

function(remove_label label)
  foreach(test ${ARGN})
    if(TEST ${test})
      get_property(labels TEST ${test} PROPERTY LABELS)
      list(REMOVE_ITEM labels ${label})
      set_property(TEST ${test} PROPERTY LABELS ${labels})
    endif()
  endforeach()
endfunction()

# add_skipped_test(NAME REASON LABEL...) stands in for a test that cannot run here. CTest lists it as skipped.
function(add_skipped_test name reason)
  if(IMPEL_REQUIRE_ALL_TESTS)
    message(FATAL_ERROR "The test ${name} cannot run, and IMPEL_REQUIRE_ALL_TESTS is on: ${reason}")
  endif()
  message(STATUS "The test ${name} is skipped: ${reason}")
  string(REPLACE " " "_" title "${name} SKIPPED: ${reason}")
  add_command_test(${title} COMMAND sh -c "exit 77" LABELS ${ARGN})
endfunction()

# add_emulated_test(NAME COMMAND program [argument...] [ENVIRONMENT name=value...] [LABELS label...])
# runs a target or any other program on emulated GPUs, under the label `emulated`.
function(add_emulated_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT;LABELS")
  if(NOT IMPEL_EMULATOR_COMPILER)
    add_skipped_test(${name} "emulated GPUs need g++ on x86-64 or AArch64" emulated ${test_LABELS})
    return()
  endif()
  list(POP_FRONT test_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  add_command_test(${name} COMMAND ${IMPEL_EMULATE} ${program} ${test_COMMAND} LABELS emulated ${test_LABELS}
                   ENVIRONMENT ${test_ENVIRONMENT})
endfunction()

# add_gpu_test(NAME LABEL COMMAND...) runs any command if there is a real GPU.
function(add_gpu_test name label)
  add_command_test(${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/on_device.sh $<TARGET_FILE:impel-info> ${ARGN}
                   LABELS ${label} gpu ENVIRONMENT IMPEL_DEVICES= IMPEL_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels)
endfunction()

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
      add_command_test(${name}.${back_end} COMMAND ${target} LABELS ${label} ${kind} ENVIRONMENT ${${back_end}})
    endif()
  endforeach()
endfunction()

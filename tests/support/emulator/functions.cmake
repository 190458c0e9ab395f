# Any folder of tests may include this.
include_guard(GLOBAL)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$" AND NOT CMAKE_CROSSCOMPILING)
  find_program(IMPEL_EMULATOR_COMPILER g++ DOC "The GNU C++ compiler, version 11 or later, for emulated kernels")
endif()
set(IMPEL_EMULATE ${PROJECT_BINARY_DIR}/emulate CACHE INTERNAL "The script that runs a program on emulated GPUs")

# add_skipped_test(NAME REASON [LABEL...]) stands in for a test that cannot run here. CTest lists it as skipped.
function(add_skipped_test name reason)
  if(IMPEL_REQUIRE_ALL_TESTS)
    message(FATAL_ERROR "The test ${name} cannot run, and IMPEL_REQUIRE_ALL_TESTS is on: ${reason}")
  endif()
  message(STATUS "The test ${name} is skipped: ${reason}")
  string(REPLACE " " "_" title "${name} SKIPPED: ${reason}")
  add_test(NAME ${title} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${title} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped LABELS "${ARGN}")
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
  add_test(NAME ${name} COMMAND ${IMPEL_EMULATE} ${program} ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES LABELS "emulated;${test_LABELS}" ENVIRONMENT "${test_ENVIRONMENT}")
endfunction()

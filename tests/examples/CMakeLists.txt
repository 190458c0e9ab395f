include(../support/back_ends.cmake)

add_executable(plain_alignment plain_alignment.c)
add_test(NAME example_files COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/files.sh $<TARGET_FILE_DIR:align>)
set_tests_properties(example_files PROPERTIES LABELS examples ENVIRONMENT IMPEL_DEVICES=none)

execute_process(COMMAND python3 -c "import scipy" RESULT_VARIABLE lacks_scipy OUTPUT_QUIET ERROR_QUIET)
if(lacks_scipy)
  add_skipped_test(examples "it needs Python with SciPy" examples)
  return()
endif()
set(compare python3 ${CMAKE_CURRENT_SOURCE_DIR}/compare.py ${PROJECT_BINARY_DIR})
add_test(NAME examples.host COMMAND ${compare})
set_tests_properties(examples.host PROPERTIES LABELS examples ENVIRONMENT "IMPEL_DEVICES=none;OMP_WAIT_POLICY=passive")
add_test(NAME examples.simulated COMMAND ${compare})
set_tests_properties(examples.simulated PROPERTIES LABELS "examples;simulated"
                                                   ENVIRONMENT "IMPEL_DEVICES=sim:1;OMP_WAIT_POLICY=passive")
add_gpu_test(examples.gpu examples ${compare})

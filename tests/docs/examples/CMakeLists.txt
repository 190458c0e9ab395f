add_executable(plain_alignment plain_alignment.c)
add_command_test(example_files COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/files.sh $<TARGET_FILE_DIR:align> LABELS examples
                 ENVIRONMENT IMPEL_DEVICES=none)

execute_process(COMMAND python3 -c "import scipy" RESULT_VARIABLE lacks_scipy OUTPUT_QUIET ERROR_QUIET)
if(lacks_scipy)
  add_skipped_test(examples "it needs Python with SciPy" examples)
  return()
endif()
set(compare python3 ${CMAKE_CURRENT_SOURCE_DIR}/compare.py ${PROJECT_BINARY_DIR})
add_command_test(examples.host COMMAND ${compare} LABELS examples ENVIRONMENT IMPEL_DEVICES=none OMP_WAIT_POLICY=passive)
add_command_test(examples.simulated COMMAND ${compare} LABELS examples simulated
                 ENVIRONMENT IMPEL_DEVICES=sim:1 OMP_WAIT_POLICY=passive)
add_gpu_test(examples.gpu examples ${compare})

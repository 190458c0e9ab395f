function(add_api_test name)
  add_executable(api_${name} ${name}.c)
  target_link_libraries(api_${name} PRIVATE test_support OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
  add_test_on(${name} api_${name} api ${ARGN})
endfunction()

add_api_test(refusals portable simulated gpu)
add_api_test(everyday portable simulated emulated gpu)
add_api_test(threads portable simulated emulated gpu)
add_label(tsan threads.portable threads.simulated threads.emulated)
# All of it would take a minute under a sanitizer. These two cases take every way of cutting a sort into pieces.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  add_api_test(scratch)
  add_command_test(scratch.two_cases COMMAND api_scratch long_and_short unsorted_key LABELS api
                   ENVIRONMENT IMPEL_DEVICES=none OMP_NUM_THREADS=2)
else()
  add_api_test(scratch portable gpu)
endif()
add_api_test(short_calls portable)
add_api_test(devices simulated emulated gpu)
add_api_test(foreign_memory emulated gpu)
add_emulated_test(settings COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/settings.sh $<TARGET_FILE:impel-info> $<TARGET_FILE:alignment>
                  LABELS api)

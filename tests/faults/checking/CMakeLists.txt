add_executable(preconditions preconditions.c)
target_link_libraries(preconditions PRIVATE test_support)
add_test_on(preconditions preconditions checker portable simulated gpu)

add_executable(stored_pointers stored_pointers.c)
target_link_libraries(stored_pointers PRIVATE test_support)
add_test_on(stored_pointers stored_pointers checker simulated)

# Valid programs get no report, and leak nothing.
file(GLOB suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/conformance/*.c)
foreach(source ${suites})
  get_filename_component(suite ${source} NAME_WE)
  add_test_on(${suite}.checked conformance_${suite} checker simulated)
  set_property(TEST ${suite}.checked.simulated APPEND PROPERTY ENVIRONMENT IMPEL_CHECK=full IMPEL_TEST_KILOBYTES=150)
  set_property(TEST ${suite}.checked.simulated PROPERTY FAIL_REGULAR_EXPRESSION "never freed")
  remove_label(asan ${suite}.checked.simulated)
endforeach()

add_executable(shared_code shared_code.c)
target_link_libraries(shared_code PRIVATE test_support)
add_test_on(shared_code shared_code checker portable simulated emulated gpu)

add_executable(shared_preprocessor preprocessor.c ${PROJECT_SOURCE_DIR}/tests/support/check.c)
target_link_libraries(shared_preprocessor PRIVATE impel_objects)
add_test_on(shared_preprocessor shared_preprocessor source sequential)

# add_host_mistakes(WATCHER TARGET) runs the cases that one watcher must notice.
function(add_host_mistakes watcher target)
  add_command_test(host_mistakes.${watcher} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/host_mistakes.sh ${watcher}
                   $<TARGET_FILE:${target}> LABELS checker)
endfunction()

if(CMAKE_C_FLAGS MATCHES "-fsanitize=")
  add_skipped_test(users_builds "these are for a build of the library with no sanitizer" checker)
  return()
endif()

foreach(program host_mistakes host_mistakes_asan)
  add_executable(${program} host_mistakes.c)
  target_link_libraries(${program} PRIVATE impel::impel)
  target_compile_definitions(${program} PRIVATE _GNU_SOURCE)
  target_compile_options(${program} PRIVATE -O0 -gdwarf-4)
endforeach()
target_compile_options(host_mistakes_asan PRIVATE -fsanitize=address)
target_link_options(host_mistakes_asan PRIVATE -fsanitize=address)
add_host_mistakes(alone host_mistakes)
add_host_mistakes(asan host_mistakes_asan)
add_emulated_test(host_mistakes.asan.emulated LABELS checker
                  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/host_mistakes.sh asan_gpu $<TARGET_FILE:host_mistakes_asan>)

find_program(IMPEL_VALGRIND valgrind)
if(IMPEL_VALGRIND)
  add_host_mistakes(valgrind host_mistakes)
else()
  add_skipped_test(host_mistakes.valgrind "it needs Valgrind" checker)
endif()

function(add_shared_builds part)
  add_command_test(shared_code.${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/shared_builds.sh ${CMAKE_C_COMPILER}
                   ${PROJECT_SOURCE_DIR}/include $<TARGET_FILE_DIR:impel> ${part} LABELS checker)
endfunction()

add_shared_builds(builds)
find_program(IMPEL_GDB gdb)
if(IMPEL_GDB)
  add_shared_builds(gdb)
else()
  add_skipped_test(shared_code.gdb "it needs gdb" checker)
endif()

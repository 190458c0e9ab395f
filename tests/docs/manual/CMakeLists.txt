# The manual's code is compiled from the pages themselves.

set(page ${PROJECT_SOURCE_DIR}/docs/from-thrust.md)
add_custom_command(
  OUTPUT from_thrust_definitions.inc from_thrust_rows.inc
  COMMAND sed -n /^IMPEL_/p ${page} > from_thrust_definitions.inc
  COMMAND sed -E -f ${CMAKE_CURRENT_SOURCE_DIR}/rows.sed ${page} > from_thrust_rows.inc
  DEPENDS ${page} rows.sed VERBATIM)
add_executable(from_thrust from_thrust.c from_thrust_definitions.inc from_thrust_rows.inc)
target_include_directories(from_thrust PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(from_thrust PRIVATE test_support OpenMP::OpenMP_C)
add_test_on(from_thrust from_thrust conformance portable simulated gpu)

function(add_snippets_of name page)
  file(STRINGS ${page} blocks REGEX "^```c$")
  list(LENGTH blocks count)
  foreach(number RANGE 1 ${count})
    set(target snippet_${name}_${number})
    add_custom_command(
      OUTPUT ${target}.c
      COMMAND awk -v wanted=${number} -f ${CMAKE_CURRENT_SOURCE_DIR}/snippet.awk ${page} > ${target}.c
      DEPENDS ${page} snippet.awk VERBATIM)
    add_executable(${target} ${target}.c)
    target_compile_options(${target} PRIVATE -O0)
    target_link_libraries(${target} PRIVATE impel::impel OpenMP::OpenMP_C)
    list(APPEND programs $<TARGET_FILE:${target}>)
  endforeach()
  set(run ${CMAKE_CURRENT_SOURCE_DIR}/run_snippets.sh ${programs})
  add_command_test(snippets_${name} COMMAND ${run} LABELS manual ENVIRONMENT IMPEL_DEVICES=sim:4 OMP_WAIT_POLICY=passive)
  add_gpu_test(snippets_${name}.gpu manual ${run})
endfunction()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page ${PROJECT_SOURCE_DIR}/README.md ${pages})
  file(STRINGS ${page} blocks REGEX "^```c$")
  get_filename_component(name ${page} NAME_WE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  if(blocks)
    add_snippets_of(${name} ${page})
  endif()
endforeach()

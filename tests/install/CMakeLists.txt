include(../emulator/functions.cmake)

function(add_install_test way)
  foreach(tool ${ARGN})
    find_program(IMPEL_TOOL_${tool} ${tool})
    if(NOT IMPEL_TOOL_${tool})
      add_skipped_test(install.${way} "it needs ${tool}" install)
      return()
    endif()
  endforeach()
  add_test(NAME install.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
                                       ${CMAKE_C_COMPILER})
  set_tests_properties(install.${way} PROPERTIES LABELS install RESOURCE_LOCK install_manifest)
endfunction()

add_install_test(prefix pkg-config)
add_install_test(deb pkg-config dpkg-shlibdeps file)
add_install_test(source_archive_by_fetch_content git)

function(add_install_test way)
  foreach(tool ${ARGN})
    find_program(IMPEL_TOOL_${tool} ${tool})
    if(NOT IMPEL_TOOL_${tool})
      add_skipped_test(install.${way} "it needs ${tool}" install)
      return()
    endif()
  endforeach()
  add_command_test(install.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
                   ${CMAKE_C_COMPILER} LABELS install)
  set_tests_properties(install.${way} PROPERTIES RESOURCE_LOCK install_manifest)
endfunction()

add_install_test(prefix pkg-config)
add_install_test(deb pkg-config dpkg-shlibdeps file)
add_install_test(source_archive_by_fetch_content git)

# The two share a compiler cache, so they take turns.
function(add_readme_test way)
  add_command_test(readme.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/readme.sh ${way} ${PROJECT_SOURCE_DIR} LABELS install
                   ENVIRONMENT CC=${CMAKE_C_COMPILER} CCACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/ccache)
  set_tests_properties(readme.${way} PROPERTIES RESOURCE_LOCK readme PROCESSORS 2)
endfunction()

if(NOT IMPEL_TOOL_pkg-config)
  add_skipped_test(readme "it needs pkg-config" install)
  return()
endif()
add_readme_test(without_mpi)
if(IMPEL_HAS_MPI)
  add_readme_test(with_mpi)
else()
  add_skipped_test(readme.with_mpi "it needs MPI" install)
endif()

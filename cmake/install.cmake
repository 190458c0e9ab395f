include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/impel)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(impel-info PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

# Builds all that `cmake --install` copies.
add_custom_target(impel_installed)
add_dependencies(impel_installed impel impel_static impel-info impel-bundle)
if(IMPEL_HAS_MPI)
  add_dependencies(impel_installed impel_mpi)
endif()

install(TARGETS impel impel_static impel-bundle EXPORT impel-targets)
install(TARGETS impel-info)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT impel-targets NAMESPACE impel:: DESTINATION ${package_dir})
write_basic_package_version_file(impel-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/impel-config.cmake cmake/impel-bundle.cmake ${PROJECT_BINARY_DIR}/impel-config-version.cmake
        DESTINATION ${package_dir})

# Paths in impel.pc are relative to the file itself, because `cmake --install --prefix` chooses the prefix late.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/impel.pc.in impel.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/impel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

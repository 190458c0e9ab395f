# `cpack` makes a .deb, and `cpack --config CPackSourceConfig.cmake` a source archive.
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Impel project")
set(CPACK_PACKAGE_DESCRIPTION "Libraries and headers. A GPU also needs NVIDIA's driver and NVRTC, which are loaded at run time.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

# libimpel_mpi is a package of its own, so that the main one needs no MPI.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_IMPEL_PACKAGE_NAME impel)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "impel (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/src)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME impel-${PROJECT_VERSION})
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" source_pattern ${PROJECT_SOURCE_DIR})
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" build_pattern ${PROJECT_BINARY_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(\\.git|build|build-[^/]*)(/|$)" "^${build_pattern}/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

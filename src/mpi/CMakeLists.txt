# libimpel_mpi stands on the public API: it links only what libimpel exports.
find_package(MPI QUIET COMPONENTS C)
set(IMPEL_HAS_MPI ${MPI_C_FOUND} CACHE INTERNAL "")
set(IMPEL_MPI_INCLUDE_DIRS "${MPI_C_INCLUDE_DIRS}" CACHE INTERNAL "")
if(NOT IMPEL_HAS_MPI)
  message(STATUS "libimpel_mpi is not built: MPI was not found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(impel_mpi SHARED ${sources})
add_library(impel::mpi ALIAS impel_mpi)
set_target_properties(impel_mpi PROPERTIES EXPORT_NAME mpi VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                           C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN")
target_include_directories(impel_mpi PRIVATE ..)
target_compile_definitions(impel_mpi PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(impel_mpi PUBLIC impel MPI::MPI_C PRIVATE Threads::Threads)
# MPI calls back into the library when it frees a communicator, so the code must stay after a dlclose.
target_link_options(impel_mpi PRIVATE LINKER:-z,nodelete)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME mpi)
install(TARGETS impel_mpi EXPORT impel-mpi-targets)
install(EXPORT impel-mpi-targets NAMESPACE impel:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/impel)

list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
list(JOIN mpi_cflags " " mpi_cflags)
list(JOIN MPI_C_LIBRARIES " " mpi_libraries)
configure_file(${PROJECT_SOURCE_DIR}/cmake/impel-mpi.pc.in impel-mpi.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/impel-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

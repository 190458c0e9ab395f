file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/src/(dlpack|mpi)/[^/]*$")
include(dlpack/choose.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/nvtx.cmake)

# Tests of the internals link these objects; both libraries are made from them.
add_library(impel_objects OBJECT ${sources} ${dlpack_sources} ${embedded_kernels})
set_target_properties(impel_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(impel_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(impel_objects PUBLIC _GNU_SOURCE PRIVATE IMPEL_BUILDING_LIBRARY)
target_compile_options(impel_objects PRIVATE -ffp-contract=off -fno-math-errno -fno-semantic-interposition)
# objcopy cannot hide the names in objects for link-time optimisation, so the library does without it.
set_target_properties(impel_objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
target_compile_options(impel_objects PRIVATE -fno-lto)
set(dependencies OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(impel_objects PUBLIC ${dependencies} m)

add_library(impel SHARED $<TARGET_OBJECTS:impel_objects>)
set_target_properties(impel PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# OpenMP's threads outlive a dlclose, so the code that they run must stay.
target_link_options(impel PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

# One object with its hidden names made local, so that the archive too shows only impel_* to a program.
add_custom_command(
  OUTPUT impel.o
  COMMAND ${CMAKE_LINKER} -r -o impel.o $<TARGET_OBJECTS:impel_objects>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=impel_* --keep-global-symbol=*DW.ref* impel.o
  DEPENDS impel_objects $<TARGET_OBJECTS:impel_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(impel_static STATIC impel.o)
set_target_properties(impel_static PROPERTIES OUTPUT_NAME impel LINKER_LANGUAGE C)

foreach(library impel impel_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # Lets sqrt vectorise inside users' functions.
  target_compile_options(${library} INTERFACE $<$<COMPILE_LANGUAGE:C>:-fno-math-errno>)
  target_link_libraries(${library} PRIVATE ${dependencies} PUBLIC m)
  add_library(impel::${library} ALIAS ${library})
endforeach()

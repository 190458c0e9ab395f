option(IMPEL_REQUIRE_ALL_TESTS "Fail instead of skipping tests whose tools are missing" OFF)

include(support/tests.cmake)
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(file ${folders})
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

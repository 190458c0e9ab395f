option(IMPEL_REQUIRE_ALL_TESTS "Fail instead of skipping tests whose tools are missing" OFF)

include(support/tests.cmake)

# Every program below gets the assertions. It is an archive, so one that uses none of it gets nothing.
add_library(test_assertions STATIC support/expect.c support/expect_status.c)
set_target_properties(test_assertions PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(test_assertions PUBLIC support ${PROJECT_SOURCE_DIR}/include)
link_libraries(test_assertions)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(file ${folders})
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

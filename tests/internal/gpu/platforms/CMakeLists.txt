# Machines unlike the usual one. Each test has a process of its own, whose environment makes the emulator such a machine.
add_executable(platforms compilers.c)
target_include_directories(platforms PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/emulator)
target_link_libraries(platforms PRIVATE test_support ${CMAKE_DL_LIBS})
target_compile_definitions(platforms PRIVATE _GNU_SOURCE)

# add_platform_test(NAME TEST [name=value...])
function(add_platform_test name test)
  add_emulated_test(platforms.${name} COMMAND platforms ${test} ENVIRONMENT IMPEL_DEVICES= ${ARGN} LABELS platforms)
endfunction()

add_platform_test(later_minor_version the_gpu_works IMPEL_EMULATOR_CAPABILITY=91)
add_platform_test(later_major_version the_gpu_works IMPEL_EMULATOR_CAPABILITY=120 IMPEL_EMULATOR_NVRTC=12)
add_platform_test(locale the_locale_outlives_a_compile IMPEL_EMULATOR_NVRTC=12)

add_executable(nvrtc_search nvrtc_search.c)
target_link_libraries(nvrtc_search PRIVATE impel_objects)
if(IMPEL_EMULATOR_COMPILER)
  foreach(major 12 13)
    add_library(nvrtc_${major} SHARED nvrtc_version.c)
    set_target_properties(nvrtc_${major} PROPERTIES OUTPUT_NAME nvrtc SOVERSION ${major} LIBRARY_OUTPUT_DIRECTORY nvrtc_${major})
    target_compile_definitions(nvrtc_${major} PRIVATE MAJOR=${major})
    target_link_options(nvrtc_${major} PRIVATE LINKER:--no-as-needed)
    target_link_libraries(nvrtc_${major} PRIVATE emulator)
  endforeach()
  add_dependencies(nvrtc_search nvrtc_12 nvrtc_13)
endif()
add_emulated_test(platforms.nvrtc_search COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/nvrtc_search.sh ${CMAKE_CURRENT_BINARY_DIR}
                  LABELS platforms)

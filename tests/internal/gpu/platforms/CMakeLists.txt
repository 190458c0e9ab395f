# Machines unlike the usual one. Each test has a process of its own, whose environment makes the emulator such a machine.
add_executable(platforms application.c compilers.c contexts.c fences.c memory.c)
target_include_directories(platforms PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/emulator ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(platforms PRIVATE test_support ${CMAKE_DL_LIBS})
target_compile_definitions(platforms PRIVATE _GNU_SOURCE)

# add_platform_test(NAME TEST [name=value...])
function(add_platform_test name test)
  add_emulated_test(platforms.${name} COMMAND platforms ${test} ENVIRONMENT IMPEL_DEVICES= ${ARGN} LABELS machines)
endfunction()

add_platform_test(later_minor_version the_gpu_works IMPEL_EMULATOR_CAPABILITY=91)
add_platform_test(later_major_version the_gpu_works IMPEL_EMULATOR_CAPABILITY=120 IMPEL_EMULATOR_NVRTC=12)
add_platform_test(locale the_locale_outlives_a_compile IMPEL_EMULATOR_NVRTC=12)

add_platform_test(pinning pinning_uses_a_device_of_impels)
add_platform_test(pinning_beside_cuda pinning_uses_a_device_of_the_applications)
set(exclusive IMPEL_EMULATOR_COMPUTE_MODE=3 IMPEL_EMULATOR_DEVICES=3)
add_platform_test(exclusive the_best_device_is_a_free_one ${exclusive} IMPEL_EMULATOR_TAKEN=1)
add_platform_test(all_taken no_device_can_be_had ${exclusive} IMPEL_EMULATOR_TAKEN=3)
add_platform_test(prohibited no_device_can_be_had IMPEL_EMULATOR_COMPUTE_MODE=2)

set(on_any_gpu the_host_ registered virtual_memory another_context)
add_platform_test(memory "${on_any_gpu}")
add_platform_test(memory.wsl "${on_any_gpu}" IMPEL_EMULATOR_WSL=1)
add_gpu_test(platforms.memory.gpu machines $<TARGET_FILE:platforms> ${on_any_gpu})

# On such a machine no kernel signals the host, which would take a fence too.
set(bad_fences IMPEL_EMULATOR_WSL=1 IMPEL_CACHE_DIR=/dev/null/none "IMPEL_EMULATOR_REPLACE=__threadfence()"
               "IMPEL_EMULATOR_BY=*(int *)8 = 0")
add_platform_test(fences.filter only_a_filter_in_place ${bad_fences})
add_platform_test(fences.unique only_unique_in_place ${bad_fences})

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
                  LABELS machines)

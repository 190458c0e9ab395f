# Checks of the CUDA back end that need no GPU, most of them against the real NVRTC and CUDA's headers.

set(toolkits $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda)
find_path(IMPEL_CUDA_INCLUDE_DIR nvrtc.h HINTS ${toolkits} PATH_SUFFIXES include DOC "Holds cuda.h and nvrtc.h")

if(IMPEL_CUDA_INCLUDE_DIR AND IMPEL_EMULATOR_COMPILER)
  add_command_test(cuda.declarations COMMAND ${IMPEL_EMULATOR_COMPILER} -std=c++17 -fsyntax-only -I${PROJECT_SOURCE_DIR}/src
                   -I${PROJECT_SOURCE_DIR}/include -I${IMPEL_CUDA_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/declarations.cc
                   LABELS nvrtc)
else()
  add_skipped_test(cuda.declarations "it needs g++ and IMPEL_CUDA_INCLUDE_DIR" nvrtc)
endif()

# With this many blocks resident, groups of tiles wait for each other.
add_executable(many_tiles many_tiles.c)
target_link_libraries(many_tiles PRIVATE fault_support)
add_emulated_test(cuda.many_tiles COMMAND many_tiles ENVIRONMENT IMPEL_EMULATOR_MULTIPROCESSORS=40)

add_executable(warm_calls warm_calls.c)
target_link_libraries(warm_calls PRIVATE impel_objects)
target_link_options(warm_calls PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)
add_test_on(warm_calls warm_calls api emulated gpu)

add_subdirectory(bundles)
add_subdirectory(platforms)

add_executable(every_engine every_engine.c)
target_link_libraries(every_engine PRIVATE fault_support)

# The emulator runs the engines as a GPU of each kind would, and passes every program through the real NVRTC.
function(add_nvrtc_tests major)
  set(library IMPEL_NVRTC_${major})
  find_library(${library} libnvrtc.so.${major} HINTS ${toolkits} PATH_SUFFIXES lib64 DOC "NVRTC ${major}, for the tests")
  if(NOT ${library})
    add_skipped_test(cuda.nvrtc${major} "set ${library} to the path of libnvrtc.so.${major}" nvrtc)
    return()
  endif()
  foreach(capability ${ARGN})
    add_emulated_test(
      cuda.nvrtc${major}.sm_${capability}
      COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:every_engine> -DKERNELS=${PROJECT_SOURCE_DIR}/src/gpu/kernels
              -P ${CMAKE_CURRENT_SOURCE_DIR}/every_kernel.cmake
      ENVIRONMENT IMPEL_EMULATOR_REAL_NVRTC=${${library}} IMPEL_EMULATOR_CAPABILITY=${capability}
                  IMPEL_EMULATOR_MULTIPROCESSORS=1
      LABELS nvrtc)
  endforeach()
endfunction()
# Each run takes half a minute, so the two compilers share only the architecture that kernels are tuned for.
add_nvrtc_tests(13 90 120)
add_nvrtc_tests(12 75 90)
add_label(long cuda.nvrtc12.sm_75 cuda.nvrtc12.sm_90 cuda.nvrtc13.sm_120)

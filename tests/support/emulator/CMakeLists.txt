# The emulated driver and NVRTC and the script `emulate`. See docs/testing.md.
if(NOT IMPEL_EMULATOR_COMPILER)
  add_emulated_test(emulator)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS driver/*.c machine/*.c nvrtc/*.c)
set(library_folder ${CMAKE_CURRENT_BINARY_DIR}/lib)
add_library(emulator SHARED ${sources})
set_target_properties(emulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden
                                          LIBRARY_OUTPUT_DIRECTORY ${library_folder})
target_include_directories(emulator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(emulator PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
# Sanitizers cannot follow fibers, and the real driver has none either.
target_compile_options(emulator PRIVATE -O2 -g -fno-sanitize=all)
target_link_libraries(emulator PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(emulator PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)

# How kernels are compiled: without optimisation, which is quickest, and with a call before each access to memory.
set(options -shared -fPIC -fno-plt -pipe -O0 -w -fno-diagnostics-show-caret -ffp-contract=off -fvisibility=hidden -fno-exceptions -fno-rtti
            -fno-threadsafe-statics -fno-asynchronous-unwind-tables -fno-stack-protector -fcf-protection=none
            -fsanitize=kernel-address,alignment)
set(checks asan-instrumentation-with-call-threshold=0 asan-stack=0 asan-globals=0)
list(TRANSFORM checks PREPEND --param=)
set(wrapped memcpy memset __asan_handle_no_return __asan_before_dynamic_init __asan_after_dynamic_init
            __ubsan_handle_type_mismatch_v1)
foreach(size 1 2 4 8 16 N)
  list(APPEND wrapped __asan_load${size}_noabort __asan_store${size}_noabort)
endforeach()
list(TRANSFORM wrapped PREPEND -Wl,--wrap=)
list(APPEND options ${checks} ${wrapped} -nostdlib -Wl,-z,defs "\"${library_folder}/libcuda.so.1\"" -lm -lc -lgcc)
list(JOIN options "\n" options)
file(GENERATE OUTPUT kernel_options CONTENT "${options}\n")

get_filename_component(linker_folder ${CMAKE_LINKER} DIRECTORY)
target_compile_definitions(
  emulator PRIVATE _GNU_SOURCE EMULATOR_COMPILER="${IMPEL_EMULATOR_COMPILER}" EMULATOR_COMPILER_PATH="${linker_folder}"
                   EMULATOR_HEADER="${CMAKE_CURRENT_SOURCE_DIR}/device/cuda.cuh"
                   EMULATOR_OPTIONS="@${CMAKE_CURRENT_BINARY_DIR}/kernel_options")

# Compiled kernels stay valid as long as all that goes into them.
file(GLOB ingredients CONFIGURE_DEPENDS device/* nvrtc/rewrite.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ingredients})
set(stamp "${IMPEL_EMULATOR_COMPILER} ${options}")
foreach(ingredient ${ingredients})
  file(READ ${ingredient} contents)
  string(MD5 stamp "${stamp}${contents}")
endforeach()
set(cache_folder ${CMAKE_CURRENT_BINARY_DIR}/cache/${stamp})
if(NOT EXISTS ${cache_folder})
  file(REMOVE_RECURSE ${CMAKE_CURRENT_BINARY_DIR}/cache)
  file(MAKE_DIRECTORY ${cache_folder})
endif()
configure_file(emulate.in ${IMPEL_EMULATE} @ONLY)

add_executable(emulator_test self_test.c)
target_include_directories(emulator_test PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(emulator_test PRIVATE _GNU_SOURCE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/self_test.cu")
target_link_libraries(emulator_test PRIVATE emulator)
add_emulated_test(emulator COMMAND emulator_test)
add_emulated_test(
  emulator.bites
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bites.sh $<TARGET_FILE:conformance_scan> $<TARGET_FILE:conformance_reduce>
  ENVIRONMENT IMPEL_DEVICES= IMPEL_TEST_NEEDS=device IMPEL_TEST_KILOBYTES=150 IMPEL_TEST_FEW_TYPES=1)

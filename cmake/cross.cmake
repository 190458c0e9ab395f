# Builds with Debian's cross compiler for another processor, and runs the tests under qemu:
#   cmake -B build-arm --toolchain cmake/cross.cmake -DCMAKE_SYSTEM_PROCESSOR=aarch64    (or powerpc64le)
set(CMAKE_SYSTEM_NAME Linux)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_SYSTEM_PROCESSOR)
set(CMAKE_C_COMPILER ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu-gcc)
string(REPLACE powerpc ppc qemu qemu-${CMAKE_SYSTEM_PROCESSOR})
set(CMAKE_CROSSCOMPILING_EMULATOR ${qemu} -L /usr/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)

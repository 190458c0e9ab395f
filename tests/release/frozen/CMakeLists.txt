# Programs that are built against a release's own headers, as its users' binaries were, and run on today's library.

function(add_frozen_program name release)
  add_executable(${name} ${ARGN})
  # BEFORE puts the frozen headers ahead of today's, which come with the library's target.
  target_include_directories(${name} BEFORE PRIVATE ${release}/include)
  target_compile_options(${name} PRIVATE -w) # later compilers find new things to warn of
  target_link_libraries(${name} PRIVATE impel::impel)
endfunction()

add_frozen_program(frozen_0_1 0.1.0 ../pin/release_0_1.c)
target_compile_options(frozen_0_1 PRIVATE -O0)
add_command_test(frozen.0_1 COMMAND frozen_0_1 LABELS pin ENVIRONMENT IMPEL_DEVICES=sim:2)

add_frozen_program(frozen_0_1_functions 0.1.0 release_0_1_functions.c)
set(on_a_device $<TARGET_FILE:frozen_0_1_functions> device)
add_command_test(frozen.0_1_functions.host COMMAND frozen_0_1_functions LABELS pin
                 ENVIRONMENT IMPEL_DEVICES=none OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive)
add_command_test(frozen.0_1_functions.simulated COMMAND frozen_0_1_functions device LABELS pin simulated
                 ENVIRONMENT IMPEL_DEVICES=sim:1)
add_emulated_test(frozen.0_1_functions.emulated COMMAND ${on_a_device} LABELS pin ENVIRONMENT IMPEL_DEVICES=)
add_emulated_test(frozen.0_1_functions.checked COMMAND ${on_a_device} LABELS pin ENVIRONMENT IMPEL_DEVICES= IMPEL_CHECK=full)
add_gpu_test(frozen.0_1_functions.gpu pin ${on_a_device})

add_frozen_program(frozen_0_1_opaque 0.1.0 release_0_1_opaque.c)
add_executable(release_0_1_opaque release_0_1_opaque.c)
target_link_libraries(release_0_1_opaque PRIVATE impel::impel)
add_test_on(frozen.0_1_opaque frozen_0_1_opaque pin sequential emulated)
add_test_on(pin.release_0_1_opaque release_0_1_opaque pin sequential)

# The same source must still compile with today's headers.
add_executable(release_0_1_functions release_0_1_functions.c)
target_compile_options(release_0_1_functions PRIVATE -O0)
target_link_libraries(release_0_1_functions PRIVATE impel::impel)
add_emulated_test(pin.release_0_1_functions COMMAND release_0_1_functions device LABELS pin ENVIRONMENT IMPEL_DEVICES=)
add_label(platform pin.release_0_1_functions)

foreach(part accumulators bundles groups loops numbers tables)
  add_frozen_program(frozen_0_2_${part} 0.2.0 ../pin/release_0_2_${part}.c)
  target_compile_options(frozen_0_2_${part} PRIVATE -O0)
  target_link_libraries(frozen_0_2_${part} PRIVATE OpenMP::OpenMP_C)
  add_command_test(frozen.0_2_${part} COMMAND frozen_0_2_${part} LABELS pin ENVIRONMENT IMPEL_DEVICES=sim:2)
endforeach()

file(GLOB checksums */checksums)
add_command_test(frozen.unchanged COMMAND ${CMAKE_COMMAND} -E chdir ${PROJECT_SOURCE_DIR}/tests/release
                                          sha256sum --check --quiet ${checksums} LABELS pin)

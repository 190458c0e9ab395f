# These tests link the static library, so that the linker can put host.c between it and the C library.
add_library(fault_support OBJECT exercises.c harness.c holdings.c host.c)
target_include_directories(fault_support PUBLIC . ${PROJECT_SOURCE_DIR}/tests/support/emulator)
target_compile_definitions(fault_support PUBLIC _GNU_SOURCE)
target_link_libraries(fault_support PUBLIC impel::impel_static OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS})
foreach(wrapped malloc calloc aligned_alloc posix_memalign realloc free tsearch mmap munmap write)
  target_link_options(fault_support PUBLIC LINKER:--wrap=${wrapped})
endforeach()

add_executable(fault_sweep sweep.c)
add_executable(fault_scenarios scenarios.c cache.c devices.c process.c sizes.c)
target_link_libraries(fault_sweep PRIVATE fault_support)
target_link_libraries(fault_scenarios PRIVATE fault_support)

add_executable(fault_unload unload.c)
target_link_libraries(fault_unload PRIVATE ${CMAKE_DL_LIBS})
foreach(factor 2 3)
  add_library(fault_plugin_${factor} MODULE plugin.c)
  target_compile_definitions(fault_plugin_${factor} PRIVATE FACTOR=${factor})
  target_link_libraries(fault_plugin_${factor} PRIVATE impel::impel)
  target_compile_definitions(fault_unload PRIVATE PLUGIN_${factor}="$<TARGET_FILE:fault_plugin_${factor}>")
  add_dependencies(fault_unload fault_plugin_${factor})
endforeach()

set(threads OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive)

# Both take NAME COMMAND program [argument...] [ENVIRONMENT name=value...].
function(add_host_fault name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
  add_command_test(faults.${name} COMMAND ${test_COMMAND} LABELS faults ENVIRONMENT ${threads} ${test_ENVIRONMENT})
endfunction()
function(add_emulated_fault name)
  add_emulated_test(faults.${name} ${ARGN} LABELS faults)
endfunction()

add_host_fault(sweep.host COMMAND fault_sweep host)
add_host_fault(sweep.staged.simulated COMMAND fault_sweep staged ENVIRONMENT IMPEL_DEVICES=sim:2)
add_host_fault(sweep.tables.simulated COMMAND fault_sweep staged join table_of_strings weighted_histogram distinct
               group_strings best_of_segments ENVIRONMENT IMPEL_DEVICES=sim:2)
# A process starts sooner with fewer fibers. The conformance suite searches these kernels for races.
set(small_gpu ENVIRONMENT IMPEL_EMULATOR_MULTIPROCESSORS=1 IMPEL_EMULATOR_RACES=0)
add_emulated_fault(sweep.device COMMAND fault_sweep device ${small_gpu})
add_emulated_fault(sweep.driver COMMAND fault_sweep driver ${small_gpu})
add_emulated_fault(sweep.staged COMMAND fault_sweep staged transform reduce_runs ${small_gpu})
add_emulated_fault(sweep.staged_driver COMMAND fault_sweep staged_driver transform reduce_runs ${small_gpu})

function(add_on_each_place name)
  add_host_fault(${name}.host COMMAND ${ARGN} host)
  add_host_fault(${name}.simulated COMMAND ${ARGN} device ENVIRONMENT IMPEL_DEVICES=sim:1)
  add_emulated_fault(${name}.emulated COMMAND ${ARGN} device)
endfunction()
foreach(scenario fork_before_use fork_after_use exit_handlers overflowing_sizes)
  add_on_each_place(${scenario} fault_scenarios ${scenario})
endforeach()
add_label(long faults.sweep.device faults.sweep.driver faults.sweep.tables.simulated)
remove_label(asan faults.sweep.host faults.sweep.tables.simulated faults.fork_after_use.host faults.fork_after_use.simulated)
add_host_fault(fork_before_devices.simulated COMMAND fault_scenarios fork_before_devices device ENVIRONMENT IMPEL_DEVICES=sim:2)
add_emulated_fault(fork_before_devices.emulated COMMAND fault_scenarios fork_before_devices device ENVIRONMENT ${threads})
# A region anywhere else would hang after a fork, and run under other floating-point modes.
add_command_test(faults.one_parallel_region COMMAND sh -c "test \"$(grep -rl 'omp parallel' .)\" = ./core/process/threads.c" LABELS faults)
set_tests_properties(faults.one_parallel_region PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src)
add_on_each_place(dlclose fault_unload)
if(CMAKE_C_FLAGS MATCHES "-fsanitize=[a-z,]*(address|thread)")
  add_skipped_test(faults.fork_during_use "a sanitizer's own locks do not survive a fork" faults)
  add_skipped_test(faults.million_calls "a sanitizer holds on to freed memory" faults)
else()
  add_on_each_place(fork_during_use fault_scenarios fork_during_use)
  add_on_each_place(million_calls fault_scenarios million_calls)
  add_label(long faults.million_calls.emulated)
endif()

foreach(scenario device_reset illegal_address illegal_address_on_a_queue
                 damaged_cache shared_cache full_cache read_only_cache cache_below_a_file
                 cold_cache_race)
  add_emulated_fault(${scenario} COMMAND fault_scenarios ${scenario})
endforeach()
add_emulated_fault(full_device COMMAND fault_scenarios full_device ENVIRONMENT IMPEL_EMULATOR_MEGABYTES=4)

# An empty file hides a real driver too.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/no_driver/libcuda.so.1 "")
add_host_fault(no_driver COMMAND fault_scenarios unusable_device "no NVIDIA driver"
               ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/no_driver)

function(add_unusable_device name setting words)
  add_emulated_fault(${name} COMMAND fault_scenarios unusable_device ${words} ENVIRONMENT ${setting})
endfunction()
add_unusable_device(no_gpu IMPEL_EMULATOR_DEVICES=0 "no GPU")
add_unusable_device(old_gpu IMPEL_EMULATOR_CAPABILITY=70 "compute capability 7.0")
add_unusable_device(old_driver IMPEL_EMULATOR_DRIVER=11080 "CUDA 11.8")
add_unusable_device(driver_older_than_nvrtc IMPEL_EMULATOR_DRIVER=12040 "is NVRTC 13")
add_unusable_device(no_nvrtc IMPEL_NVRTC=${CMAKE_CURRENT_BINARY_DIR}/missing.so "missing.so")
add_unusable_device(not_nvrtc IMPEL_NVRTC=libm.so.6 "is not NVRTC")
add_unusable_device(old_nvrtc IMPEL_EMULATOR_NVRTC=11 "NVRTC 12 or later")

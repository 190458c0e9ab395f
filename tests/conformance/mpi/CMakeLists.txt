if(NOT IMPEL_HAS_MPI OR NOT MPIEXEC_EXECUTABLE)
  add_skipped_test(mpi "it needs MPI" mpi)
  return()
endif()

add_executable(mpi_tests world.c algorithms.c failures.c)
add_executable(mpi_huge world.c huge.c)
add_executable(release_0_1_mpi ${PROJECT_SOURCE_DIR}/tests/release/pin/release_0_1_mpi.c)
target_link_libraries(release_0_1_mpi PRIVATE impel::mpi)
add_executable(release_0_2_groups_mpi ${PROJECT_SOURCE_DIR}/tests/release/pin/release_0_2_groups_mpi.c)
target_link_libraries(release_0_2_groups_mpi PRIVATE impel::mpi)
add_executable(frozen_0_1_mpi ${PROJECT_SOURCE_DIR}/tests/release/pin/release_0_1_mpi.c)
target_include_directories(frozen_0_1_mpi BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/tests/release/frozen/0.1.0/include)
target_link_libraries(frozen_0_1_mpi PRIVATE impel::mpi)
add_executable(frozen_0_2_groups_mpi ${PROJECT_SOURCE_DIR}/tests/release/pin/release_0_2_groups_mpi.c)
target_include_directories(frozen_0_2_groups_mpi BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/tests/release/frozen/0.2.0/include)
target_link_libraries(frozen_0_2_groups_mpi PRIVATE impel::mpi)
target_link_libraries(mpi_tests PRIVATE test_support impel::mpi)
target_link_libraries(mpi_huge PRIVATE test_support impel::mpi)

# MPI 5's standard ABI has no conversions to and from Fortran's handles.
add_command_test(mpi.standard_abi COMMAND sh -c "! grep -aE 'MPI_[A-Za-z]+_(c2f|f2c)' \"$0\" && grep -aq MPI_Comm_dup \"$0\""
                 $<TARGET_FILE:impel_mpi> LABELS mpi pin)

# For Open MPI: any user, more ranks than cores, and nothing but this host's shared memory and loopback.
# MPI keeps memory of its own until the process ends, so the tests count Impel's blocks themselves.
set(on_this_host
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_odls_base_sigkill_timeout=0 OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive ASAN_OPTIONS=detect_leaks=0)
set(short IMPEL_TEST_KILOBYTES=200 IMPEL_TEST_FEW_TYPES=1)
set(host IMPEL_DEVICES=none)
set(simulated IMPEL_DEVICES=sim:1 IMPEL_TEST_NEEDS=device)
set(gpu IMPEL_DEVICES= IMPEL_TEST_NEEDS=gpu IMPEL_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels)

# add_mpi_test(NAME RANKS LABELS ENVIRONMENT TARGET [PART_OF_A_NAME...])
function(add_mpi_test name ranks labels environment target)
  add_command_test(mpi.${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN}
                   LABELS mpi ${labels} ENVIRONMENT ${on_this_host} ${environment})
  set_tests_properties(mpi.${name} PROPERTIES PROCESSORS ${ranks})
endfunction()

foreach(ranks 1 2 3 4)
  add_mpi_test(host.${ranks} ${ranks} "" "${host};${short}" mpi_tests)
endforeach()
add_mpi_test(simulated.3 3 simulated "${simulated};${short}" mpi_tests)
add_mpi_test(simulated.pieces 3 simulated "${simulated}" mpi_huge pieces)
add_label(platform mpi.host.2)
remove_label(asan mpi.host.1 mpi.host.3 mpi.host.4 mpi.simulated.3 mpi.simulated.pieces)
add_mpi_test(huge 2 huge "${host}" mpi_huge)
add_mpi_test(gpu.3 3 gpu "${gpu};${short}" mpi_tests)
add_mpi_test(gpu.huge 2 "gpu;huge" "${gpu}" mpi_huge)
add_mpi_test(release_0_1 2 pin "${host}" release_0_1_mpi)
add_mpi_test(release_0_2_groups 2 pin "${host}" release_0_2_groups_mpi)
add_mpi_test(frozen_0_1 2 pin "${host}" frozen_0_1_mpi)
add_mpi_test(frozen_0_2_groups 2 pin "${host}" frozen_0_2_groups_mpi)

# The host crashes if MPI touches an emulated device's memory.
add_emulated_test(mpi.emulated.2 COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:mpi_tests> rebalance
                  ENVIRONMENT ${on_this_host} ${short} IMPEL_DEVICES= IMPEL_TEST_NEEDS=device LABELS mpi)

find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  add_skipped_test(mpi.install "it needs pkg-config" mpi install)
  return()
endif()
add_command_test(mpi.install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
                 ${CMAKE_C_COMPILER} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 LABELS mpi install
                 ENVIRONMENT ${on_this_host} ${host})
set_tests_properties(mpi.install PROPERTIES RESOURCE_LOCK install_manifest)

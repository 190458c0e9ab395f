include(../support/back_ends.cmake)

if(IMPEL_EMULATOR_COMPILER)
  add_library(interop_particles OBJECT particles.c)
  target_link_libraries(interop_particles PRIVATE impel::impel)
  list(TRANSFORM IMPEL_MPI_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
  add_test(NAME interop.cxx COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cxx.sh ${IMPEL_EMULATOR_COMPILER} ${PROJECT_SOURCE_DIR}
                                    $<TARGET_FILE:impel> $<TARGET_OBJECTS:interop_particles> ${mpi_flags})
  set_tests_properties(interop.cxx PROPERTIES LABELS interop)
else()
  add_skipped_test(interop.cxx "it needs g++" interop)
endif()

find_program(IMPEL_NVCC nvcc HINTS $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
if(IMPEL_NVCC AND IMPEL_EMULATOR_COMPILER)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/between_kernels)
  add_test(NAME interop.nvcc_builds
           COMMAND ${IMPEL_NVCC} -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror -I${PROJECT_SOURCE_DIR}/include
                   ${PROJECT_SOURCE_DIR}/examples/interop/between_kernels.cu -L$<TARGET_FILE_DIR:impel> -limpel -lcublas
                   -Xlinker -rpath,$<TARGET_FILE_DIR:impel> -o ${program})
  add_gpu_test(interop.nvcc_runs interop ${program})
  set_tests_properties(interop.nvcc_builds PROPERTIES LABELS interop FIXTURES_SETUP between_kernels)
  set_tests_properties(interop.nvcc_runs PROPERTIES FIXTURES_REQUIRED between_kernels)
else()
  add_skipped_test(interop.nvcc "it needs nvcc and g++" interop)
endif()

if(NOT IMPEL_HAS_DLPACK)
  add_skipped_test(interop.dlpack "it needs IMPEL_DLPACK_INCLUDE_DIR" interop)
  add_skipped_test(interop.python "it needs IMPEL_DLPACK_INCLUDE_DIR" interop)
  return()
endif()
add_executable(interop_dlpack dlpack.c)
target_compile_options(interop_dlpack PRIVATE -idirafter${IMPEL_DLPACK_INCLUDE_DIR})
target_link_libraries(interop_dlpack PRIVATE test_support)
add_test_on(dlpack interop_dlpack interop portable simulated emulated gpu)

find_program(IMPEL_PYTHON python3 DOC "Python, with NumPy 2.1 or later, and PyTorch for the test on a GPU")
if(NOT IMPEL_PYTHON OR CMAKE_CROSSCOMPILING)
  add_skipped_test(interop.python "it needs Python on this machine" interop)
  return()
endif()
foreach(framework numpy torch)
  add_test(NAME interop.${framework}
           COMMAND ${IMPEL_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/frameworks.py $<TARGET_FILE:impel> ${framework})
endforeach()
set_tests_properties(interop.numpy PROPERTIES LABELS interop ENVIRONMENT IMPEL_DEVICES=none)
set_tests_properties(interop.torch PROPERTIES LABELS "interop;gpu" SKIP_RETURN_CODE 77
                                              ENVIRONMENT "IMPEL_DEVICES=;IMPEL_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels")
if(NOT IMPEL_REQUIRE_ALL_TESTS)
  set_tests_properties(interop.numpy PROPERTIES SKIP_RETURN_CODE 77)
endif()

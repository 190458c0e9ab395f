# NVTX is a header and nothing more. With it, calls appear as ranges in a profiler.
find_path(IMPEL_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda
          PATH_SUFFIXES include DOC "The folder that holds nvtx3/nvToolsExt.h, or OFF")
if(IMPEL_NVTX_INCLUDE_DIR)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/core/process/profiler.c PROPERTIES
                              COMPILE_OPTIONS "-DIMPEL_HAS_NVTX;-idirafter${IMPEL_NVTX_INCLUDE_DIR}")
else()
  message(STATUS "Impel is built without NVTX: nvtx3/nvToolsExt.h was not found")
endif()

// The places where NVRTC may be installed.
#ifndef IMPEL_GPU_CUDA_NVRTC_SEARCH_H
#define IMPEL_GPU_CUDA_NVRTC_SEARCH_H

// Opens libnvrtc.so.MAJOR from the loader's path, a CUDA toolkit or a Python environment. Null if none has it.
void *search_nvrtc(int major);

#endif

#pragma once

#include <cuda/std/cmath>

// Under nvcc cuda::std::fmax is one instruction, but under NVRTC it is three comparisons. That
// would change the kernel's registers, and so measure other code than a user's program runs.
#ifdef __CUDACC_RTC__
_CCCL_BEGIN_NAMESPACE_CUDA_STD
__device__ inline float fmax(float a, float b) { return ::fmaxf(a, b); }
__device__ inline double fmax(double a, double b) { return ::fmax(a, b); }
_CCCL_END_NAMESPACE_CUDA_STD
#endif

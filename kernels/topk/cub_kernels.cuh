#pragma once

// CUB keeps the top-k kernels in one header with their host dispatch, which NVRTC refuses as it
// stands. The dispatch is a template that is never instantiated here, so it only has to parse.
#include <cub/config.cuh>

#ifdef __CUDACC_RTC__
#define CUB_DETAIL_DEFAULT_KERNEL_LAUNCHER_FACTORY void
#undef CUB_RUNTIME_FUNCTION
#define CUB_RUNTIME_FUNCTION __device__
#endif

#include <cub/device/dispatch/dispatch_topk.cuh>

#pragma once

// This lets CUB's dispatch launch kernels that were compiled at run time. Include this before
// any header of CUB.

#define CUB_DEFINE_RUNTIME_POLICIES

#include <cuda_runtime_api.h>

#include <cub/version.cuh>
#include <cuda/devices>

#include "gpu/check.h"
#include "gpu/identity.h"
#include "gpu/launch.h"

static_assert(CUB_VERSION / 100 == 3005, "warpsweep needs CCCL 3.5; scripts/setup fetches it");

namespace warpsweep {

// A policy selector whose policy comes from a compiled kernel's variable.
template <typename Policy>
struct CompiledPolicy {
  __host__ __device__ constexpr Policy operator()(cuda::compute_capability) const { return policy; }

  Policy policy{};
};

// CUB's launcher factory, on cudaKernel_t handles. CUB's own for those would need libcuda at link
// time. The names of the methods are CUB's.
// NOLINTBEGIN(readability-identifier-naming)
class LauncherFactory {
 public:
  struct Launcher {
    cudaLaunchConfig_t config;
    bool dependent;

    template <typename... Args>
    cudaError_t doit(cudaKernel_t kernel, const Args&... args) {
      cudaLaunchAttribute attribute{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
      attribute.val.programmaticStreamSerializationAllowed = 1;
      config.attrs = &attribute;
      config.numAttrs = dependent ? 1 : 0;
      return gpu::TryLaunch(config, kernel, args...);
    }
  };

  Launcher operator()(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
                      bool dependent = false) const {
    return {{grid, block, shared_bytes, stream, nullptr, 0}, dependent};
  }

  cudaError_t PtxComputeCap(cuda::compute_capability& capability) const {
    capability = cuda::compute_capability{major_, minor_};
    return cudaSuccess;
  }

  cudaError_t MultiProcessorCount(int& count) const {
    count = multiprocessors_;
    return cudaSuccess;
  }

  cudaError_t MaxGridDimX(int& blocks) const {
    blocks = max_blocks_;
    return cudaSuccess;
  }

  static cudaError_t MaxSmOccupancy(int& blocks, cudaKernel_t kernel, int threads,
                                    int shared_bytes = 0) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, static_cast<const void*>(kernel),
                                                         threads, shared_bytes);
  }

  cudaError_t max_dynamic_smem_size_for(int& bytes, cudaKernel_t kernel) const {
    cudaFuncAttributes attributes{};
    const cudaError_t code = cudaFuncGetAttributes(&attributes, static_cast<const void*>(kernel));
    bytes = max_shared_bytes_ - static_cast<int>(attributes.sharedSizeBytes);
    return code;
  }

  static cudaError_t set_max_dynamic_smem_size_for(cudaKernel_t kernel, int bytes) {
    return cudaFuncSetAttribute(static_cast<const void*>(kernel),
                                cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  }

 private:
  int major_ = gpu::Attribute(cudaDevAttrComputeCapabilityMajor);
  int minor_ = gpu::Attribute(cudaDevAttrComputeCapabilityMinor);
  int multiprocessors_ = gpu::Attribute(cudaDevAttrMultiProcessorCount);
  int max_blocks_ = gpu::Attribute(cudaDevAttrMaxGridDimX);
  int max_shared_bytes_ = gpu::Attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
};
// NOLINTEND(readability-identifier-naming)

}  // namespace warpsweep

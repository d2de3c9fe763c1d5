// What NVRTC compiles for reduce. Variants differ only in template arguments, so that the
// precompiled header of these includes serves them all.

// CUB needs this one first.
#include <cuda_device_runtime_api.h>

#include <cub/device/dispatch/kernels/kernel_reduce.cuh>

namespace warpsweep {

template <typename Item>
using Accumulator = decltype(Item() + Item());

template <typename Item, typename Offset>
using Default =
    cub::detail::reduce::policy_selector_from_types<Accumulator<Item>, Offset, cuda::std::plus<>>;

// The fields that are not tuned are those of CUB's default.
template <int Threads, int Items, int Vec>
struct Tuned {
  __host__ __device__ constexpr cub::ReducePolicy operator()(cuda::compute_capability) const {
    const cub::ReducePassPolicy pass{Threads, Items, Vec, cub::BLOCK_REDUCE_WARP_REDUCTIONS,
                                     cub::LOAD_LDG};
    return {pass, pass};
  }
};

// The host reads the policy from here, so that it launches exactly what was compiled.
template <typename Selector>
__device__ cub::ReducePolicy policy = cub::detail::current_policy<Selector>();

}  // namespace warpsweep

#pragma once

#include "kernels/reduce_deterministic/fmax.cuh"
// This must follow fmax.cuh.
#include <cub/device/dispatch/kernels/kernel_reduce_deterministic.cuh>

namespace warpsweep {

template <typename Item>
using Bins = cub::detail::rfa::ReproducibleFloatingAccumulator<Item>;

// CUB's own operator is in a header that only a host compiler takes.
template <typename Item>
struct AddBins {
  __device__ Item operator()(Item a, Item b) const { return a + b; }
  __device__ Bins<Item> operator()(Bins<Item> a, Bins<Item> b) const {
    Bins<Item> sum = a;
    sum += b;
    return sum;
  }
};

// The dispatch reads this.
template <typename Item>
__device__ size_t bins_bytes = sizeof(Bins<Item>);

}  // namespace warpsweep

#pragma once

#include "kernels/shared/device/order.cuh"

namespace warpsweep::declared {

// Keys come in pairs, and the needles are among them, so that the two bounds differ.
template <typename Item, typename Data>
__device__ Count InRange(const Data& d, Count i) {
  return Rising<Item>(i / 2 * 2, d.count, 0);
}

template <typename Item, typename Data>
__device__ Count Needle(const Data& d, Count i) {
  const double share = static_cast<double>(Rising<int>(i, d.needles_size, 1)) / (1 << 30);
  return InRange<Item>(d, static_cast<Count>(share * static_cast<double>(d.count)));
}

template <typename Data>
__device__ bool IsBound(const Data& d, Count i, Count& /*balance*/) {
  const auto bound = static_cast<Count>(d.bounds[i]);
  const auto precedes = [&](Count at) {
    return d.upper != 0 ? d.range[at] <= d.needles[i] : d.range[at] < d.needles[i];
  };
  return bound <= d.count && (bound == 0 || precedes(bound - 1)) &&
         (bound == d.count || !precedes(bound));
}

}  // namespace warpsweep::declared

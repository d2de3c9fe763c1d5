#pragma once

#include "kernels/shared/device/order.cuh"
#include "kernels/shared/device/segments.cuh"

// The segmented sorts share these checkers.
namespace warpsweep::declared {

template <typename Data>
__device__ bool KeyFollowsInSegment(const Data& d, Count i, Count& balance) {
  return KeyFollows(d, d.offsets[SegmentOf(d, i)], i, balance, d.descending != 0);
}

template <typename Data>
__device__ bool ValueFollowsInSegment(const Data& d, Count i, Count& /*balance*/) {
  const Count segment = SegmentOf(d, i);
  return ValueFollows(d, d.offsets[segment], d.offsets[segment + 1], i);
}

}  // namespace warpsweep::declared

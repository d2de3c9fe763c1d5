#pragma once

#include "kernels/shared/device/segments.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool IsSumSoFarInSegment(const Data& d, Count i, Count& /*balance*/) {
  return Is(d.sums[i], SumOfRange(d.offsets[SegmentOf(d, i)], i + d.inclusive));
}

}  // namespace warpsweep::declared

#pragma once

#include "kernels/shared/device/segments.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool IsSumOfSegment(const Data& d, Count segment, Count& /*balance*/) {
  return Is(d.sums[segment], SumOfRange(d.offsets[segment], d.offsets[segment + 1]));
}

}  // namespace warpsweep::declared

#pragma once

#include "kernels/shared/device/reference.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool IsDifference(const Data& d, Count i, Count& /*balance*/) {
  return Is(d.out[i], i == 0 ? d.in[0] : d.in[i] - d.in[i - 1]);
}

}  // namespace warpsweep::declared

#pragma once

#include "kernels/shared/device/choice.cuh"

namespace warpsweep::declared {

// The items that are not chosen fill the output from its end.
template <typename Data>
__device__ bool IsOnItsSide(const Data& d, Count i, Count& /*balance*/) {
  const Pick pick = PickOf(i, d.share);
  return d.out[pick.chosen ? pick.before : d.count - 1 - (i - pick.before)] == d.in[i];
}

}  // namespace warpsweep::declared

#pragma once

#include "kernels/shared/device/choice.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool IsKeptIfChosen(const Data& d, Count i, Count& /*balance*/) {
  const Pick pick = PickOf(i, d.share);
  return !pick.chosen || d.out[pick.before] == d.in[i];
}

}  // namespace warpsweep::declared

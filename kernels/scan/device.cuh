#pragma once

#include "kernels/shared/device/folds.cuh"

namespace warpsweep::declared {

// If every output follows from the one before it, all are right.
template <typename Rule, typename Data>
__device__ bool FollowsFromTheLast(const Data& d, Count i, Count& /*balance*/) {
  if (i == 0) return d.out[0] == (d.inclusive != 0 ? d.in[0] : Rule::Identity());
  return d.out[i] == Rule::Join(d.out[i - 1], d.in[i - 1 + d.inclusive]);
}

}  // namespace warpsweep::declared

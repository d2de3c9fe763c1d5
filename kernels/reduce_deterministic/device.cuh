#pragma once

#include "kernels/shared/device/folds.cuh"

namespace warpsweep::declared {

// One of the small checks has terms with every bit in use. Their sum is rounded, so that it shows
// whether a variant gives the same bits as the base.
template <typename Item>
struct SometimesRounded : BuiltIn<Item, kSum, false> {
  __device__ static Item Make(Count count, Count i) {
    if (count != kOtherUnevenSize) return BuiltIn<Item, kSum, false>::Make(count, i);
    return static_cast<Item>(static_cast<double>(Scramble(i) >> 11) * 0x1p-53);
  }
};

template <typename Rule, typename Data>
__device__ bool IsSumOrNearIt(const Data& d, Count i, Count& balance) {
  if (d.count != kOtherUnevenSize) return IsFoldOfAll<Rule>(d, i, balance);
  double sum = 0;
  for (Count part = 0; part < d.parts_size; ++part) sum += d.parts[part];
  const double tolerance = sizeof d.out[0] == 4 ? 1e-4 : 1e-11;
  return d.out[0] >= sum * (1 - tolerance) && d.out[0] <= sum * (1 + tolerance);
}

}  // namespace warpsweep::declared

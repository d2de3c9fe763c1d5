#pragma once

#include "kernels/shared/device/choice.cuh"

// The chosen items go to the first two parts, about half to each.
namespace warpsweep::declared {

template <typename Data>
__device__ Count InOneOfThree(const Data& d, Count i) {
  const Pick pick = PickOf(i, d.share);
  if (!pick.chosen) return OfClass(2, i);
  return OfClass(PickOf(pick.before, kWholeShare / 2).chosen ? 0 : 1, i);
}

template <typename Data>
__device__ bool IsInItsPart(const Data& d, Count i, Count& /*balance*/) {
  const Pick pick = PickOf(i, d.share);
  if (!pick.chosen) return d.rest[i - pick.before] == d.in[i];
  const Pick half = PickOf(pick.before, kWholeShare / 2);
  return (half.chosen ? d.first[half.before] : d.second[pick.before - half.before]) == d.in[i];
}

template <typename Data>
__device__ bool CountsItsPart(const Data& d, Count part, Count& /*balance*/) {
  const Count chosen = PickOf(d.count, d.share).before;
  const Count first = PickOf(chosen, kWholeShare / 2).before;
  return Is(d.selected[part], part == 0 ? first : chosen - first);
}

}  // namespace warpsweep::declared

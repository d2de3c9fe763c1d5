#pragma once

#include "kernels/shared/device/choice.cuh"

namespace warpsweep::declared {

// Later matches must not hide the first. At position 1, nothing matches.
template <typename Data>
__device__ Count MatchesFromFirst(const Data& d, Count i) {
  const bool matches = i == d.first || (i > d.first && Scramble(~i) % 64 == 0);
  return OfClass(matches ? 0 : 1, i);
}

template <typename Data>
__device__ bool IsFirstMatch(const Data& d, Count /*i*/, Count& /*balance*/) {
  return Is(d.found[0], d.first);
}

}  // namespace warpsweep::declared

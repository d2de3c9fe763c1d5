#pragma once

#include "kernels/shared/device/reference.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ Count FirstExtreme(const Data& d) {
  return Least(d.first, d.count - 1);
}

template <typename Data>
__device__ Count Extreme(const Data& d) {
  return d.largest != 0 ? 127 : 0;
}

// The extreme recurs after its first place, since CUB must give the first of equal extremes.
template <typename Data>
__device__ Count ExtremeFromFirst(const Data& d, Count i) {
  const bool extreme = i == FirstExtreme(d) || (i > FirstExtreme(d) && Scramble(~i) % 64 == 0);
  return extreme ? Extreme(d) : 1 + Scramble(i) % 126;
}

template <typename Data>
__device__ bool IsExtreme(const Data& d, Count /*i*/, Count& /*balance*/) {
  return Is(d.extreme[0], Extreme(d));
}

template <typename Data>
__device__ bool IsFirstExtreme(const Data& d, Count /*i*/, Count& /*balance*/) {
  return Is(d.place[0], FirstExtreme(d));
}

}  // namespace warpsweep::declared

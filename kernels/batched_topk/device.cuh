#pragma once

#include "kernels/shared/device/order.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ auto SegmentIn(const Data& d, Count i) {
  return d.in + i * d.length;
}

template <typename Data>
__device__ auto TopOut(const Data& d, Count i) {
  return d.out + i * d.k;
}

// The output must hold every key that beats its worst, and no more copies of the worst than there
// are.
template <typename Data>
__device__ bool HoldsTheTop(const Data& d, Count segment, Count& /*balance*/) {
  const auto* const in = SegmentIn(d, segment);
  const auto* const out = TopOut(d, segment);
  const auto better = [&](auto a, auto b) { return d.largest != 0 ? a > b : a < b; };
  auto worst = out[0];
  for (Count i = 0; i < d.k; ++i) worst = better(worst, out[i]) ? out[i] : worst;
  Count checksum = 0;
  long long ties = 0;
  const auto add = [&](auto key, int sign) {
    if (key == worst) {
      ties += sign;
    } else if (!better(worst, key)) {
      checksum += sign * Digest(key);
    }
  };
  for (Count i = 0; i < d.length; ++i) add(in[i], 1);
  for (Count i = 0; i < d.k; ++i) add(out[i], -1);
  return checksum == 0 && ties >= 0;
}

}  // namespace warpsweep::declared

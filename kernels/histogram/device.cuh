#pragma once

#include "kernels/shared/device/order.cuh"

// A sample is the number of its bin. The counts are right if they weigh what the samples weigh,
// where each bin has a random weight.
namespace warpsweep::declared {

template <typename Item, typename Data>
__device__ Count InSomeBin(const Data& d, Count i) {
  constexpr Count kValues = sizeof(Item) == 1 ? 1 << 8 : sizeof(Item) == 2 ? 1 << 15 : 1 << 24;
  return static_cast<Count>(RandomBits(d, i)) % Least(d.bins, kValues);
}

template <typename Data>
__device__ bool OwesItsBin(const Data& d, Count i, Count& balance) {
  balance += Scramble(static_cast<Count>(d.samples[i]));
  return true;
}

template <typename Data>
__device__ bool PaysForItsBin(const Data& d, Count bin, Count& balance) {
  balance -= Scramble(bin) * d.counts[bin];
  return static_cast<Count>(d.counts[bin]) <= d.count;
}

}  // namespace warpsweep::declared

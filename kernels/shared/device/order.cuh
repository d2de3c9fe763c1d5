#pragma once

#include "kernels/shared/device/reference.cuh"

// Makes keys, and checks their order. A sort is right if its output is in order and holds what its
// input held. A value is its key's index in the input.
namespace warpsweep::declared {

// Each bit is 1 with the chance `d.chance`, whose binary digits each halve it and may add a half.
template <typename Data>
__device__ long long RandomBits(const Data& d, Count i) {
  Count bits = 0;
  for (Count digit = 1; digit < kChanceSteps; digit *= 2) {
    const Count random = Scramble(i * kChanceSteps + digit);
    bits = (d.chance & digit) != 0 ? bits | random : bits & random;
  }
  return static_cast<long long>(bits);
}

template <typename Data>
__device__ Count OwnIndex(const Data& /*d*/, Count i) {
  return i;
}

// Follows i at a random pace, which changes after every `stretch` items. It never goes back.
__device__ inline Count Wander(Count i, Count stretch, Count seed) {
  const auto knot = [&](Count k) { return k * stretch + Scramble(k * 1024 + seed) % stretch; };
  const Count from = knot(i / stretch);
  return from + (knot(i / stretch + 1) - from) * (i % stretch) / stretch;
}

// Gives key i of `count` rising keys. Sequences with different seeds interleave unevenly.
template <typename Item>
__device__ Count Rising(Count i, Count count, Count seed) {
  constexpr Count kLargest = sizeof(Item) < 4 ? (Count{1} << (8 * sizeof(Item) - 1)) - 1 : 1 << 30;
  const Count place = Least(2 * count, Wander(i, 16, 2 * seed) + Wander(i, 256, 2 * seed + 1));
  return static_cast<Count>(static_cast<double>(place) / static_cast<double>(2 * count) * kLargest);
}

struct Less {
  template <typename Item>
  __host__ __device__ bool operator()(const Item& a, const Item& b) const {
    return a < b;
  }
};

// Checks sorted key i of the range that starts at `first`.
template <typename Data>
__device__ bool KeyFollows(const Data& d, Count first, Count i, Count& balance,
                           bool descending = false) {
  balance += Digest(d.keys_out[i], first) - Digest(d.keys_in[i], first);
  if (i == first) return true;
  return descending ? d.keys_out[i - 1] >= d.keys_out[i] : d.keys_out[i - 1] <= d.keys_out[i];
}

// Checks that value i is the index of its key, and that equal keys have kept their order.
template <typename Data>
__device__ bool ValueFollows(const Data& d, Count first, Count end, Count i) {
  const auto from = static_cast<Count>(d.values_out[i]);
  return first <= from && from < end && d.keys_in[from] == d.keys_out[i] &&
         (i == first || d.keys_out[i - 1] != d.keys_out[i] ||
          d.values_out[i - 1] < d.values_out[i]);
}

}  // namespace warpsweep::declared

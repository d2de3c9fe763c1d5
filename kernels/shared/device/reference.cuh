#pragma once

#include "kernels/shared/device/grid.cuh"
#include "kernels/shared/device/shared.h"

// Every family's reference builds on this. A checker looks at one item and its
// neighbourhood, so that no reference needs a scan or a sort of its own.
namespace warpsweep::declared {

__device__ inline void Blame(Findings* findings, Count buffer, Count index) {
  atomicMax(&findings->wrong, ~(buffer << Findings::kIndexBits | index));
}

__device__ inline void Settle(Findings* findings, Count balance) {
  if (balance != 0) atomicAdd(&findings->balance, balance);
}

__device__ inline Count Least(Count a, Count b) { return a < b ? a : b; }
__device__ inline Count Most(Count a, Count b) { return a < b ? b : a; }

// The half-precision types are the only built-in item types that are classes.
template <typename Item>
__device__ constexpr bool IsFloating() {
  if constexpr (__is_class(Item)) {
    return true;
  } else {
    return static_cast<Item>(0.5) != 0;
  }
}

// Names the type of the items that a pointer of `Data` points to.
template <typename Item>
__device__ Item ItemOf(Item* items);

// Hashes an item's bits and its place, for checksums.
template <typename Item>
__device__ Count Digest(Item item, Count place = 0) {
  Count bits = 0;
  memcpy(&bits, &item, sizeof item);
  return Scramble(Scramble(place) ^ bits);
}

// Gives random numbers below 128, which every item type holds and the poison never is.
template <typename Data>
__device__ Count SmallNumber(const Data& /*d*/, Count i) {
  return Scramble(i) % 128;
}

// Summands are the steps of a hidden sequence. So the sum of any range is known at once, and is
// small enough to be exact in every type.
__device__ inline long long SumOfRange(Count first, Count end) {
  return static_cast<long long>(Scramble(~end) % 128) -
         static_cast<long long>(Scramble(~first) % 128);
}

template <typename Data>
__device__ long long Summand(const Data& /*d*/, Count i) {
  return SumOfRange(i, i + 1);
}

// Compares in the output's own type, where a negative number may have wrapped.
template <typename Found, typename Expected>
__device__ bool Is(Found found, Expected expected) {
  return found == static_cast<Found>(expected);
}

}  // namespace warpsweep::declared

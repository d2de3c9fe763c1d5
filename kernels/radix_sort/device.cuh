#pragma once

#include "kernels/shared/device/ranks.cuh"

namespace warpsweep::declared {

// Nothing is sorted here: a sort is right if its output is in order and holds what its input held.
template <bool Pairs, typename Data>
__device__ bool IsInOrder(const Data& d, Count i, Count& balance) {
  balance += InputDigest<Pairs>(d, i) - OutputDigest<Pairs>(d, i);
  return i == 0 || Rank(d, d.keys_out[i - 1]) <= Rank(d, d.keys_out[i]);
}

// Equal keys must keep the order of the input.
template <typename Data>
__device__ bool IsStable(const Data& d, Count i, Count& balance) {
  return IsItsKeysValue(d, i, balance) && (i == 0 || !ValuesAreWholeIndexes(d) ||
                                           BitsOf(d.keys_out[i - 1]) != BitsOf(d.keys_out[i]) ||
                                           BitsOf(d.values_out[i - 1]) < BitsOf(d.values_out[i]));
}

}  // namespace warpsweep::declared

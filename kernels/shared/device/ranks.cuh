#pragma once

#include "kernels/shared/device/order.cuh"

// Makes and ranks keys of any type, with values of any type. A value holds the low bytes of its
// key's index.
namespace warpsweep::declared {

template <typename Item>
__device__ Item FromBits(Count bits) {
  Item item;
  memcpy(&item, &bits, sizeof item);
  return item;
}

// Floating keys are finite and never -0, so that equal keys have equal bits.
template <typename Data>
__device__ auto KeyOfRandomBits(const Data& d, Count i) {
  using Key = decltype(ItemOf(d.keys_in));
  auto bits = static_cast<Count>(RandomBits(d, i));
  if constexpr (IsFloating<Key>()) {
    const double number = ToDouble(FromBits<Key>(bits));
    if (number - number != 0) bits ^= Count{1} << (8 * sizeof(Key) - 2);
    if (number == 0) bits = 0;
  }
  return FromBits<Key>(bits);
}

template <typename Data>
__device__ auto IndexBits(const Data& d, Count i) {
  return FromBits<decltype(ItemOf(d.values_in))>(i);
}

template <typename Item>
__device__ Count BitsOf(Item item) {
  Count bits = 0;
  memcpy(&bits, &item, sizeof item);
  return bits;
}

// Returns a number that rises with a key's place in the output.
template <typename Data, typename Key>
__device__ Count Rank(const Data& d, Key key) {
  constexpr Count kTop = Count{1} << 63;
  Count rank = 0;
  if constexpr (IsFloating<Key>()) {
    const Count magnitude = BitsOf(ToDouble(key)) & ~kTop;
    rank = ToDouble(key) < 0 ? kTop - magnitude : kTop + magnitude;
  } else {
    rank = static_cast<Count>(key) + (static_cast<Key>(-1) < Key{1} ? kTop : 0);
  }
  return d.descending != 0 ? ~rank : rank;
}

// These hash a key together with its value, if there are values.
template <bool Pairs, typename Data>
__device__ Count InputDigest(const Data& d, Count i) {
  if constexpr (Pairs) return Digest(d.keys_in[i], BitsOf(d.values_in[i]));
  return Digest(d.keys_in[i]);
}

template <bool Pairs, typename Data>
__device__ Count OutputDigest(const Data& d, Count i) {
  if constexpr (Pairs) return Digest(d.keys_out[i], BitsOf(d.values_out[i]));
  return Digest(d.keys_out[i]);
}

template <typename Data>
__device__ bool ValuesAreWholeIndexes(const Data& d) {
  return BitsOf(IndexBits(d, d.count - 1)) == d.count - 1;
}

template <typename Data>
__device__ bool IsItsKeysValue(const Data& d, Count i, Count& /*balance*/) {
  const Count from = BitsOf(d.values_out[i]);
  return !ValuesAreWholeIndexes(d) ||
         (from < d.count && BitsOf(d.keys_in[from]) == BitsOf(d.keys_out[i]));
}

}  // namespace warpsweep::declared

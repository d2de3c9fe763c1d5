#pragma once

#include "kernels/shared/device/order.cuh"

// CUB promises no order among equal keys. A value is its index in both inputs, one after the other.
namespace warpsweep::declared {

template <typename Item, typename Data>
__device__ Count FirstKey(const Data& d, Count i) {
  return Rising<Item>(i, d.keys1_size, 0);
}

template <typename Item, typename Data>
__device__ Count SecondKey(const Data& d, Count i) {
  return Rising<Item>(i, d.keys2_size, 1);
}

template <typename Data>
__device__ Count IndexAfterFirst(const Data& d, Count i) {
  return d.keys1_size + i;
}

template <typename Data>
__device__ bool FirstIsOwed(const Data& d, Count i, Count& balance) {
  balance += Digest(d.keys1[i]);
  return true;
}

template <typename Data>
__device__ bool SecondIsOwed(const Data& d, Count i, Count& balance) {
  balance += Digest(d.keys2[i]);
  return true;
}

template <typename Data>
__device__ bool KeyIsMerged(const Data& d, Count i, Count& balance) {
  balance -= Digest(d.keys_out[i]);
  return i == 0 || d.keys_out[i - 1] <= d.keys_out[i];
}

template <typename Data>
__device__ bool ValueIsMerged(const Data& d, Count i, Count& balance) {
  const auto from = static_cast<Count>(d.values_out[i]);
  balance += Digest(from, 1) - Digest(i, 1);
  return from < d.count &&
         d.keys_out[i] == (from < d.keys1_size ? d.keys1[from] : d.keys2[from - d.keys1_size]);
}

}  // namespace warpsweep::declared

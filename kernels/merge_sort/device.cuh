#pragma once

#include "kernels/shared/device/order.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool KeyIsInOrder(const Data& d, Count i, Count& balance) {
  return KeyFollows(d, 0, i, balance);
}

template <typename Data>
__device__ bool ValueIsInOrder(const Data& d, Count i, Count& /*balance*/) {
  return ValueFollows(d, 0, d.count, i);
}

}  // namespace warpsweep::declared

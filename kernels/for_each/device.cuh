#pragma once

#include "kernels/shared/device/reference.cuh"

// The items are changed in place, and start as the poison.
namespace warpsweep::declared {

struct Increment {
  template <typename Item>
  __host__ __device__ void operator()(Item& item) const {
    item += 1;
  }
};

template <typename Data>
__device__ bool IsIncrementedOnce(const Data& d, Count i, Count& /*balance*/) {
  auto expected = d.data[i];
  memset(&expected, kPoison, sizeof expected);
  Increment()(expected);
  return d.data[i] == expected;
}

}  // namespace warpsweep::declared

#pragma once

#include "kernels/shared/device/reference.cuh"

namespace warpsweep::declared {

template <typename Item>
struct SumPlusOne {
  template <typename... Items>
  __host__ __device__ Item operator()(Items... items) const {
    return static_cast<Item>((items + ... + 1));
  }
};

__device__ inline Count OperandOf(Count input, Count i) { return Scramble(4 * i + input) % 40; }

template <int Input, typename Data>
__device__ Count Operand(const Data& /*d*/, Count i) {
  return OperandOf(Input, i);
}

template <typename Data>
__device__ bool IsSumPlusOne(const Data& d, Count i, Count& /*balance*/) {
  Count sum = 1;
  for (Count input = 1; input <= d.inputs; ++input) sum += OperandOf(input, i);
  return Is(d.out[i], sum);
}

}  // namespace warpsweep::declared

#pragma once

// The references have these helpers in common. They share no code with CUB.
namespace warpsweep {

using Count = unsigned long long;

__device__ inline Count ThreadIndex() { return Count{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Count GridSize() { return Count{gridDim.x} * blockDim.x; }

// Returns random bits, which are the same for the same number.
__device__ inline Count Scramble(Count number) {
  Count bits = (number + 1) * 0x9e3779b97f4a7c15;
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

// Half-precision types convert only through float.
template <typename Item>
__device__ double ToDouble(Item item) {
  if constexpr (sizeof(Item) == 2) {
    return static_cast<float>(item);
  } else {
    return static_cast<double>(item);
  }
}

template <typename Item>
__device__ Item FromDouble(double number) {
  if constexpr (sizeof(Item) == 2) {
    return static_cast<Item>(static_cast<float>(number));
  } else {
    return static_cast<Item>(number);
  }
}

}  // namespace warpsweep

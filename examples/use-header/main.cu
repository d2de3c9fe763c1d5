// Prefix sums of ones, through an exported header: by size band, and with the overall winner.

#include <thrust/device_vector.h>

#include <cstdio>

#include "tuned.cuh"

namespace tuned = warpsweep_tuned::scan_i32;

int main() {
  constexpr unsigned kCount = 1 << 26;
  const thrust::device_vector<int> ones(kCount, 1);
  thrust::device_vector<int> sums(kCount);
  const int* in = ones.data().get();

  // One call, which picks the winner for this size.
  cudaError_t error = tuned::run(in, sums.data().get(), kCount);
  const int by_band = sums.back();

  // Or CUB's own call, with a policy selector.
  if (error == cudaSuccess) {
    error = cub::DeviceScan::ExclusiveSum(in, sums.data().get(), kCount,
                                          cuda::execution::tune(tuned::selector<>{}));
  }
  const int overall = sums.back();

  std::printf("%s: the last sums are %d and %d\n", cudaGetErrorName(error), by_band, overall);
  return error == cudaSuccess && by_band == kCount - 1 && overall == by_band ? 0 : 1;
}

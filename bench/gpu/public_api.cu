// Times one variant as a user's program would run it: built by nvcc, through CUB's public API. It
// shares no code with warpsweep, so it checks warpsweep's figures.
//
//   nvcc -include VARIANT.h public_api.cu
//   ./a.out SAMPLES SIZE...
//
// For each size it prints the size and the median seconds: the base's if BENCH_BASE is 1.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cuda/execution>
#include <cuda/memory_resource>
#include <cuda/stream>
#include <string>
#include <vector>

#ifndef BENCH_ITEM
#define BENCH_ITEM float
#define BENCH_SCAN 0
#define BENCH_POLICY \
  cub::ReducePolicy { Pass(256, 16, 4), Pass(256, 16, 4) }
#endif
#ifndef BENCH_BASE
#define BENCH_BASE 0
#endif

#if BENCH_SCAN
#include <cub/device/device_scan.cuh>
#else
#include <cub/device/device_reduce.cuh>
#endif

#include "stopwatch.cuh"

namespace {

using Item = BENCH_ITEM;

#if !BENCH_SCAN && !BENCH_BASE
__host__ __device__ constexpr cub::ReducePassPolicy Pass(int threads, int items, int vec) {
  return {threads, items, vec, cub::BLOCK_REDUCE_WARP_REDUCTIONS, cub::LOAD_LDG};
}
#endif

#if !BENCH_BASE
struct Selector {
  __host__ __device__ constexpr auto operator()(cuda::compute_capability) const {
    return BENCH_POLICY;
  }
};
#endif

__global__ void Fill(Item* items, size_t count) {
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += size_t{gridDim.x} * blockDim.x) {
    items[i] = static_cast<Item>(static_cast<int>((i * 0x9e3779b97f4a7c15) >> 33) % 1000);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const auto samples = static_cast<int>(std::strtol(argv[1], nullptr, 10));
  std::vector<unsigned> sizes;
  for (int i = 2; i < argc; ++i) sizes.push_back(std::strtoul(argv[i], nullptr, 10));
  const size_t most = *std::max_element(sizes.begin(), sizes.end());

  Item* input = bench::Allocate<Item>(most);
  Item* out = bench::Allocate<Item>(BENCH_SCAN ? most : 1);
  const bench::Stopwatch stopwatch(most / 4 + (1 << 20));
  Fill<<<1024, 256>>>(input, most);

  for (const unsigned size : sizes) {
    const auto call = [&, in = static_cast<const Item*>(input)](const auto& env) {
#if BENCH_SCAN
      return cub::DeviceScan::ExclusiveSum(in, out, size, env);
#else
      return cub::DeviceReduce::Sum(in, out, size, env);
#endif
    };
    std::vector<double> seconds;
#if BENCH_BASE
    stopwatch.Time(samples, call, seconds);
#else
    const auto tuned = [&](const auto& env) {
      return call(cuda::std::execution::env{cuda::execution::tune(Selector{}), env});
    };
    stopwatch.Time(samples, tuned, seconds);
#endif
    std::printf("%u %.9f\n", size, bench::Median(seconds));
  }
}

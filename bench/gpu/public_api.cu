// Times one variant as a user's program would run it: built by nvcc, through CUB's public API. It
// shares no code with warpsweep, so it checks warpsweep's figures.
//
//   nvcc -include VARIANT.h public_api.cu
//   ./a.out SAMPLES SIZE...
//
// For each size it prints the size, the variant's median seconds and, if built with it, the base's.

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

namespace {

using Item = BENCH_ITEM;

#if !BENCH_SCAN
__host__ __device__ constexpr cub::ReducePassPolicy Pass(int threads, int items, int vec) {
  return {threads, items, vec, cub::BLOCK_REDUCE_WARP_REDUCTIONS, cub::LOAD_LDG};
}
#endif

struct Selector {
  __host__ __device__ constexpr auto operator()(cuda::compute_capability) const {
    return BENCH_POLICY;
  }
};

void Check(cudaError_t code) {
  if (code == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorName(code));
  std::exit(1);
}

template <typename T>
T* Allocate(size_t count) {
  T* memory = nullptr;
  Check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

// Hands out one block, so that no allocation is timed. The names are libcu++'s.
// NOLINTBEGIN(readability-identifier-naming)
struct Scratch {
  void* block;

  void* allocate(cuda::stream_ref, size_t, size_t = 0) const { return block; }
  void* allocate_sync(size_t, size_t = 0) const { return block; }
  void deallocate(cuda::stream_ref, void*, size_t, size_t = 0) const noexcept {}
  void deallocate_sync(void*, size_t, size_t = 0) const noexcept {}
  bool operator==(const Scratch& other) const { return block == other.block; }
  bool operator!=(const Scratch& other) const { return block != other.block; }
  [[maybe_unused]] friend void get_property(const Scratch&, cuda::mr::device_accessible) {}
};
// NOLINTEND(readability-identifier-naming)

__global__ void Fill(Item* items, size_t count) {
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += size_t{gridDim.x} * blockDim.x) {
    items[i] = static_cast<Item>(static_cast<int>((i * 0x9e3779b97f4a7c15) >> 33) % 1000);
  }
}

// Keeps the stream busy while the host enqueues what is timed.
__global__ void Stall() {
  for (const auto start = clock64(); clock64() - start < 150'000;) {
  }
}

double Median(std::vector<double> seconds) {
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const auto samples = std::strtol(argv[1], nullptr, 10);
  std::vector<unsigned> sizes;
  for (int i = 2; i < argc; ++i) sizes.push_back(std::strtoul(argv[i], nullptr, 10));
  const size_t most = *std::max_element(sizes.begin(), sizes.end());

  int l2_bytes = 0;
  Check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
  char* flush = Allocate<char>(l2_bytes);
  Item* input = Allocate<Item>(most);
  Item* out = Allocate<Item>(BENCH_SCAN ? most : 1);
  const Scratch scratch{Allocate<char>(most / 4 + (1 << 20))};
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  Check(cudaStreamCreate(&stream));
  Check(cudaEventCreate(&start));
  Check(cudaEventCreate(&stop));
  Fill<<<1024, 256, 0, stream>>>(input, most);

  const auto time = [&](unsigned size, auto... tuning) {
    const cuda::std::execution::env env{
        cuda::stream_ref{stream},
        cuda::std::execution::prop{cuda::mr::get_memory_resource, scratch}, tuning...};
    const Item* in = input;
    Check(cudaMemsetAsync(flush, 0, l2_bytes, stream));
    Stall<<<1, 1, 0, stream>>>();
    Check(cudaEventRecord(start, stream));
#if BENCH_SCAN
    Check(cub::DeviceScan::ExclusiveSum(in, out, size, env));
#else
    Check(cub::DeviceReduce::Sum(in, out, size, env));
#endif
    Check(cudaEventRecord(stop, stream));
    Check(cudaStreamSynchronize(stream));
    float milliseconds = 0;
    Check(cudaEventElapsedTime(&milliseconds, start, stop));
    return milliseconds * 1e-3;
  };
  for (const unsigned size : sizes) {
    std::vector<double> variant;
    std::vector<double> base;
    for (int i = 0; i < samples; ++i) {
      variant.push_back(time(size, cuda::execution::tune(Selector{})));
#if BENCH_BASE
      base.push_back(time(size));
#endif
    }
    std::printf("%u %.9f %.9f\n", size, Median(variant), base.empty() ? 0 : Median(base));
  }
}

// Does what its arguments say, in order. Each is something that a capture must cope with.

#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

__constant__ float factors[2];
__device__ unsigned calls;

__global__ void Scale(const float* in, float* out, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) out[i] = factors[i % 2] * in[i];
  if (i == 0) calls += 1;
}

__global__ void AddRows(const float* const* rows, float* sums, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) sums[i] = rows[0][i] + rows[1][i];
}

// The clock stands in for the order of atomics.
__global__ void Jitter(float* out, float size, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) out[i] = static_cast<float>(1 + i % 7) + size * static_cast<float>(clock64() % 97);
}

// A tensor map begins with its address, on Hopper as on the fake GPU.
__global__ void Unmap(const __grid_constant__ CUtensorMap map, float* out) {
  out[threadIdx.x] = 2 * (*reinterpret_cast<const float* const*>(&map))[threadIdx.x];
}

namespace {

constexpr int kCount = 1000;

float* Ramp(int n) {
  std::vector<float> values(n);
  std::iota(values.begin(), values.end(), 1.0F);
  float* copy = nullptr;
  cudaMalloc(&copy, n * sizeof(float));
  cudaMemcpy(copy, values.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  return copy;
}

void RunScale(const float* in, float* out, int n) {
  const float given[] = {2, 3};
  cudaMemcpyToSymbol(factors, given, sizeof given);
  Scale<<<(n + 127) / 128, 128>>>(in, out, n);
}

void RunScale(int n) { RunScale(Ramp(n), Ramp(n), n); }

void RunTable() {
  float* both = Ramp(3 * kCount);
  const float* rows[] = {both + kCount, Ramp(kCount)};
  const float** table = nullptr;
  cudaMalloc(&table, sizeof rows);
  cudaMemcpy(static_cast<void*>(table), static_cast<const void*>(rows), sizeof rows,
             cudaMemcpyHostToDevice);
  AddRows<<<8, 128>>>(table, Ramp(2 * kCount) + 24, kCount);
}

void RunInHostMemory() {
  float* in = nullptr;
  cudaMallocHost(&in, kCount * sizeof(float));
  RunScale(in, Ramp(kCount), kCount);
}

void RunInClustersOnPooledMemory() {
  float* out = nullptr;
  cudaMallocAsync(&out, kCount * sizeof(float), nullptr);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{8, 128, 0, nullptr, &cluster, 1};
  cudaLaunchKernelEx(&config, Jitter, out, 0.0F, kCount);
}

void RunWithPackedArguments() {
  struct {
    float* out = Ramp(kCount);
    float size = 0;
    int n = 777;
  } packed;
  size_t bytes = sizeof packed;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): cuda.h's keys are numbers.
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  cudaFunction_t function = nullptr;
  cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(Jitter));
  cuLaunchKernel(function, 7, 1, 1, 128, 1, 1, 0, nullptr, nullptr, extra);
}

void RunWithTensorMap() {
  const cuuint64_t sizes[] = {32, 8};
  const cuuint64_t stride_bytes[] = {256};
  const cuuint32_t box[] = {16, 4};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, Ramp(kCount) + 64, sizes,
                         stride_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                         CU_TENSOR_MAP_SWIZZLE_64B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                         CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  Unmap<<<1, 32>>>(map, Ramp(32));
}

void RunInThreads() {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([] {
      for (int i = 0; i < 8; ++i) RunScale(kCount);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void Fork() {
  if (fork() == 0) std::exit(0);
  wait(nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> acts{
      {"scale", [] { RunScale(kCount); }},
      {"large", [] { RunScale(300 * kCount); }},
      {"larger", [] { RunScale(900 * kCount); }},
      {"table", RunTable},
      {"jitter", [] { Jitter<<<8, 128>>>(Ramp(kCount), 1e-4F, kCount); }},
      {"chaos", [] { Jitter<<<8, 128>>>(Ramp(kCount), 1, kCount); }},
      {"host", RunInHostMemory},
      {"clusters", RunInClustersOnPooledMemory},
      {"packed", RunWithPackedArguments},
      {"map", RunWithTensorMap},
      {"graph", [] { cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal); }},
      {"threads", RunInThreads},
      {"allocate", [] { Ramp(1); }},
      {"fork", Fork},
      {"print", [] { std::puts("printed"), (void)std::fflush(stdout); }},
      {"pause", [] { pause(); }},
      {"crash", [] { usleep(500'000), (void)std::raise(SIGKILL); }},
      {"fail", [] { std::exit(7); }}};
  for (int a = 1; a < argc; ++a) acts.at(argv[a])();
}

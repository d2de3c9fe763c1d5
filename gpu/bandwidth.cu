#include <algorithm>
#include <array>

#include "gpu/bandwidth.h"
#include "gpu/check.h"

namespace warpsweep::gpu {
namespace {

constexpr size_t kBytes = size_t{1} << 30;
constexpr unsigned kThreads = 256;
constexpr size_t kVectors = kBytes / 16;
constexpr unsigned kBlocks = kVectors / kThreads;

__global__ void Copy(float4* out, const float4* a) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  out[i] = a[i];
}

__global__ void Triad(float4* out, const float4* a, const float4* b, float factor) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  const float4 x = a[i];
  const float4 y = b[i];
  out[i] = {x.x + factor * y.x, x.y + factor * y.y, x.z + factor * y.z, x.w + factor * y.w};
}

double MedianSeconds(Timer& timer, const std::function<void()>& launch) {
  launch();
  Check(cudaGetLastError(), "calibrating");
  std::array<double, 15> seconds{};
  for (double& each : seconds) each = timer.Take([] {}, launch).gpu_seconds;
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}

}  // namespace

Bandwidth MeasureBandwidth(Timer& timer, cudaStream_t stream) {
  const Buffer memory = Allocate(3 * kBytes);
  Check(cudaMemsetAsync(memory.get(), 0x3c, 3 * kBytes, stream), "calibrating");
  auto* out = reinterpret_cast<float4*>(memory.get());
  const float4* a = out + kVectors;
  const float4* b = a + kVectors;
  const double copy = MedianSeconds(timer, [&] { Copy<<<kBlocks, kThreads, 0, stream>>>(out, a); });
  const double triad =
      MedianSeconds(timer, [&] { Triad<<<kBlocks, kThreads, 0, stream>>>(out, a, b, 3); });
  return {2.0 * kBytes / copy, 3.0 * kBytes / triad};
}

}  // namespace warpsweep::gpu

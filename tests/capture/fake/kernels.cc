// Builds the test programs' kernels for the CPU. The threads of a block take turns at each barrier.

#include <cuda_runtime.h>
#include <ucontext.h>

#include <chrono>
#include <cmath>
#include <functional>
#include <map>
#include <vector>

#include "tests/capture/fake/emulation.h"

namespace {

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): these are CUDA's names.
uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;

struct Fiber {
  ucontext_t context{};
  std::vector<char> stack = std::vector<char>(32 << 10);
  bool done = false;
  float offered = 0;
};

ucontext_t scheduler;
std::vector<Fiber> fibers(1024);
unsigned current = 0;
std::function<void()> body;
bool on_fibers = false;

void __syncthreads() { swapcontext(&fibers[current].context, &scheduler); }

float __shfl_down_sync(unsigned /*mask*/, float value, unsigned distance, unsigned width) {
  fibers[current].offered = value;
  __syncthreads();
  if (current % width + distance < width) value = fibers[current + distance].offered;
  __syncthreads();
  return value;
}

int64_t clock64() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

}  // namespace

#undef __shared__
#define __shared__ static
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

// These are the programs' sources, up to where their host code begins.
#include "dust.inc"
#include "oddities.inc"

namespace {

void RunFiber() {
  body();
  fibers[current].done = true;
}

void RunBlock() {
  const unsigned threads = blockDim.x * blockDim.y;
  for (unsigned t = 0; on_fibers && t < threads; ++t) {
    Fiber& fiber = fibers[t];
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack.data(), 0, fiber.stack.size()};
    fiber.context.uc_link = &scheduler;
    fiber.done = false;
    makecontext(&fiber.context, RunFiber, 0);
  }
  do {
    for (current = 0; current < threads; ++current) {
      threadIdx = {current % blockDim.x, current / blockDim.x, 0};
      if (!on_fibers) body();
      if (on_fibers && !fibers[current].done) swapcontext(&scheduler, &fibers[current].context);
    }
  } while (on_fibers && !fibers[0].done);
}

struct Kernel {
  std::function<void(void**)> call;
  bool has_barriers = false;
};

template <typename... Parameters>
std::pair<void* const, Kernel> Entry(void (*kernel)(Parameters...), bool has_barriers = false) {
  const auto call = [kernel](void** arguments) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      kernel(*static_cast<Parameters*>(arguments[I])...);
    }(std::index_sequence_for<Parameters...>());
  };
  return {reinterpret_cast<void*>(kernel), {call, has_barriers}};
}

}  // namespace

extern "C" void LaunchOnCpu(void* kernel, const warpsweep::fake::Sides& grid,
                            const warpsweep::fake::Sides& block, void** arguments) {
  static const std::map<void*, Kernel> kKernels{
      Entry(Diffuse<32>, true), Entry(Mirror, true), Entry(Drift), Entry(Scale),
      Entry(AddRows),           Entry(Jitter),       Entry(Unmap)};
  const Kernel& chosen = kKernels.at(kernel);
  body = [&] { chosen.call(arguments); };
  on_fibers = chosen.has_barriers;
  blockDim = {block[0], block[1], 1};
  for (blockIdx.y = 0; blockIdx.y < grid[1]; ++blockIdx.y) {
    for (blockIdx.x = 0; blockIdx.x < grid[0]; ++blockIdx.x) RunBlock();
  }
}

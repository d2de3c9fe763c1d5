#include "kernels/cub_launch.cuh"
// After cub_launch.cuh, which configures CUB.
#include <cub/device/dispatch/dispatch_reduce.cuh>

#include "kernels/sum/harness.h"

namespace warpsweep::reduce {
namespace {

struct Kernels {
  cudaKernel_t first_pass;
  cudaKernel_t second_pass;
  cudaKernel_t single_tile;
};

template <typename Accumulator>
struct KernelSource {
  Kernels kernels;

  cudaKernel_t ReductionKernel() const { return kernels.first_pass; }
  cudaKernel_t SingleTileSecondKernel() const { return kernels.second_pass; }
  cudaKernel_t SingleTileKernel() const { return kernels.single_tile; }
  static size_t AccumSize() { return sizeof(Accumulator); }
};

sum::Bound Bind(const gpu::Library& library, const std::vector<std::string>& symbols,
                cudaStream_t stream) {
  const CompiledPolicy<cub::ReducePolicy> policy(library.Global(symbols.at(0)), stream);
  const Kernels kernels{library.Kernel(symbols.at(1)), library.Kernel(symbols.at(2)),
                        library.Kernel(symbols.at(3))};
  const LauncherFactory launchers;
  return {[=](const sum::Call& call) {
    return sum::WithTypes(call, [&]<typename Item>(Item zero, auto elements) {
      return cub::detail::reduce::dispatch(
          call.temp, *call.temp_bytes, static_cast<const Item*>(call.in),
          static_cast<Item*>(call.out), elements, cuda::std::plus<>{}, zero, call.stream,
          cuda::std::identity{}, policy, KernelSource<decltype(zero + zero)>{kernels}, launchers);
    });
  }};
}

}  // namespace

std::unique_ptr<Harness> MakeHarness(const v1::Problem& problem, cudaStream_t stream) {
  return sum::MakeHarness(problem, stream, sum::Output::kTotal, Bind);
}

}  // namespace warpsweep::reduce

#include "kernels/cub_launch.cuh"
// After cub_launch.cuh, which configures CUB.
#include <cub/device/dispatch/dispatch_scan.cuh>

#include "kernels/sum/harness.h"

namespace warpsweep::scan {
namespace {

struct Kernels {
  cudaKernel_t init;
  cudaKernel_t scan;
};

// CUB's own source gives the sizes and tile states. Hiding its kernels keeps them uncompiled.
template <typename Item, typename Offset, typename Accumulator = decltype(Item() + Item())>
struct KernelSource
    : cub::detail::scan::DeviceScanKernelSource<
          cub::detail::scan::policy_selector_from_types<const Item*, Item*, Accumulator, Offset,
                                                        cuda::std::plus<>>,
          const Item*, Item*, cuda::std::plus<>, cub::detail::InputValue<Item>, Offset, Accumulator,
          cub::ForceInclusive::No> {
  Kernels kernels;

  cudaKernel_t InitKernel() const { return kernels.init; }
  cudaKernel_t ScanKernel() const { return kernels.scan; }
};

sum::Bound Bind(const gpu::Library& library, const std::vector<std::string>& symbols,
                cudaStream_t stream) {
  const CompiledPolicy<cub::ScanPolicy> policy(library.Global(symbols.at(0)), stream);
  const Kernels kernels{library.Kernel(symbols.at(1)), library.Kernel(symbols.at(2))};
  const LauncherFactory launchers;
  const auto dispatch = [=](const sum::Call& call) {
    return sum::WithTypes(call, [&]<typename Item, typename Offset>(Item zero, Offset elements) {
      return cub::detail::scan::dispatch(
          call.temp, *call.temp_bytes, static_cast<const Item*>(call.in),
          static_cast<Item*>(call.out), cuda::std::plus<>{}, cub::detail::InputValue<Item>(zero),
          elements, call.stream, policy, KernelSource<Item, Offset>{{}, kernels}, launchers);
    });
  };
  return {dispatch, library.Global(symbols.at(3))};
}

}  // namespace

std::unique_ptr<Harness> MakeHarness(const v1::Problem& problem, cudaStream_t stream) {
  return sum::MakeHarness(problem, stream, sum::Output::kExclusivePrefixes, Bind);
}

}  // namespace warpsweep::scan

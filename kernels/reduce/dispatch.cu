#include "kernels/shared/harness/cub_launch.cuh"
// This must follow cub_launch.cuh, which configures CUB.
#include <cub/device/dispatch/dispatch_reduce.cuh>

#include "kernels/shared/harness/dispatch.h"

namespace warpsweep::declared::reduce {
namespace {

struct KernelSource {
  cudaKernel_t first_pass;
  cudaKernel_t second_pass;
  cudaKernel_t single_tile;
  size_t accumulator_bytes;

  cudaKernel_t ReductionKernel() const { return first_pass; }
  cudaKernel_t SingleTileSecondKernel() const { return second_pass; }
  cudaKernel_t SingleTileKernel() const { return single_tile; }
  size_t AccumSize() const { return accumulator_bytes; }
};

}  // namespace

Binder MakeBinder(const Setting& setting) {
  return [setting, layout = setting.Describe()](const Module& compiled) -> Bound {
    CompiledPolicy<cub::ReducePolicy> policy{compiled.Read<cub::ReducePolicy>(0, setting.stream)};
    const bool lean = compiled.size() == 3;
    // The dispatch reads this only to choose the kernel for one tile.
    if (lean) policy.policy.single_tile.items_per_thread = 0;
    const KernelSource kernels{compiled.Kernel(1), compiled.Kernel(2),
                               lean ? nullptr : compiled.Kernel(3), layout.accumulator_bytes};
    const LauncherFactory launchers;
    // The dispatch only hands items, the operator and the identity on to the kernels.
    return {[=](const Call& call) {
      return setting.WithOffset(call.elements, [&](auto elements) {
        return cub::detail::reduce::dispatch<char>(
            call.temp, *call.temp_bytes, static_cast<const char*>(call.buffer(0)), call.buffer(1),
            elements, cuda::std::plus<>{}, layout.identity, call.stream, cuda::std::identity{},
            policy, kernels, launchers);
      });
    }};
  };
}

}  // namespace warpsweep::declared::reduce

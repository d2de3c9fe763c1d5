#include "kernels/shared/harness/cub_launch.cuh"
// This must follow cub_launch.cuh, which configures CUB.
#include <cub/device/dispatch/dispatch_radix_sort.cuh>

#include "kernels/shared/harness/dispatch.h"

namespace warpsweep::declared::radix_sort {
namespace {

// Implements CUB's kernel source for types that are known only at run time. The names are CUB's.
struct KernelSource {
  size_t key_bytes;
  size_t value_bytes;
  cudaKernel_t onesweep;
  std::array<cudaKernel_t, 10> shared;  // The kernels are in the order of SharedKernels.

  cudaKernel_t RadixSortOnesweepKernel() const { return onesweep; }
  cudaKernel_t RadixSortHistogramKernel() const { return shared[0]; }
  cudaKernel_t RadixSortSingleTileKernel() const { return shared[1]; }
  cudaKernel_t RadixSortExclusiveSumKernel() const { return shared[2]; }
  cudaKernel_t RadixSortInitBinsAndCountersKernel() const { return shared[3]; }
  cudaKernel_t RadixSortInitLookbackKernel() const { return shared[4]; }
  cudaKernel_t DeviceRadixSortScanBinsKernel() const { return shared[5]; }
  cudaKernel_t RadixSortUpsweepKernel() const { return shared[6]; }
  cudaKernel_t RadixSortDownsweepKernel() const { return shared[7]; }
  cudaKernel_t RadixSortAltUpsweepKernel() const { return shared[8]; }
  cudaKernel_t RadixSortAltDownsweepKernel() const { return shared[9]; }
  size_t KeySize() const { return key_bytes; }
  size_t ValueSize() const { return value_bytes; }
  char* AdvanceKeys(char* keys, size_t count) const { return keys + count * KeySize(); }
  char* AdvanceValues(char* values, size_t count) const { return values + count * ValueSize(); }
};

}  // namespace

Binder MakeBinder(const Setting& setting) {
  KernelSource shared{static_cast<size_t>(setting.item_bytes),
                      static_cast<size_t>(setting.value_bytes),
                      nullptr,
                      {}};
  for (size_t i = 0; i < setting.support.size(); ++i)
    shared.shared.at(i) = setting.support.Kernel(i);
  return [=](const Module& compiled) -> Bound {
    const CompiledPolicy<cub::RadixSortPolicy> policy{
        compiled.Read<cub::RadixSortPolicy>(0, setting.stream)};
    KernelSource kernels = shared;
    kernels.onesweep = compiled.Kernel(1);
    if (compiled.size() > 2) kernels.shared[0] = compiled.Kernel(2);
    const LauncherFactory launchers;
    return {[=](const Call& call) {
      return setting.WithOffset(call.elements, [&](auto elements) {
        cub::DoubleBuffer<char> keys(call.buffer(0), call.buffer(1));
        cub::DoubleBuffer<char> values(call.buffer(2), call.buffer(3));
        // The sort order is compiled into the kernels, so the order given here is ignored.
        return cub::detail::radix_sort::dispatch<cub::SortOrder::Ascending>(
            call.temp, *call.temp_bytes, keys, values, elements, 0, 8 * setting.item_bytes,
            /*is_overwrite_okay=*/false, call.stream, cub::detail::identity_decomposer_t{}, policy,
            kernels, launchers);
      });
    }};
  };
}

}  // namespace warpsweep::declared::radix_sort

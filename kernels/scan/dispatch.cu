#include "kernels/shared/harness/cub_launch.cuh"
// This must follow cub_launch.cuh, which configures CUB.
#include <algorithm>
#include <cstring>
#include <cub/device/dispatch/dispatch_scan.cuh>

#include "kernels/scan/shared.h"
#include "kernels/shared/harness/dispatch.h"

namespace warpsweep::declared::scan {
namespace {

// Holds the bytes of a cub::detail::InputValue of any item, which is a flag and then the item.
struct Init {
  using value_type = char;

  explicit Init(const Layout& layout) {
    const size_t offset = std::max<size_t>(alignof(void*), layout.item_alignment);
    std::memcpy(value.bytes + offset, layout.identity.bytes, layout.item_bytes);
  }

  Opaque value{};
};

// Both of cub::ScanTileState's forms, and look-ahead's state, are only pointers.
struct States {
  void* pointers[3];  // NOLINT(modernize-avoid-c-arrays): as CUB takes them.
  TileStates bytes;

  cudaError_t AllocationSize(int tiles, size_t& size) const {
    return cub::detail::tile_state_allocation_size(size, bytes.description, bytes.payload, tiles);
  }

  cudaError_t Init(int tiles, void* storage, size_t size) {
    return cub::detail::tile_state_init(bytes.description, bytes.payload, tiles, storage, size,
                                        pointers);
  }
};

// Implements CUB's kernel source for types that are known only at run time. The names are CUB's.
struct KernelSource {
  cudaKernel_t init;
  cudaKernel_t scan;
  Layout layout;
  TileStates states;

  cudaKernel_t InitKernel() const { return init; }
  cudaKernel_t ScanKernel() const { return scan; }
  size_t InputSize() const { return layout.item_bytes; }
  size_t InputAlign() const { return layout.item_alignment; }
  size_t OutputAlign() const { return InputAlign(); }
  size_t AccumSize() const { return layout.accumulator_bytes; }
  size_t AccumAlign() const { return AccumSize() > InputSize() ? AccumSize() : InputAlign(); }
  States TileState() const { return {{}, states}; }
  size_t lookahead_tile_state_size() const { return states.lookahead; }
  static States make_tile_state_kernel_arg(States state) { return state; }
  static States lookahead_make_tile_state_kernel_arg(void* tiles, void* counter) {
    return {{tiles, counter, nullptr}, {}};
  }
};

}  // namespace

Binder MakeBinder(const Setting& setting) {
  return [setting, layout = setting.Describe()](const Module& compiled) -> Bound {
    const CompiledPolicy<cub::ScanPolicy> policy{compiled.Read<cub::ScanPolicy>(0, setting.stream)};
    const KernelSource kernels{compiled.Kernel(1), compiled.Kernel(2), layout,
                               compiled.Read<TileStates>(4, setting.stream)};
    const LauncherFactory launchers;
    const auto dispatch = [=, init = Init(layout)](const Call& call) {
      return setting.WithOffset(call.elements, [&](auto elements) {
        return cub::detail::scan::dispatch(
            call.temp, *call.temp_bytes, static_cast<const char*>(call.buffer(0)), call.buffer(1),
            cuda::std::plus<>{}, init, elements, call.stream, policy, kernels, launchers);
      });
    };
    return {dispatch, compiled.Global(3)};
  };
}

}  // namespace warpsweep::declared::scan

#include "kernels/shared/harness/cub_launch.cuh"
// This must follow cub_launch.cuh, which configures CUB.
#include <algorithm>
#include <cub/device/dispatch/tuning/tuning_reduce.cuh>

#include "kernels/shared/harness/dispatch.h"

namespace warpsweep::declared::reduce_deterministic {
namespace {

// CUB's dispatch for these kernels takes no kernel source, so this makes the same launches.
class Launches {
 public:
  Launches(const Module& compiled, const Layout& layout, cudaStream_t stream)
      : policy_(compiled.Read<cub::ReducePolicy>(0, stream)),
        first_pass_(compiled.Kernel(1)),
        second_pass_(compiled.Kernel(2)),
        single_tile_(compiled.size() > 4 ? compiled.Kernel(4) : nullptr),
        bins_bytes_(compiled.Read<size_t>(3, stream)),
        layout_(layout),
        max_blocks_(gpu::ResidentBlocks(first_pass_, policy_.multi_tile.threads_per_block) *
                    cub::detail::subscription_factor) {}

  cudaError_t operator()(const Call& call) const {
    if (call.temp == nullptr) {
      *call.temp_bytes = cuda::ceil_div(call.elements, kChunk) * max_blocks_ * bins_bytes_;
    } else if (single_tile_ != nullptr && call.elements <= TileItems(policy_.single_tile)) {
      Finish(single_tile_, call.buffer(0), static_cast<int>(call.elements), call);
    } else {
      int partials = 0;
      for (uint64_t done = 0; done < call.elements; done += kChunk) {
        const uint64_t items = std::min(kChunk, call.elements - done);
        const auto blocks = static_cast<int>(
            std::min(max_blocks_, cuda::ceil_div(items, TileItems(policy_.multi_tile))));
        gpu::Launch(first_pass_, blocks, policy_.multi_tile.threads_per_block, call.stream,
                    call.buffer(0) + done * layout_.item_bytes,
                    static_cast<char*>(call.temp) + partials * bins_bytes_, static_cast<int>(items),
                    kEmpty, kEmpty, blocks);
        partials += blocks;
      }
      Finish(second_pass_, call.temp, partials, call);
    }
    return cudaSuccess;
  }

 private:
  static constexpr uint64_t kChunk = INT32_MAX;  // The kernels count in an int.
  static constexpr char kEmpty = 0;              // Stands for an operator with no state.

  static uint64_t TileItems(const cub::ReducePassPolicy& pass) {
    return static_cast<uint64_t>(pass.threads_per_block) * pass.items_per_thread;
  }

  void Finish(cudaKernel_t kernel, const void* from, int count, const Call& call) const {
    gpu::Launch(kernel, 1, policy_.single_tile.threads_per_block, call.stream, from, call.buffer(1),
                count, kEmpty, layout_.identity, kEmpty);
  }

  cub::ReducePolicy policy_;
  cudaKernel_t first_pass_;
  cudaKernel_t second_pass_;
  cudaKernel_t single_tile_;  // This is null while searching.
  size_t bins_bytes_;
  Layout layout_;
  uint64_t max_blocks_;
};

}  // namespace

Binder MakeBinder(const Setting& setting) {
  return [stream = setting.stream, layout = setting.Describe()](const Module& compiled) {
    return Bound{Launches(compiled, layout, stream)};
  };
}

}  // namespace warpsweep::declared::reduce_deterministic

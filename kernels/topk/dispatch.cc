#include "kernels/shared/harness/dispatch.h"

#include <algorithm>
#include <array>
#include <utility>

#include "gpu/launch.h"
#include "kernels/topk/shared.h"

namespace warpsweep::declared::topk {
namespace {

// CUB's dispatch for these kernels takes no policy at run time, so this makes the same launches.
class Launches {
 public:
  Launches(const Module& compiled, const Setting& setting)
      : setting_(setting),
        shape_(compiled.Read<Shape>(0, setting.stream)),
        histogram_(Find(compiled, 1)),
        filter_(Find(compiled, 2)),
        last_filter_(Find(compiled, 3)) {}

  cudaError_t operator()(const Call& call) const {
    // Counts are passed as 8 bytes, of which a 4-byte parameter takes the low half.
    const uint64_t k = call.scalars[0];
    const uint64_t candidates = std::max<uint64_t>(1, call.elements / kItemsPerCandidate);
    size_t used = 0;
    const auto take = [&](size_t bytes) -> char* {
      const size_t start =
          std::exchange(used, used + (bytes + kAlignment - 1) / kAlignment * kAlignment);
      return call.temp == nullptr || bytes == 0 ? nullptr : static_cast<char*>(call.temp) + start;
    };
    char* counter = take(shape_.counter_bytes);
    char* histogram = take(size_t{1} * setting_.offset_bytes << shape_.bits_per_pass);
    const size_t zeroed = used;
    const size_t index_bytes = setting_.value_bytes == 0 ? 0 : candidates * setting_.offset_bytes;
    std::array keys{take(candidates * setting_.item_bytes), take(candidates * setting_.item_bytes)};
    std::array indexes{take(index_bytes), take(index_bytes)};
    if (call.temp == nullptr) {
      *call.temp_bytes = used;
      return cudaSuccess;
    }

    gpu::Check(cudaMemsetAsync(counter, 0, zeroed, call.stream), "launching");
    const auto identify = [&](int pass) {
      return IdentifyCandidates{counter + shape_.kth_key_offset, StartBit(pass - 1)};
    };
    const int passes = (8 * setting_.item_bytes - 1) / shape_.bits_per_pass + 1;
    Launch(histogram_, call, counter, histogram, call.elements, k, candidates, Extract(0), 0,
           passes == 1);
    for (int pass = 1; pass < passes; ++pass) {
      Launch(filter_, call, keys[1], indexes[1], keys[0], indexes[0], counter, histogram,
             call.elements, k, candidates, Extract(pass), identify(pass), pass, pass == passes - 1);
      std::swap(keys[0], keys[1]);
      std::swap(indexes[0], indexes[1]);
    }
    Launch(last_filter_, call, keys[1], indexes[1], counter, call.elements, k, candidates,
           identify(passes), passes);
    return cudaSuccess;
  }

 private:
  static constexpr uint64_t kItemsPerCandidate = 128;
  static constexpr size_t kAlignment = 256;

  struct Pass {
    cudaKernel_t kernel;
    uint64_t max_blocks;
  };

  Pass Find(const Module& compiled, size_t symbol) const {
    cudaKernel_t kernel = compiled.Kernel(symbol);
    return {kernel, gpu::ResidentBlocks(kernel, shape_.threads)};
  }

  int StartBit(int pass) const {
    return std::max(0, 8 * setting_.item_bytes - (pass + 1) * shape_.bits_per_pass);
  }

  ExtractBin Extract(int pass) const {
    return {pass, StartBit(pass), (1U << (StartBit(pass - 1) - StartBit(pass))) - 1};
  }

  template <typename... Rest>
  void Launch(const Pass& pass, const Call& call, const Rest&... rest) const {
    const uint64_t tiles = (call.elements - 1) / shape_.threads / shape_.items + 1;
    gpu::Launch(pass.kernel, static_cast<unsigned>(std::min(pass.max_blocks, tiles)),
                shape_.threads, call.stream, call.buffer(0), call.buffer(1), call.buffer(2),
                call.buffer(3), rest...);
  }

  Setting setting_;
  Shape shape_;
  Pass histogram_;
  Pass filter_;
  Pass last_filter_;
};

}  // namespace

Binder MakeBinder(const Setting& setting) {
  return [setting](const Module& compiled) { return Bound{Launches(compiled, setting)}; };
}

}  // namespace warpsweep::declared::topk

#pragma once

#include <cstdint>
#include <optional>

#include "gpu/resources.h"
#include "kernels/sum/harness.h"

namespace warpsweep::sum {

struct Mismatch {
  uint64_t index;
  double got;
  double expected;
};

// A random input on the GPU, with the sums of its prefixes. Those come from plain loops in 64-bit
// arithmetic, which share nothing with CUB.
class Reference {
 public:
  enum class Values : uint8_t {
    // Any integers; for floating types small whole numbers, never 0, whose sums are exact in any
    // order. The output must then be equal, so no tolerance can hide a dropped tile.
    kExact,
    // Floating values from 0 to 1 with every bit in use, compared within a tolerance.
    kRounded,
  };

  Reference(ItemType::Id type, Values values, uint64_t elements, cudaStream_t stream);

  // What it holds beside the input.
  static uint64_t OverheadBytes(uint64_t elements);

  const void* input() const { return input_.get(); }
  uint64_t elements() const { return elements_; }

  // The first wrong element of the output for the input's first `elements`. NaN is always wrong.
  std::optional<Mismatch> Compare(Output output, const void* out, uint64_t elements) const;

 private:
  ItemType::Id type_;
  Values values_;
  uint64_t elements_;
  cudaStream_t stream_;
  gpu::Buffer input_;
  gpu::Buffer prefixes_;  // The sum before each chunk.
  gpu::Buffer first_wrong_;
};

}  // namespace warpsweep::sum

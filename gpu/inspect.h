#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

// Reads whole buffers on the GPU, where that is far quicker than fetching them.
namespace warpsweep::gpu {

// Enqueues the adding of a hash of some bytes to `sum`, which is in device memory.
void AddChecksum(const std::byte* data, size_t bytes, uint64_t* sum, cudaStream_t stream);

// Two arrays, of which an element passes if |found - expected| <= absolute + relative * |expected|.
// NaN never passes, and an infinity only against itself.
struct Arrays {
  enum class Kind : uint8_t { kSigned, kUnsigned, kFloat, kBrainFloat };

  const std::byte* found;
  const std::byte* expected;
  uint64_t count;
  Kind kind;
  size_t bytes;  // Of an element.
  double absolute;
  double relative;
};

struct Differences {
  uint64_t wrong = 0;
  double largest = 0;  // Of those that pass.
  // Of the first that does not.
  uint64_t index = UINT64_MAX;
  double found = 0;
  double expected = 0;
};

// Waits for the stream. `scratch` is device memory.
Differences Compare(const Arrays& arrays, Differences* scratch, cudaStream_t stream);

}  // namespace warpsweep::gpu

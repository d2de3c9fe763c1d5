#pragma once

#include <functional>

#include "kernels/harness.h"
#include "kernels/shared/device/layout.h"

// A quick family's dispatch file launches the kernels that NVRTC has built, with the types of the
// items erased. It defines MakeBinder in the family's namespace.
namespace warpsweep::declared {

// As in CUB, a call with a null `temp` only sets `temp_bytes` to the storage that it needs.
struct Call {
  void* temp = nullptr;
  size_t* temp_bytes = nullptr;
  uint64_t elements = 0;
  std::span<const uint64_t> scalars;  // These two are in the order of the declaration.
  std::vector<char*> buffers;
  cudaStream_t stream = nullptr;

  // Returns null for a buffer that the problem does not have.
  char* buffer(size_t i) const { return i < buffers.size() ? buffers[i] : nullptr; }
};

struct Bound {
  std::function<cudaError_t(const Call&)> dispatch;
  // This device memory holds the kernels' run-time parameters, if any.
  std::span<std::byte> settings;
};

// Holds what all the variants of a problem share.
struct Setting {
  int item_bytes;
  int value_bytes;  // This is 0 without values.
  int offset_bytes;
  Module support;  // Holds the symbols of Quick::support.
  cudaStream_t stream;

  // Runs the first support symbol, which must be Fold::Describer.
  Layout Describe() const;

  // Calls `visit` with `count` converted to the problem's offset type.
  template <typename Visit>
  cudaError_t WithOffset(uint64_t count, const Visit& visit) const {
    return offset_bytes == 8 ? visit(static_cast<unsigned long long>(count))
                             : visit(static_cast<unsigned>(count));
  }
};

// Binds a module that holds the symbols of Quick::kernels.
using Binder = std::function<Bound(const Module& compiled)>;
using BinderMaker = Binder(const Setting& setting);

}  // namespace warpsweep::declared

#pragma once

#include "kernels/shared/declaration.h"
#include "kernels/shared/device/shared.h"
#include "kernels/shared/harness/dispatch.h"

namespace warpsweep::declared {

// Lets the harness call a variant in the same way, whichever compiler has built it.
struct Entry {
  std::function<cudaError_t(Invocation&)> call;
  std::function<cudaError_t(std::span<const uint32_t> settings, cudaStream_t)> configure;
  bool loads_lazily = false;  // Set if a kernel is loaded only by its first launch.
};

// `library` must be built from launcher.cuh.
Entry EntryOfLibrary(const Module& library);

// `declaration` must outlive the entry.
Entry EntryOfKernels(const Declaration& declaration, const Bound& bound);

}  // namespace warpsweep::declared

#include "kernels/shared/harness/entry.h"

#include <algorithm>
#include <bit>

#include "gpu/launch.h"
#include "kernels/shared/code.h"

namespace warpsweep::declared {

Layout Setting::Describe() const {
  const gpu::Buffer buffer = gpu::Allocate(sizeof(Layout));
  gpu::Launch(support.Kernel(0), 1, 1, stream, buffer.get());
  Layout layout{};
  gpu::Download(&layout, buffer.get(), sizeof layout, stream);
  return layout;
}

Entry EntryOfLibrary(const Module& library) {
  using Configure = int(const uint32_t*, cudaStream_t);
  const auto call = [enter = library.Function<int(Invocation*)>(0)](Invocation& invocation) {
    return static_cast<cudaError_t>(enter(&invocation));
  };
  // Only a library with run-time parameters has the second function.
  const auto configure = [library, found = static_cast<Configure*>(nullptr)](
                             std::span<const uint32_t> settings, cudaStream_t stream) mutable {
    if (found == nullptr) found = library.Function<Configure>(1);
    return static_cast<cudaError_t>(found(settings.data(), stream));
  };
  return {call, configure, true};
}

Entry EntryOfKernels(const Declaration& declaration, const Bound& bound) {
  const auto call = [&declaration, dispatch = bound.dispatch](Invocation& invocation) {
    const auto* words = static_cast<const uint64_t*>(invocation.data);
    size_t bytes = invocation.storage_bytes;
    Call erased{.temp = bytes == 0 ? nullptr : invocation.storage,
                .temp_bytes = &bytes,
                .elements = words[0],
                .scalars = {words + 1, declaration.scalars.size()},
                .stream = static_cast<cudaStream_t>(invocation.stream)};
    for (size_t b = 0; b < declaration.buffers.size(); ++b)
      erased.buffers.push_back(std::bit_cast<char*>(words[AddressWord(declaration, b)]));
    const cudaError_t error = dispatch(erased);
    // Storage of no bytes would be taken for a question about its size.
    if (error == cudaSuccess) invocation.wanted_bytes = std::max<size_t>(bytes, 1);
    return error;
  };
  const auto configure = [to = bound.settings](std::span<const uint32_t> settings,
                                               cudaStream_t stream) {
    return cudaMemcpyAsync(to.data(), settings.data(), std::min(to.size(), settings.size_bytes()),
                           cudaMemcpyHostToDevice, stream);
  };
  return {call, configure};
}

}  // namespace warpsweep::declared

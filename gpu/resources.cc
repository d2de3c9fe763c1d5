#include "gpu/resources.h"

#include "gpu/check.h"

namespace warpsweep::gpu {

Stream MakeStream() {
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

Event MakeEvent(unsigned flags) {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

Buffer Allocate(size_t bytes) {
  void* memory = nullptr;
  Check(cudaMalloc(&memory, bytes), "allocating GPU memory");
  return Buffer(static_cast<std::byte*>(memory));
}

PinnedBuffer AllocatePinned(size_t bytes) {
  void* memory = nullptr;
  Check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "allocating pinned memory");
  return PinnedBuffer(static_cast<std::byte*>(memory));
}

void Download(void* host, const void* device, size_t bytes, cudaStream_t stream) {
  Check(cudaStreamSynchronize(stream), "running");
  Check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream), "reading the GPU");
  Check(cudaStreamSynchronize(stream), "reading the GPU");
}

void Upload(void* device, const void* host, size_t bytes, cudaStream_t stream) {
  Check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream), "writing to the GPU");
  Check(cudaStreamSynchronize(stream), "writing to the GPU");
}

Library::Library(std::string cubin) : cubin_(std::move(cubin)) {
  cudaLibrary_t library = nullptr;
  Check(cudaLibraryLoadData(&library, cubin_.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "loading a cubin");
  library_.reset(library);
}

cudaKernel_t Library::Kernel(const std::string& name) const {
  cudaKernel_t kernel = nullptr;
  Check(cudaLibraryGetKernel(&kernel, library_.get(), name.c_str()), "finding a kernel");
  cudaFuncAttributes attributes{};
  Check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return kernel;
}

std::span<std::byte> Library::Global(const std::string& name) const {
  void* address = nullptr;
  size_t bytes = 0;
  Check(cudaLibraryGetGlobal(&address, &bytes, library_.get(), name.c_str()), "finding a variable");
  return {static_cast<std::byte*>(address), bytes};
}

}  // namespace warpsweep::gpu

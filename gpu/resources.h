#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

// These types own CUDA resources on the current device. All functions here throw CudaError.
namespace warpsweep::gpu {

template <auto Destroy>
struct Deleter {
  void operator()(auto handle) const { Destroy(handle); }
};

template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Deleter<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Buffer = Owned<std::byte*, cudaFree>;
using PinnedBuffer = Owned<std::byte*, cudaFreeHost>;

Stream MakeStream();
Event MakeEvent(unsigned flags = cudaEventDefault);
Buffer Allocate(size_t bytes);

// Allocates host memory that kernels can reach at the same address.
PinnedBuffer AllocatePinned(size_t bytes);

// Both copies wait for the stream.
void Download(void* host, const void* device, size_t bytes, cudaStream_t stream);
void Upload(void* device, const void* host, size_t bytes, cudaStream_t stream);

// Owns a loaded cubin. Its kernels and variables are valid only while it lives.
class Library {
 public:
  explicit Library(std::string cubin);

  // Loads the kernel's code now, rather than at its first launch.
  cudaKernel_t Kernel(const std::string& name) const;

  // Returns the device memory of a global variable.
  std::span<std::byte> Global(const std::string& name) const;

 private:
  std::string cubin_;
  Owned<cudaLibrary_t, cudaLibraryUnload> library_;
};

}  // namespace warpsweep::gpu

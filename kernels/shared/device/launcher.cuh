#pragma once

#include <cuda/execution.require.h>
#include <cuda/execution.tune.h>

// This declares the environment's queries. Their public headers would add seconds to each compile.
#include <cub/detail/env_dispatch.cuh>
#include <new>

#include "kernels/shared/device/shared.h"

// This is the part of a variants' shared library that the harness calls. The compiler follows the
// family's code with a WARPSWEEP_UNTUNED or a WARPSWEEP_TUNED for each variant, and defines
// WARPSWEEP_UNIT as the name of its entry function.
namespace warpsweep::declared {

// About half of CUB's algorithms can be tuned only where they allocate. This gives them the
// harness's storage, so that no allocation is timed. The names are those of cuda::mr::resource.
struct ReadyStorage {
  Invocation* call;

  void* allocate_sync(size_t bytes, size_t /*alignment*/) const {
    call->wanted_bytes = bytes;
    if (bytes > call->storage_bytes) throw std::bad_alloc();
    return call->storage;
  }
  void* allocate(cuda::stream_ref /*stream*/, size_t bytes, size_t alignment) const {
    return allocate_sync(bytes, alignment);
  }
  void deallocate_sync(void* /*memory*/, size_t /*bytes*/, size_t /*alignment*/) const noexcept {}
  void deallocate(cuda::stream_ref /*stream*/, void* /*memory*/, size_t /*bytes*/,
                  size_t /*alignment*/) const noexcept {}
  bool operator==(const ReadyStorage& other) const { return call == other.call; }
  bool operator!=(const ReadyStorage& other) const { return call != other.call; }
  friend void get_property(const ReadyStorage& /*storage*/,
                           cuda::mr::device_accessible /*property*/) noexcept {}
};

inline auto EnvironmentOf(Invocation* call) {
  const cuda::stream_ref stream(static_cast<cudaStream_t>(call->stream));
  const cuda::std::execution::prop storage{cuda::mr::get_memory_resource, ReadyStorage{call}};
  const cuda::std::execution::env both{stream, storage};
  return both;
}

template <typename Algorithm, typename... Selector>
int Enter(Invocation* call) {
  const cudaError_t error =
      Algorithm::Run(*static_cast<const typename Algorithm::Arguments*>(call->data),
                     EnvironmentOf(call), cuda::execution::tune(Selector{})...);
  // The library has a runtime of its own, whose last error would be blamed on the next variant.
  const cudaError_t last = cudaGetLastError();
  return error != cudaSuccess ? error : last;
}

}  // namespace warpsweep::declared

#define WARPSWEEP_PASTE(a, b) a##b
#define WARPSWEEP_JOIN(a, b) WARPSWEEP_PASTE(a, b)

#define WARPSWEEP_ENTRY(...)                                                               \
  namespace warpsweep::declared {                                                          \
  extern "C" __attribute__((visibility("default"))) int WARPSWEEP_UNIT(Invocation* call) { \
    return Enter<__VA_ARGS__>(call);                                                       \
  }                                                                                        \
  }

#define WARPSWEEP_UNTUNED WARPSWEEP_ENTRY(Algorithm)

// The selector bears the unit's name, so that a compiler's log says which variant is at fault.
#define WARPSWEEP_TUNED(...)                                    \
  namespace warpsweep::declared {                               \
  struct WARPSWEEP_JOIN(WARPSWEEP_UNIT, selector) {             \
    __host__ __device__ constexpr Algorithm::Policy operator()( \
        cuda::compute_capability cc) const {                    \
      Algorithm::Policy policy = Algorithm::Fallback{}(cc);     \
      __VA_ARGS__                                               \
      return policy;                                            \
    }                                                           \
  };                                                            \
  }                                                             \
  WARPSWEEP_ENTRY(Algorithm, WARPSWEEP_JOIN(WARPSWEEP_UNIT, selector))

#pragma once

#include <map>

#include "gpu/guarded_buffer.h"
#include "kernels/harness.h"
#include "kernels/shared/declaration.h"

namespace warpsweep::declared {

// Owns one problem's buffers on the GPU, makes its inputs and checks its outputs. The workloads
// share the outputs. Each has inputs of its own, which are kept while there is room and are
// otherwise made again. Methods throw gpu::CudaError.
class Reference {
 public:
  // `declaration` and the library of `support` must outlive this object.
  Reference(const Declaration& declaration, const Module& support, cudaStream_t stream);

  // Returns the least memory with which the workloads can run, one after another.
  uint64_t BytesNeeded(const std::vector<Workload>& workloads) const;
  uint64_t BytesHeld() const;

  // Makes the outputs large enough. Only such workloads may be passed to the methods below.
  void Prepare(const std::vector<Workload>& workloads);

  // Returns the workload's `Data`, whose inputs stay until another workload is asked for.
  const std::vector<uint64_t>& Data(const Workload& workload);

  void Poison(const Workload& workload);

  // Returns what is wrong with the outputs since Poison, or an empty string.
  std::string Inspect(const Workload& workload);

  // Downloads the outputs as they are after Inspect.
  std::string Outputs(const Workload& workload) const;

 private:
  struct Inputs {
    std::vector<gpu::Buffer> buffers;
    std::vector<uint64_t> data;
    uint64_t bytes = 0;
    uint64_t last_use = 0;
  };

  uint64_t BytesOf(size_t buffer, const Workload& workload) const;
  uint64_t ShiftOf(size_t buffer, const Workload& workload) const;
  uint64_t InputBytes(const Workload& workload) const;
  uint64_t KeptBytes() const;
  Inputs MakeInputs(const Workload& workload);
  void Launch(cudaKernel_t kernel, const Workload& workload, const std::vector<uint64_t>& data,
              uint64_t round = 0);

  const Declaration& declaration_;
  cudaKernel_t fill_;
  cudaKernel_t inspect_;
  cudaStream_t stream_;
  gpu::Buffer findings_;
  std::map<size_t, gpu::GuardedBuffer> outputs_;  // The key is the buffer's number.
  std::map<std::string, Inputs> inputs_;          // The key is the workload's name.
  uint64_t room_ = 0;                             // Inputs may take so many bytes.
  uint64_t uses_ = 0;
};

}  // namespace warpsweep::declared

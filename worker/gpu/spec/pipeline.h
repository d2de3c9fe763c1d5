#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/harness.h"
#include "spec/program.h"
#include "worker/gpu/spec/data.h"

namespace warpsweep {

// A variant's steps on one workload, with its loaded kernels. What does not suit a kernel is thrown
// as bad input, and what fails on the GPU as gpu::CudaError.
class LoadedPipeline {
 public:
  // `names` are the kernels', which `compiled` has before its variables. Checks every launch's
  // arguments against its kernel's signature.
  LoadedPipeline(spec::Program program, const Module& compiled, std::vector<std::string> names,
                 cudaStream_t stream);

  const spec::Program& program() const { return program_; }

  // Its buffers, and the local memory that its kernels take on a full GPU.
  uint64_t memory_bytes() const { return program_.bytes + local_bytes_; }

  // Readies the buffers and the variables for a run.
  void Restore(WorkloadData& data, std::optional<uint8_t> poison = {}) const;

  // Within Timer::Take, it needs that `timer`.
  void Enqueue(std::span<const spec::Phase> phases, const WorkloadData& data,
               gpu::Timer* timer = nullptr) const;

 private:
  void Admit(const spec::Launch& launch, const std::vector<size_t>& parameters) const;
  void Enqueue(const spec::Launch& launch, const WorkloadData& data) const;

  spec::Program program_;
  std::vector<std::string> names_;
  cudaStream_t stream_;
  std::vector<cudaKernel_t> kernels_;
  std::vector<std::span<std::byte>> variables_;
  uint64_t local_bytes_ = 0;
};

}  // namespace warpsweep

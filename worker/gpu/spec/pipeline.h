#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpu/timer.h"
#include "spec/program.h"
#include "worker/gpu/spec/parameters.h"
#include "worker/gpu/spec/user_code.h"

namespace warpsweep {

// Runs a variant's steps on one workload with its loaded code. Methods throw bad input for a launch
// that does not suit its kernel, and gpu::CudaError for a failure on the GPU.
class LoadedPipeline {
 public:
  // `kernel` describes the variant's part of `code`, which must outlive the pipeline. Every
  // launch's arguments are checked against its callee's signature.
  LoadedPipeline(spec::Program program, std::vector<spec::Callee> callees,
                 const link::Kernel& kernel, const UserCode& code, cudaStream_t stream);

  const spec::Program& program() const { return program_; }
  bool calls_host_code() const { return calls_host_code_; }

  // Returns the bytes of the buffers, plus the local memory that the kernels take on a full GPU.
  uint64_t memory_bytes() const { return program_.bytes + local_bytes_; }

  // Readies the buffers, the variables and the arguments for a run.
  void Restore(WorkloadData& data, std::optional<uint8_t> poison = {});

  // Copies the variables of inout buffers back, so that those can be compared.
  void CollectVariables(const WorkloadData& data) const;

  // `phases` must be part of program().phases. A call within Timer::Take must pass that `timer`.
  void Enqueue(std::span<const spec::Phase> phases, const WorkloadData& data,
               gpu::Timer* timer = nullptr);

 private:
  // Exactly one of the two members is set.
  struct Function {
    cudaKernel_t kernel = nullptr;
    UserCode::Launcher* launcher = nullptr;
  };

  void Admit(const spec::Launch& launch) const;
  void LaunchKernel(const spec::Launch& launch, void** arguments) const;
  void RunLauncher(const spec::Launch& launch, void** arguments) const;

  spec::Program program_;
  std::vector<spec::Callee> callees_;
  const UserCode* code_;
  cudaStream_t stream_;
  std::vector<Function> functions_;           // Holds one entry for each callee.
  std::vector<LaunchParameters> parameters_;  // Holds one entry for each launch.
  std::vector<size_t> first_launches_;        // Says where each phase starts in `parameters_`.
  std::vector<std::span<std::byte>> variables_;
  gpu::Event fence_;
  bool calls_host_code_ = false;
  uint64_t local_bytes_ = 0;
};

}  // namespace warpsweep

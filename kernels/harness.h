#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/resources.h"
#include "gpu/timer.h"

namespace google::protobuf {
class Struct;
}

namespace warpsweep {

namespace v1 {
class Problem;
}

using Workload = google::protobuf::Struct;

// A compiled kernel on the GPU. It must not outlive its Harness or its Library. Methods throw
// gpu::CudaError.
class Loaded {
 public:
  virtual ~Loaded() = default;

  // Sets the run-time parameters (Policy::settings) for the launches that follow.
  virtual void Configure(std::span<const uint32_t> settings) = 0;

  // Runs it into poisoned, guarded buffers and says what is wrong with the output, if anything.
  // The first form uses small inputs of its own, some of a size that no tile divides.
  virtual std::string Check() = 0;
  virtual std::string Check(const Workload& workload) = 0;

  // An untimed launch, at the workload's size or a smaller one that still fills the GPU.
  virtual void Warm(const Workload& workload) = 0;

  virtual gpu::Sample Time(const Workload& workload, gpu::Timer& timer) = 0;
};

// The CUDA part of a kernel family: one problem's inputs, outputs and reference on the current GPU.
class Harness {
 public:
  virtual ~Harness() = default;

  // GPU memory that it holds once it is prepared for the workload, and that it holds now.
  virtual uint64_t BytesNeeded(const Workload& workload) const = 0;
  virtual uint64_t BytesHeld() const = 0;

  // Quick if it is prepared for the workload already.
  virtual void Prepare(const Workload& workload) = 0;

  // `symbols` are the lowered names of Family::Symbols.
  virtual std::unique_ptr<Loaded> Load(const gpu::Library& library,
                                       const std::vector<std::string>& symbols) = 0;
};

std::unique_ptr<Harness> MakeHarness(const v1::Problem& problem, cudaStream_t stream);

// The text of FamilyInfo::source.
std::string_view DeviceSource(std::string_view path);

// Of all families' device sources.
std::string DeviceSourcesSha256();

}  // namespace warpsweep

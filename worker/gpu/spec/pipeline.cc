#include "worker/gpu/spec/pipeline.h"

#include <algorithm>
#include <array>

#include "gpu/driver.h"
#include "gpu/identity.h"
#include "spec/limits.h"
#include "worker/gpu/spec/signatures.h"

namespace warpsweep {
namespace {

constexpr uint32_t kPortableCluster = 8;

dim3 ToDim(const spec::Dimensions& sides) { return {sides[0], sides[1], sides[2]}; }

cudaFuncAttributes AttributesOf(cudaKernel_t kernel) {
  cudaFuncAttributes attributes{};
  gpu::Check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes;
}

}  // namespace

LoadedPipeline::LoadedPipeline(spec::Program program, std::vector<spec::Callee> callees,
                               const link::Kernel& kernel, const UserCode& code,
                               cudaStream_t stream)
    : program_(std::move(program)), callees_(std::move(callees)), code_(&code), stream_(stream) {
  const uint64_t threads = static_cast<uint64_t>(gpu::Attribute(cudaDevAttrMultiProcessorCount)) *
                           gpu::Attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  int name = 0;
  for (const spec::Callee& callee : callees_) {
    Function& function = functions_.emplace_back();
    if (callee.launcher) {
      function.launcher = code.FindLauncher(kernel.lowered().at(name++));
      calls_host_code_ = true;
    } else {
      function.kernel = code.Kernel(kernel.lowered().at(name++));
      local_bytes_ = std::max(local_bytes_, threads * AttributesOf(function.kernel).localSizeBytes);
    }
  }
  // The fence is recorded within each sample, and noting the time would add microseconds to it.
  if (calls_host_code_) fence_ = gpu::MakeEvent(cudaEventDisableTiming);
  for (const uint32_t index : program_.symbols) {
    const spec::Buffer& buffer = program_.buffers[index];
    const size_t room = variables_.emplace_back(code.Variable(kernel.lowered().at(name++))).size();
    if (buffer.bytes > room) {
      throw BadInput("buffer {} has {} bytes, and its symbol room for only {}", buffer.name,
                     buffer.bytes, room);
    }
  }
  std::vector<spec::Binding> bindings = BindLaunches(program_, callees_, kernel);
  for (const spec::Phase& phase : program_.phases) {
    first_launches_.push_back(parameters_.size());
    for (const spec::Step& step : phase.steps) {
      const auto* launch = std::get_if<spec::Launch>(&step);
      if (launch == nullptr) continue;
      parameters_.emplace_back(std::move(bindings[parameters_.size()]), launch->where);
      if (!callees_[launch->callee].launcher) Admit(*launch);
    }
  }
}

void LoadedPipeline::Admit(const spec::Launch& launch) const {
  const std::string& name = callees_[launch.callee].name;
  cudaKernel_t kernel = functions_[launch.callee].kernel;
  const cudaFuncAttributes attributes = AttributesOf(kernel);
  if (const uint64_t threads = uint64_t{launch.block[0]} * launch.block[1] * launch.block[2];
      std::cmp_greater(threads, attributes.maxThreadsPerBlock)) {
    throw spec::BadAt(
        launch.where,
        "a block of {} has {} threads, but its {} registers and its launch bounds allow {}", name,
        threads, attributes.numRegs, attributes.maxThreadsPerBlock);
  }
  const size_t most = gpu::Attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (launch.shared_bytes + attributes.sharedSizeBytes > most) {
    throw spec::BadAt(launch.where, "{} needs {} bytes of shared memory, and this GPU has {}", name,
                      launch.shared_bytes + attributes.sharedSizeBytes, most);
  }
  // Other variants may share the kernel, so its limits are only ever raised.
  if (std::cmp_greater(launch.shared_bytes, attributes.maxDynamicSharedSizeBytes)) {
    gpu::Check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(launch.shared_bytes)),
               "allowing its shared memory");
  }
  if (const auto& sides = launch.cluster;
      sides && uint64_t{(*sides)[0]} * (*sides)[1] * (*sides)[2] > kPortableCluster) {
    gpu::Check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
               "allowing its clusters");
  }
}

void LoadedPipeline::Restore(WorkloadData& data, std::optional<uint8_t> poison) {
  data.Restore(program_, poison);
  code_->RestoreVariables();
  for (LaunchParameters& parameters : parameters_) parameters.Write(data, stream_);
  for (size_t i = 0; i < variables_.size(); ++i) {
    const uint32_t buffer = program_.symbols[i];
    gpu::Check(cudaMemcpyAsync(variables_[i].data(), data.address(buffer),
                               program_.buffers[buffer].bytes, cudaMemcpyDeviceToDevice, stream_),
               "running");
  }
}

void LoadedPipeline::CollectVariables(const WorkloadData& data) const {
  for (size_t i = 0; i < variables_.size(); ++i) {
    const uint32_t buffer = program_.symbols[i];
    if (program_.buffers[buffer].role != v1::BUFFER_ROLE_INOUT) continue;
    gpu::Check(cudaMemcpyAsync(data.address(buffer), variables_[i].data(),
                               program_.buffers[buffer].bytes, cudaMemcpyDeviceToDevice, stream_),
               "running");
  }
}

void LoadedPipeline::RunLauncher(const spec::Launch& launch, void** arguments) const {
  gpu::HoldOtherStreams(stream_, fence_.get());
  CallLauncher(functions_[launch.callee].launcher, callees_[launch.callee].name, arguments);
  gpu::JoinOtherStreams(stream_, fence_.get());
}

void LoadedPipeline::LaunchKernel(const spec::Launch& launch, void** arguments) const {
  const std::string& name = callees_[launch.callee].name;
  std::array<cudaLaunchAttribute, 3> attributes{};
  cudaLaunchConfig_t config{
      ToDim(launch.grid), ToDim(launch.block), launch.shared_bytes, stream_, attributes.data(), 0};
  if (const auto& sides = launch.cluster) {
    cudaLaunchAttribute& cluster = attributes.at(config.numAttrs++);
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {(*sides)[0], (*sides)[1], (*sides)[2]};
  }
  if (launch.cooperative) {
    cudaLaunchAttribute& cooperative = attributes.at(config.numAttrs++);
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = 1;
  }
  if (launch.carveout) {
    cudaLaunchAttribute& carveout = attributes.at(config.numAttrs++);
    carveout.id = cudaLaunchAttributePreferredSharedMemoryCarveout;
    carveout.val.sharedMemCarveout = *launch.carveout;
  }
  const cudaError_t code =
      cudaLaunchKernelExC(&config, functions_[launch.callee].kernel, arguments);
  if (code == cudaSuccess) return;
  if (code == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw spec::BadAt(launch.where, "the local memory of {} does not fit in the GPU", name);
  }
  throw gpu::CudaError(code, fmt::format("launching {} ({})", name, launch.where));
}

void LoadedPipeline::Enqueue(std::span<const spec::Phase> phases, const WorkloadData& data,
                             gpu::Timer* timer) {
  size_t enqueued = 0;
  for (const spec::Phase& phase : phases) {
    size_t next = first_launches_[&phase - program_.phases.data()];
    for (const spec::Step& step : phase.steps) {
      if (timer != nullptr && enqueued++ == gpu::Timer::kMostHeld) timer->OpenGate();
      if (const auto* memset = std::get_if<spec::Memset>(&step)) {
        gpu::Check(cudaMemsetAsync(data.address(memset->buffer), memset->value,
                                   program_.buffers[memset->buffer].bytes, stream_),
                   "running");
      } else if (const auto& launch = std::get<spec::Launch>(step);
                 callees_[launch.callee].launcher) {
        RunLauncher(launch, parameters_[next++].pointers());
      } else {
        LaunchKernel(launch, parameters_[next++].pointers());
      }
    }
  }
}

}  // namespace warpsweep

#include "worker/gpu/spec/pipeline.h"

#include <algorithm>
#include <array>

#include "gpu/identity.h"
#include "spec/limits.h"

namespace warpsweep {
namespace {

constexpr uint32_t kPortableCluster = 8;

dim3 ToDim(const spec::Dimensions& sides) { return {sides[0], sides[1], sides[2]}; }

// In bytes.
std::vector<size_t> ParameterSizes(cudaKernel_t kernel) {
  std::vector<size_t> sizes;
  size_t offset = 0;
  for (size_t size = 0; cudaFuncGetParamInfo(kernel, sizes.size(), &offset, &size) == cudaSuccess;)
    sizes.push_back(size);
  cudaGetLastError();  // Only an error tells that the list has ended.
  return sizes;
}

cudaFuncAttributes AttributesOf(cudaKernel_t kernel) {
  cudaFuncAttributes attributes{};
  gpu::Check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes;
}

}  // namespace

LoadedPipeline::LoadedPipeline(spec::Program program, const Module& compiled,
                               std::vector<std::string> names, cudaStream_t stream)
    : program_(std::move(program)), names_(std::move(names)), stream_(stream) {
  const uint64_t threads = static_cast<uint64_t>(gpu::Attribute(cudaDevAttrMultiProcessorCount)) *
                           gpu::Attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  std::vector<std::vector<size_t>> parameters;
  for (size_t k = 0; k < names_.size(); ++k) {
    cudaKernel_t kernel = kernels_.emplace_back(compiled.Kernel(k));
    parameters.push_back(ParameterSizes(kernel));
    local_bytes_ = std::max(local_bytes_, threads * AttributesOf(kernel).localSizeBytes);
  }
  for (const uint32_t index : program_.symbols) {
    const spec::Buffer& buffer = program_.buffers[index];
    const size_t room =
        variables_.emplace_back(compiled.Global(names_.size() + variables_.size())).size();
    if (buffer.bytes > room) {
      throw BadInput("buffer {} has {} bytes, and its symbol room for only {}", buffer.name,
                     buffer.bytes, room);
    }
  }
  for (const spec::Phase& phase : program_.phases) {
    for (const spec::Step& step : phase.steps) {
      if (const auto* launch = std::get_if<spec::Launch>(&step))
        Admit(*launch, parameters[launch->kernel]);
    }
  }
}

void LoadedPipeline::Admit(const spec::Launch& launch,
                           const std::vector<size_t>& parameters) const {
  const std::string& name = names_[launch.kernel];
  if (launch.arguments.size() != parameters.size()) {
    throw spec::BadAt(launch.where, "{} takes {} arguments, but gets {}; make `args` match it",
                      name, parameters.size(), launch.arguments.size());
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const spec::Argument& argument = launch.arguments[i];
    const size_t bytes = argument.buffer ? sizeof(void*) : argument.bytes.size();
    if (bytes == parameters[i]) continue;
    throw spec::BadAt(
        launch.where,
        "argument {} of {} has {} bytes, but gets {} of {}; give it the kernel's type", i + 1, name,
        parameters[i], argument.buffer ? "an address" : "a scalar", bytes);
  }

  cudaKernel_t kernel = kernels_[launch.kernel];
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

void LoadedPipeline::Restore(WorkloadData& data, std::optional<uint8_t> poison) const {
  data.Restore(program_, poison);
  for (size_t i = 0; i < variables_.size(); ++i) {
    const uint32_t buffer = program_.symbols[i];
    gpu::Check(cudaMemcpyAsync(variables_[i].data(), data.address(buffer),
                               program_.buffers[buffer].bytes, cudaMemcpyDeviceToDevice, stream_),
               "running");
  }
}

void LoadedPipeline::Enqueue(const spec::Launch& launch, const WorkloadData& data) const {
  std::array<std::byte*, spec::kMaxItems> addresses;  // NOLINT(*-member-init): this is timed.
  std::array<void*, spec::kMaxItems> pointers;        // NOLINT(*-member-init)
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const spec::Argument& argument = launch.arguments[i];
    if (argument.buffer) addresses.at(i) = data.address(*argument.buffer);
    pointers.at(i) = argument.buffer ? static_cast<void*>(&addresses[i])
                                     : const_cast<char*>(argument.bytes.data());
  }
  std::array<cudaLaunchAttribute, 2> attributes{};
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
  const cudaError_t code = cudaLaunchKernelExC(&config, kernels_[launch.kernel], pointers.data());
  if (code == cudaSuccess) return;
  if (code == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw spec::BadAt(launch.where, "the local memory of {} does not fit in the GPU",
                      names_[launch.kernel]);
  }
  throw gpu::CudaError(code, fmt::format("launching {} ({})", names_[launch.kernel], launch.where));
}

void LoadedPipeline::Enqueue(std::span<const spec::Phase> phases, const WorkloadData& data,
                             gpu::Timer* timer) const {
  size_t enqueued = 0;
  for (const spec::Phase& phase : phases) {
    for (const spec::Step& step : phase.steps) {
      if (timer != nullptr && enqueued++ == gpu::Timer::kMostHeld) timer->OpenGate();
      if (const auto* memset = std::get_if<spec::Memset>(&step)) {
        gpu::Check(cudaMemsetAsync(data.address(memset->buffer), memset->value,
                                   program_.buffers[memset->buffer].bytes, stream_),
                   "running");
      } else {
        Enqueue(std::get<spec::Launch>(step), data);
      }
    }
  }
}

}  // namespace warpsweep

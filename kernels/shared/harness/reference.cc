#include "kernels/shared/harness/reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "kernels/shared/code.h"
#include "kernels/shared/device/shared.h"

namespace warpsweep::declared {
namespace {

constexpr unsigned kReferenceThreads = 256;
constexpr uint64_t kMostReferenceBlocks = 2048;
constexpr uint64_t kMostShiftBytes = kMaxItemBytes;
constexpr size_t kMostKeptWorkloads = 256;

}  // namespace

Reference::Reference(const Declaration& declaration, const Module& support, cudaStream_t stream)
    : declaration_(declaration),
      fill_(support.Kernel(0)),
      inspect_(support.Kernel(1)),
      stream_(stream),
      findings_(gpu::Allocate(sizeof(Findings))) {
  for (size_t b = 0; b < declaration.buffers.size(); ++b) {
    if (declaration.buffers[b].output()) outputs_[b].Reserve(0);
  }
}

uint64_t Reference::BytesOf(size_t buffer, const Workload& workload) const {
  const Buffer& declared = declaration_.buffers[buffer];
  return declared.Items(workload) * ItemBytes(declaration_, declared);
}

uint64_t Reference::ShiftOf(size_t buffer, const Workload& workload) const {
  if (!workload.fields().contains(kMisaligned)) return 0;
  return ItemBytes(declaration_, declaration_.buffers[buffer]);
}

uint64_t Reference::InputBytes(const Workload& workload) const {
  uint64_t bytes = 0;
  for (size_t b = 0; b < declaration_.buffers.size(); ++b) {
    if (!outputs_.contains(b)) bytes += BytesOf(b, workload);
  }
  return bytes;
}

uint64_t Reference::KeptBytes() const {
  uint64_t bytes = 0;
  for (const auto& [name, inputs] : inputs_) bytes += inputs.bytes;
  return bytes;
}

uint64_t Reference::BytesNeeded(const std::vector<Workload>& workloads) const {
  uint64_t bytes = 0;
  for (const Workload& workload : workloads) {
    const uint64_t inputs = InputBytes(workload);
    bytes =
        std::max(bytes, inputs + (declaration_.storage ? declaration_.storage(workload) : inputs));
  }
  for (const auto& [b, output] : outputs_) {
    uint64_t most = output.capacity();
    for (const Workload& workload : workloads) most = std::max(most, BytesOf(b, workload));
    bytes += most;
  }
  return bytes;
}

uint64_t Reference::BytesHeld() const {
  uint64_t bytes = KeptBytes();
  for (const auto& [b, output] : outputs_) bytes += output.capacity();
  return bytes;
}

void Reference::Prepare(const std::vector<Workload>& workloads) {
  for (auto& [b, output] : outputs_) {
    uint64_t most = 0;
    for (const Workload& workload : workloads) most = std::max(most, BytesOf(b, workload));
    if (most + kMostShiftBytes <= output.capacity()) continue;
    inputs_.clear();  // They hold the addresses of the outputs.
    output.Reserve(most + kMostShiftBytes);
  }
  size_t free = 0;
  size_t total = 0;
  gpu::Check(cudaMemGetInfo(&free, &total), "measuring free memory");
  room_ = (KeptBytes() + free) / 2;
}

void Reference::Launch(cudaKernel_t kernel, const Workload& workload,
                       const std::vector<uint64_t>& data, uint64_t round) {
  const auto blocks = static_cast<unsigned>(
      std::min(Elements(workload) / kReferenceThreads + 1, kMostReferenceBlocks));
  const cudaLaunchConfig_t config{dim3(blocks), dim3(kReferenceThreads), 0, stream_, nullptr, 0};
  void* findings = findings_.get();
  std::array<void*, 3> arguments{const_cast<uint64_t*>(data.data()), static_cast<void*>(&findings),
                                 &round};
  gpu::Check(cudaLaunchKernelExC(&config, kernel, arguments.data()), "launching the reference");
}

Reference::Inputs Reference::MakeInputs(const Workload& workload) {
  Inputs inputs{.bytes = InputBytes(workload)};
  while (!inputs_.empty() &&
         (KeptBytes() + inputs.bytes > room_ || inputs_.size() >= kMostKeptWorkloads)) {
    inputs_.erase(
        std::ranges::min_element(inputs_, {}, [](auto& kept) { return kept.second.last_use; }));
  }
  std::vector<void*> addresses;
  for (size_t b = 0; b < declaration_.buffers.size(); ++b) {
    if (const auto output = outputs_.find(b); output != outputs_.end()) {
      output->second.Shift(ShiftOf(b, workload));
      addresses.push_back(output->second.data());
    } else {
      inputs.buffers.push_back(gpu::Allocate(BytesOf(b, workload) + kMostShiftBytes));
      addresses.push_back(inputs.buffers.back().get() + ShiftOf(b, workload));
    }
  }
  inputs.data = DataOf(declaration_, workload, addresses);
  Launch(fill_, workload, inputs.data);
  return inputs;
}

const std::vector<uint64_t>& Reference::Data(const Workload& workload) {
  Workload cold = workload;
  cold.mutable_fields()->erase(kWarm);
  const std::string name = WorkloadName(cold);
  auto inputs = inputs_.find(name);
  if (inputs == inputs_.end()) inputs = inputs_.emplace(name, MakeInputs(workload)).first;
  inputs->second.last_use = ++uses_;
  return inputs->second.data;
}

void Reference::Poison(const Workload& workload) {
  for (auto& [b, output] : outputs_) {
    output.Shift(ShiftOf(b, workload));
    output.Poison(BytesOf(b, workload), kPoison, stream_);
  }
}

std::string Reference::Outputs(const Workload& workload) const {
  std::string all;
  for (const auto& [b, output] : outputs_) {
    std::string bytes(BytesOf(b, workload), '\0');
    gpu::Download(bytes.data(), output.data(), bytes.size(), stream_);
    all += bytes;
  }
  return all;
}

std::string Reference::Inspect(const Workload& workload) {
  Findings found{};
  gpu::Check(cudaMemsetAsync(findings_.get(), 0, sizeof found, stream_), "running");
  for (size_t round = 0; round <= declaration_.rounds.size(); ++round)
    Launch(inspect_, workload, Data(workload), round);
  gpu::Download(&found, findings_.get(), sizeof found, stream_);
  if (const uint64_t place = ~found.wrong; found.wrong != 0) {
    const Buffer& buffer = declaration_.buffers.at(place >> Findings::kIndexBits);
    return fmt::format("{}{}[{}] is wrong", buffer.output() ? "" : "the output for ", buffer.name,
                       place % (uint64_t{1} << Findings::kIndexBits));
  }
  if (found.balance != 0) return "the output does not account for every input exactly once";
  for (const auto& [b, output] : outputs_) {
    if (!output.GuardsIntact(stream_)) return "it wrote outside " + declaration_.buffers[b].name;
  }
  return "";
}

}  // namespace warpsweep::declared

// Stands in for warpsweep-worker. It compiles with the real one, replays on the CPU, and tunes on a
// FakeDevice.

#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstring>

#include "core/text.h"
#include "os/data_file.h"
#include "os/signals.h"
#include "spec/data/encoding.h"
#include "spec/data/relocation.h"
#include "spec/data/tolerance.h"
#include "tests/capture/fake/emulation.h"
#include "tests/support/fake_device.h"
#include "warpsweep/v1/capture.pb.h"
#include "worker/gpu/spec/build.h"
#include "worker/gpu/spec/files.h"
#include "worker/gpu/spec/signatures.h"
#include "worker/lease_loop.h"

namespace warpsweep::fake {
namespace {

using Bytes = std::vector<std::byte>;

// A kernel that reads a wrong address fails, as on a GPU.
void EmulateSafely(const std::string& kernel, const spec::Launch& launch, void** arguments) {
  static sigjmp_buf start;
  (void)std::signal(SIGSEGV, [](int) { siglongjmp(start, 1); });
  if (sigsetjmp(start, 1) != 0) throw Failed("it crashed");
  Emulate(kernel.c_str(), launch.grid, launch.block, arguments);
}

// Holds one workload's buffers, and runs a spec's single launch on them.
class Replay {
 public:
  Replay(spec::Program program, std::filesystem::path blobs)
      : program_(std::move(program)), blobs_(std::move(blobs)) {
    std::vector<uint64_t> places;
    for (const spec::Buffer& buffer : program_.buffers)
      places.push_back(reinterpret_cast<uint64_t>(memory_.emplace_back(buffer.bytes).data()));
    relocation_ = spec::Relocation(program_.buffers, places);
  }

  void Run(const std::vector<spec::Callee>& callees, const link::Kernel& kernel) {
    for (size_t b = 0; b < memory_.size(); ++b) {
      std::ranges::fill(memory_[b], std::byte{0xff});
      if (const auto& fill = program_.buffers[b].fill)
        std::ranges::copy(Read(*fill, b), memory_[b].begin());
    }
    std::vector<spec::BoundParameter> parameters =
        BindLaunches(program_, callees, kernel).at(0).parameters;
    std::vector<void*> arguments;
    for (spec::BoundParameter& parameter : parameters) {
      for (const spec::Patch& patch : parameter.patches) {
        const auto address =
            reinterpret_cast<uint64_t>(memory_[patch.buffer].data()) + patch.offset;
        std::memcpy(&parameter.bytes[patch.at], &address, sizeof address);
      }
      arguments.push_back(parameter.bytes.data());
    }
    const auto variable = [&](int s) {
      return static_cast<std::byte*>(EmulatedSymbol(kernel.lowered(s).c_str()));
    };
    for (int s = 1; const uint32_t b : program_.symbols)
      std::ranges::copy(memory_[b], variable(s++));
    const auto& launch = std::get<spec::Launch>(program_.phases.at(0).steps.at(0));
    EmulateSafely(kernel.lowered(0), launch, arguments.data());
    for (int s = 1; const uint32_t b : program_.symbols)
      std::copy_n(variable(s++), memory_[b].size(), memory_[b].begin());
  }

  // What a comparison does not expect from a file, it expects from `first`.
  void Compare(const std::vector<Bytes>& first, v1::ReplayResponse& response) const {
    for (const spec::Comparison& comparison : program_.comparisons) {
      const uint32_t b = comparison.buffer;
      const spec::Buffer& buffer = program_.buffers[b];
      const Bytes expected = comparison.expected ? Read(*comparison.expected, b) : first[b];
      if (buffer.type != v1::ELEMENT_TYPE_F32) {
        if (expected != memory_[b]) response.set_failure(buffer.name + " is wrong");
        continue;
      }
      // This stands in for the planted faults, since the tests' values are about 1.
      if (comparison.absolute > 1) response.add_warnings("zeros would pass");
      for (size_t i = 0; i < buffer.count; ++i) {
        const double right = reinterpret_cast<const float*>(expected.data())[i];
        const double error = std::abs(reinterpret_cast<const float*>(memory_[b].data())[i] - right);
        response.set_max_error(std::max(response.max_error(), error));
        if (!(error <= comparison.absolute + comparison.relative * std::abs(right)))
          response.set_failure(buffer.name + " is wrong");
      }
    }
  }

  const std::vector<Bytes>& memory() const { return memory_; }

 private:
  Bytes Read(const spec::Fill& fill, size_t b) const {
    Bytes bytes(program_.buffers[b].bytes);
    DataReader(blobs_ / fill.file.sha256(), fill.file.size(), fill.file.unpacked_size() != 0)
        .Read(bytes);
    if (program_.buffers[b].holds_addresses) relocation_.Apply(bytes);
    return bytes;
  }

  const spec::Program program_;
  const std::filesystem::path blobs_;
  std::vector<Bytes> memory_;
  spec::Relocation relocation_;
};

void Answer(CompilePool& pool, const v1::ReplayRequest& request, v1::ReplayResponse& response) {
  const Spec spec = ReadOwnSpec(pool.blobs(), request.problem()).OnCard(132);
  const Program base = SpecBuilder(pool, spec, 90, pool.blobs())
                           .Build({{spec.base()}, spec.Workloads(), v1::BUILDER_NVCC})
                           .at(0);
  if (base.failure) throw BadInput("{}", base.failure->reason());
  link::Launchable launchable;
  launchable.ParseFromString(base.handle);
  for (const Workload& workload : spec.Workloads()) {
    Replay replay(spec.Flatten(spec.base(), workload), pool.blobs());
    std::vector<Bytes> first;
    for (uint32_t run = 0; run < request.runs(); ++run) {
      replay.Run(spec.Compile(spec.base()).callees, launchable.kernel());
      if (run == 0) first = replay.memory();
      replay.Compare(first, response);
    }
  }
}

void ServeReplays(const std::string& blobs) {
  Link parent = Link::ToParent();
  CompilePool pool({.program = WARPSWEEP_REAL_WORKER, .cache = CacheFolder(), .blobs = blobs});
  for (v1::ReplayRequest request;
       parent.Receive(request) == Link::Outcome::kReceived && request.has_problem();) {
    v1::ReplayResponse response;
    try {
      Answer(pool, request, response);
    } catch (const Error& error) {
      response.set_failure(error.what());
    }
    parent.Send(response);
  }
}

// Eight lanes for a row double the speed, and nothing else matters.
void Tune(const std::string& server, const std::string& blobs) {
  CatchStopSignals();
  const Link parent = Link::ToParent();
  FakeDevice device;
  device.blobs = blobs;
  device.speedup = [](const v1::Variant& variant, uint64_t) {
    const auto& values = variant.params().fields();
    return values.contains("ROW_LANES") && values.at("ROW_LANES").number_value() == 8 ? 2 : 1;
  };
  LeaseLoop loop(server, device);
  RunUntilStopped({&loop});
}

}  // namespace
}  // namespace warpsweep::fake

int main(int argc, char** argv) {
  std::map<std::string, std::string> flags;
  for (const std::string_view word : std::span(argv, argc))
    flags[std::string(word.substr(0, word.find('=')))] = word.substr(word.find('=') + 1);
  if (flags.contains("replays")) {
    warpsweep::fake::ServeReplays(flags["--blobs"]);
  } else if (flags.contains("--embedded")) {
    warpsweep::fake::Tune(flags["--server"], flags["--blobs"]);
  } else {
    return execv(WARPSWEEP_REAL_WORKER, argv);
  }
}

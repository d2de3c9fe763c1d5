#include "worker/gpu/runner.h"

#include <map>

#include "core/error.h"
#include "core/result.h"
#include "core/text.h"
#include "gpu/bandwidth.h"
#include "gpu/check.h"
#include "gpu/identity.h"
#include "kernels/harness.h"
#include "os/clock.h"
#include "os/paths.h"
#include "os/process.h"
#include "worker/gpu/link.pb.h"
#include "worker/gpu/spec/harness.h"

namespace warpsweep {
namespace {

// Left free for kernels' code and local memory.
constexpr uint64_t kSpareBytes = uint64_t{512} << 20;
constexpr size_t kMaxModules = 256;
constexpr size_t kMaxEntries = 64;  // Of one module.
constexpr double kProgressSeconds = 0.1;

class Runner {
 public:
  // Without a parent, it runs under a profiler.
  Runner(int device, Link* parent) : parent_(parent) {
    gpu::Check(cudaSetDevice(device), "opening the GPU");
    stream_ = gpu::MakeStream();
    timer_ = std::make_unique<gpu::Timer>(stream_.get(), parent == nullptr);
  }

  link::RunReply Calibrate() {
    Unload();
    const gpu::Bandwidth bandwidth = gpu::MeasureBandwidth(*timer_, stream_.get());
    link::RunReply reply;
    reply.mutable_calibration()->set_copy_gb_per_second(bandwidth.copy / 1e9);
    reply.mutable_calibration()->set_triad_gb_per_second(bandwidth.triad / 1e9);
    return reply;
  }

  link::RunReply Prepare(const link::Prepare& prepare) {
    const v1::Problem& problem = prepare.problem();
    if (const std::string name = ProblemName(problem) + problem.spec_sha256(); name != problem_) {
      Unload();
      support_ = Open(prepare.support());
      const Module support(*support_, ToVector(prepare.support().lowered()));
      harness_ = IsOwnKernel(problem) ? MakeOwnHarness(problem, prepare.blobs(), support,
                                                       stream_.get(), [this] { Progress(); })
                                      : MakeHarness(problem, support, stream_.get());
      problem_ = name;
    }
    size_t free = 0;
    size_t total = 0;
    gpu::Check(cudaMemGetInfo(&free, &total), "measuring free memory");
    const uint64_t room = harness_->BytesHeld() + free - std::min<uint64_t>(free, kSpareBytes);
    link::RunReply reply;
    const std::vector<Workload> workloads = ToVector(prepare.workloads());
    for (const Workload& workload : workloads) {
      std::vector<Workload> up_to = workloads;
      std::erase_if(up_to,
                    [&](const Workload& other) { return Elements(other) > Elements(workload); });
      if (harness_->BytesNeeded(up_to) <= room) continue;
      *reply.mutable_unfit()->add_workloads() = workload;
      reply.mutable_unfit()->set_reason(
          fmt::format("it does not fit in the {:.1f} GiB of GPU memory that are free",
                      static_cast<double>(room) / 0x1p30));
    }
    if (!reply.has_unfit()) harness_->Prepare(workloads);
    return reply;
  }

  link::RunReply Do(const link::Launchable& launchable, const link::Step& step) {
    link::RunReply reply;
    try {
      Entry& entry = Load(launchable);
      Loaded& loaded = *entry.loaded;
      loaded.Configure(
          {launchable.settings().data(), static_cast<size_t>(launchable.settings_size())});
      std::string wrong;
      if (step.samples() == 0 && step.has_workload()) {
        wrong = loaded.Check(step.workload());
      } else if (step.samples() == 0 || !entry.checked) {
        wrong = loaded.Check();
        entry.checked = true;
      }
      if (wrong.empty() && step.samples() > 0) {
        // Flushing L2 leaves the instruction caches alone. Without this, a short kernel's time
        // would depend on what ran before it.
        loaded.Warm(step.workload());
        for (uint32_t i = 0; i < step.samples(); ++i)
          loaded.Time(step.workload(), *timer_, *reply.mutable_samples());
        wrong = loaded.Damage(step.workload());
      }
      if (wrong.empty()) return reply;
      *reply.mutable_failure() = MakeFailure(v1::VARIANT_STATUS_WRONG_OUTPUT, wrong);
      reply.set_unharmed(harness_->Unharmed());
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kBadInput) throw;
      *reply.mutable_failure() = MakeFailure(v1::VARIANT_STATUS_LAUNCH_FAILED, error.what());
      reply.set_unharmed(true);
    } catch (const gpu::CudaError& error) {
      if (error.code() == cudaErrorMemoryAllocation) throw;
      // An error that sticks has come from the running kernel, and has spoilt the context.
      const bool crashed = cudaDeviceSynchronize() != cudaSuccess;
      cudaGetLastError();
      *reply.mutable_failure() = MakeFailure(
          crashed ? v1::VARIANT_STATUS_CRASHED : v1::VARIANT_STATUS_LAUNCH_FAILED, error.what());
      reply.set_unharmed(!crashed);
    }
    return reply;
  }

 private:
  struct Entry {
    std::unique_ptr<Loaded> loaded;
    bool checked = false;  // All its kernels have run since they were loaded.
  };

  struct Cubin {
    std::unique_ptr<gpu::Library> library;
    std::map<std::string, Entry> entries;
    uint64_t last_use = 0;
  };

  static std::unique_ptr<gpu::Library> Open(const link::Kernel& kernel) {
    std::optional<std::string> cubin = ReadBytes(kernel.cubin_path());
    if (!cubin) throw Failed("{} has left the compile cache", kernel.cubin_path());
    return std::make_unique<gpu::Library>(std::move(*cubin));
  }

  void Unload() {
    problem_.clear();
    modules_.clear();
    harness_.reset();
  }

  // So that a time limit is for one run, however many a step has.
  void Progress() {
    if (parent_ == nullptr || SteadySeconds() - reported_ < kProgressSeconds) return;
    reported_ = SteadySeconds();
    link::RunReply reply;
    reply.set_working(true);
    parent_->Send(reply);
  }

  Entry& Load(const link::Launchable& launchable) {
    const link::Kernel& kernel = launchable.kernel();
    if (modules_.size() >= kMaxModules && !modules_.contains(kernel.cubin_path())) {
      modules_.erase(
          std::ranges::min_element(modules_, {}, [](auto& m) { return m.second.last_use; }));
    }
    Cubin& module = modules_[kernel.cubin_path()];
    module.last_use = ++uses_;
    if (!module.library) module.library = Open(kernel);
    const std::vector<std::string> symbols = ToVector(kernel.lowered());
    const std::string key = Join(symbols) + launchable.variant().name();
    if (module.entries.size() >= kMaxEntries && !module.entries.contains(key))
      module.entries.clear();
    Entry& entry = module.entries[key];
    if (!entry.loaded)
      entry.loaded = harness_->Load({*module.library, symbols}, launchable.variant());
    return entry;
  }

  Link* parent_;
  double reported_ = 0;
  gpu::Stream stream_;
  std::unique_ptr<gpu::Timer> timer_;
  std::string problem_;
  std::unique_ptr<gpu::Library> support_;
  std::unique_ptr<Harness> harness_;
  std::map<std::string, Cubin> modules_;  // By path.
  uint64_t uses_ = 0;
};

link::RunReply ListGpus() {
  link::RunReply reply;
  for (const gpu::Identity& identity : gpu::ListGpus()) {
    v1::Gpu& gpu = *reply.add_gpus();
    gpu.set_model(identity.model);
    gpu.set_arch(fmt::format("sm_{}", identity.arch));
    gpu.set_uuid(identity.uuid);
    gpu.set_pci_bus_id(identity.pci_bus_id);
    gpu.set_memory_bytes(identity.memory_bytes);
  }
  reply.set_driver_cuda_version(gpu::DriverCudaVersion());
  return reply;
}

}  // namespace

void RunProfiled(int device, const std::string& request_file) {
  link::RunRequest request;
  if (!request.ParseFromString(ReadBytes(request_file).value_or("")) || request.steps_size() != 1)
    throw Failed("{} holds no step to profile", request_file);
  Runner runner(device, nullptr);
  if (runner.Prepare(request.prepare()).has_unfit())
    throw Failed("the GPU has run short of memory");
  const link::RunReply reply = runner.Do(request.launchables(0), request.steps(0));
  if (reply.has_failure()) throw Failed("{}", reply.failure().reason());
}

void ServeRuns(int device) {
  Link parent = Link::ToParent();
  try {
    if (device < 0) {
      parent.Send(ListGpus());
      return;
    }
    Runner runner(device, &parent);
    for (link::RunRequest request; parent.Receive(request) == Link::Outcome::kReceived;) {
      if (request.calibrate()) parent.Send(runner.Calibrate());
      if (request.has_prepare()) parent.Send(runner.Prepare(request.prepare()));
      for (const link::Step& step : request.steps()) {
        const link::RunReply reply =
            runner.Do(request.launchables(static_cast<int>(step.launchable())), step);
        parent.Send(reply);
        if (reply.has_failure()) break;
      }
    }
  } catch (const std::exception& error) {
    link::RunReply reply;
    reply.set_error(error.what());
    parent.Send(reply);
  }
}

}  // namespace warpsweep

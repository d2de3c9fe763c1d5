#include "worker/gpu/run/runner.h"

#include <map>
#include <set>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "gpu/bandwidth.h"
#include "gpu/check.h"
#include "gpu/identity.h"
#include "gpu/spin.h"
#include "kernels/harness.h"
#include "os/clock.h"
#include "os/paths.h"
#include "os/process.h"
#include "worker/gpu/link.pb.h"
#include "worker/gpu/run/host_code.h"
#include "worker/gpu/spec/harness.h"
#include "worker/gpu/spec/user_code.h"

namespace warpsweep {
namespace {

// Left free for kernels' code and local memory.
constexpr uint64_t kSpareBytes = uint64_t{512} << 20;
constexpr size_t kMaxModules = 256;
constexpr size_t kMaxEntries = 64;  // Of one module.
constexpr double kProgressSeconds = 0.1;

// A library is never unloaded, and its launcher may keep memory. Past these, a runner is worn out.
constexpr size_t kMaxLibraries = 192;
constexpr uint64_t kMostKeptHostBytes = uint64_t{2} << 30;

uint64_t FreeGpuBytes() {
  size_t free = 0;
  size_t total = 0;
  gpu::Check(cudaMemGetInfo(&free, &total), "measuring free memory");
  return free;
}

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

  link::RunReply Spin(double seconds) {
    const gpu::Spin spin = gpu::TakeSpin(seconds, stream_.get());
    link::RunReply reply;
    reply.set_lost_share(spin.lost_share);
    reply.set_under_mps(spin.under_mps);
    return reply;
  }

  link::RunReply Prepare(const link::Prepare& prepare) {
    const v1::Problem& problem = prepare.problem();
    if (const std::string name = ProblemName(problem) + problem.spec_sha256(); name != problem_) {
      Unload();
      if (IsOwnKernel(problem)) {
        // Many launchers use the default stream, and waiting across streams adds microseconds.
        cudaStream_t stream = prepare.host_code() ? cudaStreamLegacy : stream_.get();
        if (prepare.host_code()) timer_ = std::make_unique<gpu::Timer>(stream, parent_ == nullptr);
        own_ = MakeSpecHarness(prepare, stream, [this] { Progress(); });
      } else {
        support_ = Open(prepare.support());
        family_ =
            MakeHarness(problem, {*support_, ToVector(prepare.support().lowered())}, stream_.get());
      }
      problem_ = name;
    }
    if (own_) own_->AddReferences(prepare);
    if (own_) own_->Reseed(prepare.fresh(), prepare.salt());
    const uint64_t free = FreeGpuBytes();
    const uint64_t room = workspace().BytesHeld() + free - std::min<uint64_t>(free, kSpareBytes);
    link::RunReply reply;
    const std::vector<Workload> workloads = ToVector(prepare.workloads());
    const bool all_fit = workspace().BytesNeeded(workloads) <= room;
    for (const Workload& workload : workloads) {
      if (all_fit) break;
      std::vector<Workload> up_to = workloads;
      std::erase_if(up_to,
                    [&](const Workload& other) { return Elements(other) > Elements(workload); });
      if (workspace().BytesNeeded(up_to) <= room) continue;
      *reply.mutable_unfit()->add_workloads() = workload;
      reply.mutable_unfit()->set_reason(
          fmt::format("it does not fit in the {:.1f} GiB of GPU memory that are free",
                      static_cast<double>(room) / 0x1p30));
    }
    if (reply.has_unfit()) return reply;
    workspace().Prepare(workloads);
    for (const std::string& warning : own_ ? own_->Warnings() : std::vector<std::string>())
      reply.add_warnings(warning);
    if (prepare.host_code()) prepared_ = {FreeGpuBytes(), HostMemoryInUse()};
    return reply;
  }

  // Whether launchers have kept so much that the next variant could fail for it.
  bool Worn() const {
    if (libraries_.size() >= kMaxLibraries) return true;
    return prepared_ && (HostMemoryInUse() > prepared_->host_bytes + kMostKeptHostBytes ||
                         FreeGpuBytes() < prepared_->free_gpu_bytes / 2);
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
      reply.set_unharmed(workspace().Unharmed());
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kBadInput) throw;
      Blame(error, reply);
    } catch (const gpu::CudaError& error) {
      if (error.code() == cudaErrorMemoryAllocation) throw;
      Blame(error, reply);
    } catch (const LauncherThrew& error) {
      *reply.mutable_failure() = MakeFailure(v1::VARIANT_STATUS_LAUNCH_FAILED, error.what());
    }
    return reply;
  }

 private:
  struct Memory {
    uint64_t free_gpu_bytes = 0;
    uint64_t host_bytes = 0;
  };

  struct Entry {
    std::unique_ptr<Loaded> loaded;
    bool checked = false;  // All its kernels have run since they were loaded.
  };

  struct Binary {
    std::unique_ptr<gpu::Library> library;  // Only a family's cubin is loaded here.
    std::map<std::string, Entry> entries;
    uint64_t last_use = 0;
  };

  static std::unique_ptr<gpu::Library> Open(const link::Kernel& kernel) {
    std::optional<std::string> cubin = ReadBytes(kernel.binary_path());
    if (!cubin) throw Failed("{} has left the compile cache", kernel.binary_path());
    return std::make_unique<gpu::Library>(std::move(*cubin));
  }

  void Unload() {
    problem_.clear();
    modules_.clear();
    family_.reset();
    own_.reset();
  }

  Workspace& workspace() { return own_ ? static_cast<Workspace&>(*own_) : *family_; }

  void Blame(const std::exception& error, link::RunReply& reply) {
    // An error that sticks has come from the running kernel, and has spoilt the context.
    const bool crashed = cudaDeviceSynchronize() != cudaSuccess;
    cudaGetLastError();
    *reply.mutable_failure() = MakeFailure(
        crashed ? v1::VARIANT_STATUS_CRASHED : v1::VARIANT_STATUS_LAUNCH_FAILED, error.what());
    // Earlier steps may have run before the one that failed.
    reply.set_unharmed(!crashed && (!own_ || own_->Unharmed()));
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
    if (modules_.size() >= kMaxModules && !modules_.contains(kernel.binary_path())) {
      modules_.erase(
          std::ranges::min_element(modules_, {}, [](auto& m) { return m.second.last_use; }));
    }
    Binary& module = modules_[kernel.binary_path()];
    module.last_use = ++uses_;
    if (kernel.host_code()) libraries_.insert(kernel.binary_path());
    if (family_ && !kernel.host_code() && !module.library) module.library = Open(kernel);
    const std::vector<std::string> symbols = ToVector(kernel.lowered());
    const std::string key = Join(symbols) + launchable.variant().name();
    if (module.entries.size() >= kMaxEntries && !module.entries.contains(key))
      module.entries.clear();
    Entry& entry = module.entries[key];
    if (entry.loaded) return entry;
    entry.loaded = own_ ? own_->Load(launchable)
                        : family_->Load(module.library ? Module(*module.library, symbols)
                                                       : Module(kernel.binary_path(), symbols));
    return entry;
  }

  Link* parent_;
  double reported_ = 0;
  gpu::Stream stream_;
  std::unique_ptr<gpu::Timer> timer_;
  std::string problem_;
  std::unique_ptr<gpu::Library> support_;
  // A problem has one of these two.
  std::unique_ptr<Harness> family_;
  std::unique_ptr<SpecHarness> own_;
  std::optional<Memory> prepared_;         // Set only where there is host code.
  std::map<std::string, Binary> modules_;  // By path.
  std::set<std::string> libraries_;  // Holds the path of every shared library that was loaded.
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
    gpu.set_sm_count(identity.sm_count);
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

void ServeRuns(int device, const HostCodeRights& host_code) {
  if (host_code.allowed) {
    LimitHostMemory();
    // What a launcher prints must survive its crash.
    (void)std::setvbuf(stdout, nullptr, _IOLBF, 0);
  }
  if (!host_code.folder.empty()) ConfineFiles(host_code.folder, host_code.libraries);
  Link parent = Link::ToParent();
  try {
    if (device < 0) {
      parent.Send(ListGpus());
      return;
    }
    Runner runner(device, &parent);
    if (!host_code.folder.empty()) ConfineCalls();
    for (link::RunRequest request; parent.Receive(request) == Link::Outcome::kReceived;) {
      if (request.calibrate()) parent.Send(runner.Calibrate());
      if (request.spin_seconds() > 0) parent.Send(runner.Spin(request.spin_seconds()));
      if (request.has_prepare()) parent.Send(runner.Prepare(request.prepare()));
      for (const link::Step& step : request.steps()) {
        link::RunReply reply =
            runner.Do(request.launchables(static_cast<int>(step.launchable())), step);
        if (reply.has_failure() ? reply.unharmed() : &step == &*request.steps().rbegin())
          reply.set_worn(runner.Worn());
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

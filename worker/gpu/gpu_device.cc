#include "worker/gpu/gpu_device.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <map>

#include "core/error.h"
#include "core/results/result.h"
#include "core/units.h"
#include "kernels/registry.h"
#include "kernels/shared/sources.h"
#include "os/clock.h"
#include "spec/spec.h"
#include "worker/gpu/family_build.h"
#include "worker/gpu/run/profiler.h"

namespace warpsweep {
namespace {

std::unique_ptr<gpu::Nvml> OpenNvml(const v1::Gpu& gpu) {
  try {
    return std::make_unique<gpu::Nvml>(gpu.pci_bus_id(), gpu.uuid());
  } catch (const Error& error) {
    spdlog::warn("throttling will go unnoticed: {}", error.what());
    return nullptr;
  }
}

RunnerClient::Options OnGpu(RunnerClient::Options runner, const link::RunReply& probe,
                            const gpu::Nvml* nvml, const CompilePool& pool) {
  runner.uuid = nvml != nullptr ? nvml->uuid() : probe.gpus(runner.device).uuid();
  runner.cache = pool.cache();
  return runner;
}

const std::string& HandleOn(const Program& program, const Workload& workload) {
  return program.handles.empty() ? program.handle : program.handles.at(WorkloadName(workload));
}

}  // namespace

GpuDevice::GpuDevice(const link::RunReply& probe, const RunnerClient::Options& runner,
                     CompilePool& pool, int compilers, bool allow_shared)
    : pool_(pool),
      allow_shared_(allow_shared),
      nvml_(OpenNvml(probe.gpus(runner.device))),
      monitor_(nvml_ ? std::make_unique<gpu::Monitor>(*nvml_) : nullptr),
      runner_(OnGpu(runner, probe, nvml_.get(), pool)),
      sharing_({.nvml = nvml_.get(),
                .spin = [this](double seconds) { return runner_.Spin(seconds); },
                .runner_pid = [this] { return runner_.pid(); },
                .clock = &clock_}) {
  registration_.set_spec_revision(kSpecRevision);
  registration_.set_runs_host_code(runner.host_code != HostCode::kRefused);
  registration_.set_compilers(compilers);
  v1::Environment& environment = *registration_.mutable_environment();
  environment.set_origin(v1::ORIGIN_MEASURED);
  const v1::Gpu& gpu = *environment.mutable_gpu() = probe.gpus(runner.device);
  v1::Toolchain& toolchain = *environment.mutable_toolchain() =
      pool.Toolchain(ArchNumber(gpu.arch()));
  AddSourceHashes(toolchain);
  toolchain.set_driver(nvml_ ? nvml_->driver_version() : "for CUDA " + probe.driver_cuda_version());
}

std::vector<Program> GpuDevice::Build(const v1::Lease& lease,
                                      const std::vector<v1::Variant>& variants,
                                      const std::stop_token& stop) {
  std::vector<Program> programs = BuilderFor(lease)->Build(lease, variants, stop);
  for (Program& program : programs) {
    if (!pool_.nvcc_note().empty()) program.notes.push_back(pool_.nvcc_note());
  }
  return programs;
}

google::protobuf::Struct GpuDevice::Survey(const v1::Problem& problem,
                                           const std::stop_token& stop) {
  return DefaultValues(pool_, problem, ArchNumber(registration_.environment().gpu().arch()), stop);
}

bool GpuDevice::BaseFailsWhenLarge(const v1::Problem& problem) const {
  return !IsOwnKernel(problem) && !GetFamily(problem).info().hazard.empty();
}

std::shared_ptr<ProblemBuilder> GpuDevice::BuilderFor(const v1::Lease& lease) {
  const v1::Problem& problem = lease.problem();
  // A coordinator on another database gives the same ids to other searches.
  const std::string search =
      fmt::format("{} {} {}", lease.search_id(), ProblemName(problem), problem.spec_sha256());
  const absl::MutexLock lock(&mutex_);
  if (search == search_) return builder_;
  builder_ = MakeProblemBuilder(pool_, problem, registration_.environment().gpu(), BlobFolder());
  search_ = search;
  return builder_;
}

v1::Profile GpuDevice::Profile(const v1::Lease& lease, const Program& program,
                               const std::stop_token& stop) {
  const Workload& workload = lease.confirm().heats(0).workload();
  const bool host_code = runner_.wanted().host_code();
  if (host_code && runner_.options().host_code != HostCode::kUnconfined) {
    throw BadInput(
        "a launcher cannot be confined under Nsight Compute; run `warpsweep profile` "
        "on a machine of your own");
  }
  if (const std::string cause = Intrusion(Now()); !cause.empty()) {
    throw Failed(
        "no profile is taken, since {}; run the job again when the GPU is quiet, or with "
        "--allow-shared-gpu",
        cause);
  }
  link::RunRequest request;
  *request.mutable_prepare() = runner_.wanted();
  runner_.Release();
  request.add_launchables()->ParseFromString(HandleOn(program, workload));
  *request.add_steps()->mutable_workload() = workload;
  request.mutable_steps(0)->set_samples(1);
  const std::shared_ptr<ProblemBuilder> builder = BuilderFor(lease);
  const std::vector<NcuLaunch> launches =
      ProfileStep(runner_.options(), request, registration_.environment().gpu().pci_bus_id(),
                  !builder->WarmCache(), stop);
  const std::vector<spec::Phase> phases = builder->TimedPhases(program.variant, workload);
  v1::Profile profile;
  // A launcher does not tell how many launches are its own.
  if (phases.size() < 2 || host_code) {
    *profile.add_phases() = SummarizeLaunches(launches);
    return profile;
  }
  // The launches are in the order of the phases. A memset is none.
  std::span<const NcuLaunch> left = launches;
  for (const spec::Phase& phase : phases) {
    const size_t count = std::ranges::count_if(
        phase.steps, [](auto& step) { return std::holds_alternative<spec::Launch>(step); });
    if (count > left.size()) throw Failed("ncu saw fewer launches than the spec has");
    (*profile.add_phases() = SummarizeLaunches(left.first(count))).set_name(phase.name);
    left = left.subspan(count);
  }
  return profile;
}

std::optional<v1::Unfit> GpuDevice::Prepare(const v1::Lease& lease,
                                            const std::vector<Workload>& workloads) {
  link::Prepare prepare;
  *prepare.mutable_problem() = lease.problem();
  prepare.mutable_workloads()->Add(workloads.begin(), workloads.end());
  prepare.set_blobs(BlobFolder());
  reseeds_ = false;
  allowed_.clear();
  const std::shared_ptr<ProblemBuilder> builder = BuilderFor(lease);
  builder->Complete(prepare);
  reseeds_ = builder->CanBeReseeded();
  return runner_.Prepare(prepare);
}

std::vector<std::string> GpuDevice::Warnings() const {
  std::vector<std::string> warnings = runner_.warnings();
  if (!allowed_.empty()) warnings.push_back("the GPU was shared, so times may be off: " + allowed_);
  return warnings;
}

bool GpuDevice::Reseed(const Workload& workload, uint64_t salt) {
  if (!reseeds_) return false;
  link::Prepare prepare = runner_.wanted();
  prepare.clear_fresh();
  if (salt != 0) *prepare.mutable_fresh() = workload;
  prepare.set_salt(salt);
  if (runner_.Prepare(prepare)) throw Failed("the GPU has run short of memory");
  return true;
}

std::optional<v1::Failure> GpuDevice::Check(const Program& program, const Workload* workload) {
  std::set<std::string> handles{workload != nullptr ? HandleOn(program, *workload)
                                                    : program.handle};
  for (const auto& [name, handle] : program.handles) {
    if (workload == nullptr) handles.insert(handle);
  }
  link::RunRequest request;
  for (const std::string& handle : handles) {
    link::Step& step = *request.add_steps();
    step.set_launchable(request.launchables_size());
    request.add_launchables()->ParseFromString(handle);
    if (workload != nullptr) *step.mutable_workload() = *workload;
  }
  const link::RunReply reply = runner_.Run(request).back();
  return reply.has_failure() ? std::optional(reply.failure()) : std::nullopt;
}

std::optional<TimingFailure> GpuDevice::Time(const std::vector<Shots>& shots) {
  link::RunRequest request;
  std::map<std::string_view, int> launchables;
  for (const Shots& shot : shots) {
    const std::string& handle = HandleOn(*shot.program, *shot.workload);
    if (launchables.emplace(handle, request.launchables_size()).second) {
      request.add_launchables()->ParseFromString(handle);
    }
    link::Step& step = *request.add_steps();
    step.set_launchable(launchables[handle]);
    *step.mutable_workload() = *shot.workload;
    step.set_samples(shot.count);
  }
  const std::vector<link::RunReply> replies = runner_.Run(request);
  for (size_t i = 0; i < replies.size(); ++i) {
    if (replies[i].has_failure()) return TimingFailure{i, replies[i].failure()};
    Append(replies[i].samples(), *shots[i].samples);
  }
  return std::nullopt;
}

double GpuDevice::Now() const { return SteadySeconds(); }

std::string GpuDevice::Intrusion(double since) const {
  if (!allow_shared_) return sharing_.ActiveSince(since);
  if (allowed_.empty()) allowed_ = sharing_.ActiveSince(since);
  return "";
}

std::string GpuDevice::Disturbance(double since) const {
  const std::string throttling = monitor_ ? monitor_->Throttling(since) : "";
  return throttling.empty() ? Intrusion(since) : throttling;
}

}  // namespace warpsweep

#pragma once

#include <memory>

#include "gpu/monitor.h"
#include "worker/device.h"
#include "worker/gpu/compile/compile_pool.h"
#include "worker/gpu/problem_builder.h"
#include "worker/gpu/run/runner_client.h"
#include "worker/gpu/sharing_watch.h"

namespace warpsweep {

// One real GPU. `pool` must outlive it.
class GpuDevice : public Device {
 public:
  // `probe` is from ProbeGpus, and `compilers` this GPU's share of the pool. With `allow_shared`,
  // another process's activity is a warning and no disturbance.
  GpuDevice(const link::RunReply& probe, const RunnerClient::Options& runner, CompilePool& pool,
            int compilers, bool allow_shared = false);

  v1::RegisterRequest Describe() const override { return registration_; }
  std::filesystem::path BlobFolder() const override { return pool_.blobs(); }
  std::vector<Program> Build(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                             const std::stop_token& stop) override;
  google::protobuf::Struct Survey(const v1::Problem& problem, const std::stop_token& stop) override;
  bool BaseFailsWhenLarge(const v1::Problem& problem) const override;
  v1::Calibration Calibrate() override { return runner_.Calibrate(); }
  v1::Profile Profile(const v1::Lease& lease, const Program& program,
                      const std::stop_token& stop) override;
  std::optional<v1::Unfit> Prepare(const v1::Lease& lease,
                                   const std::vector<Workload>& workloads) override;
  std::vector<std::string> Warnings() const override;
  bool Reseed(const Workload& workload, uint64_t salt) override;
  std::optional<v1::Failure> Check(const Program& program, const Workload* workload) override;
  std::optional<TimingFailure> Time(const std::vector<Shots>& shots) override;
  double Now() const override;
  std::string Disturbance(double since) const override;

 private:
  std::shared_ptr<ProblemBuilder> BuilderFor(const v1::Lease& lease);
  // Returns another process's activity, unless that is allowed.
  std::string Intrusion(double since) const;

  CompilePool& pool_;
  const bool allow_shared_;
  const Clock clock_;
  const std::unique_ptr<gpu::Nvml> nvml_;  // This and the monitor are null without NVML.
  std::unique_ptr<gpu::Monitor> monitor_;
  RunnerClient runner_;
  // Looking changes these two, but nothing that is measured.
  mutable SharingWatch sharing_;
  mutable std::string allowed_;  // Says what activity was allowed since the last Prepare.
  v1::RegisterRequest registration_;
  absl::Mutex mutex_;
  std::string search_ ABSL_GUARDED_BY(mutex_);  // The builder belongs to this search.
  std::shared_ptr<ProblemBuilder> builder_ ABSL_GUARDED_BY(mutex_);
  bool reseeds_ = false;  // The prepared problem has random inputs, and a reference for them.
};

}  // namespace warpsweep

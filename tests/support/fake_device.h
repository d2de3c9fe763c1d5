#pragma once

#include <absl/synchronization/mutex.h>

#include <atomic>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <thread>

#include "core/random.h"
#include "core/results/result.h"
#include "core/space/space.h"
#include "worker/device.h"

namespace warpsweep {

inline double Normal(Random& random) {
  return std::sqrt(-2 * std::log(1 - random.Uniform())) *
         std::cos(2 * std::numbers::pi * random.Uniform());
}

// A GPU whose true speedups, noise and faults a test chooses. Set its
// members before it is used.
class FakeDevice : public Device {
 public:
  std::function<double(const v1::Variant&, uint64_t)> speedup = [](auto&, auto) { return 1.0; };
  // If it is set, this multiplies the speedup. The workload may have an audit's conditions.
  std::function<double(const v1::Variant&, const Workload&)> by_workload;
  // Says whether a spec's constraints allow a variant on a workload of a screen.
  std::function<bool(const v1::Variant&, const Workload&)> allows = [](auto&, auto&) {
    return true;
  };
  std::function<double(Random&)> noise = [](Random& random) { return 1 + 0.002 * Normal(random); };
  // Of a check, at a size or at 0 for the small inputs.
  std::function<std::optional<v1::Failure>(const v1::Variant&, uint64_t)> fault = [](auto&, auto) {
    return std::nullopt;
  };
  std::function<std::string(const v1::Variant&)> behaviour = [](auto&) { return ""; };
  std::function<std::string()> disturbance = [] { return ""; };
  google::protobuf::Struct base_values;  // A survey gets these.
  v1::Toolchain sources;                 // Only a device that lists families here is surveyed.
  std::string nvcc = "13";
  std::string model = "Fake H100";
  std::string arch = "sm_90";
  std::string driver = "580";
  std::string uuid;
  std::string compiler = kNvcc;  // It is empty in the results of release 0.1.
  uint32_t spec_revision = 1;
  bool runs_host_code = false;
  std::atomic<double> base_seconds = 1e-3;
  std::atomic<double> gb_per_second = 3000;
  std::filesystem::path blobs;
  uint64_t largest = UINT64_MAX;               // That fits in its memory.
  std::atomic<size_t> stall_after = SIZE_MAX;  // Screened variants, after which it builds no more.

  v1::RegisterRequest Describe() const override {
    v1::RegisterRequest request;
    v1::Environment& environment = *request.mutable_environment();
    environment.set_origin(v1::ORIGIN_MEASURED);
    environment.mutable_gpu()->set_model(model);
    environment.mutable_gpu()->set_arch(arch);
    environment.mutable_gpu()->set_uuid(uuid);
    *environment.mutable_toolchain() = sources;
    environment.mutable_toolchain()->set_driver(driver);
    environment.mutable_toolchain()->set_nvcc(nvcc);
    request.set_compilers(2);
    request.set_spec_revision(spec_revision);
    request.set_runs_host_code(runs_host_code);
    return request;
  }

  std::filesystem::path BlobFolder() const override { return blobs; }

  std::vector<Program> Build(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                             const std::stop_token& stop) override {
    while (stall_after != SIZE_MAX && screened().size() >= stall_after && !stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    std::vector<Program> programs;
    const absl::MutexLock lock(&mutex_);
    for (const v1::Variant& variant : variants) {
      const bool is_base = variant.name() == kBase;
      programs.push_back({.variant = variant,
                          .kernel = variant.name(),
                          .behaviour = is_base ? "" : behaviour(variant)});
      programs.back().compiler = compiler;
      for (const Workload& workload : lease.screen().workloads()) {
        if (!is_base && !allows(variant, workload))
          programs.back().skipped.insert(WorkloadName(workload));
      }
      if (lease.has_screen() && !is_base && !stop.stop_requested()) ++screened_[variant.name()];
    }
    return programs;
  }

  google::protobuf::Struct Survey(const v1::Problem& /*problem*/,
                                  const std::stop_token& /*stop*/) override {
    return base_values;
  }

  v1::Calibration Calibrate() override {
    v1::Calibration card;
    card.set_copy_gb_per_second(0.9 * gb_per_second);
    card.set_triad_gb_per_second(gb_per_second);
    return card;
  }

  std::optional<v1::Unfit> Prepare(const v1::Lease& lease,
                                   const std::vector<Workload>& workloads) override {
    random_ = Random(lease.seed());
    v1::Unfit unfit;
    unfit.set_reason("it does not fit");
    for (const Workload& workload : workloads) {
      if (Elements(workload) > largest) *unfit.add_workloads() = workload;
    }
    return unfit.workloads().empty() ? std::nullopt : std::optional(unfit);
  }

  std::optional<v1::Failure> Check(const Program& program, const Workload* workload) override {
    return fault(program.variant, workload == nullptr ? 0 : Elements(*workload));
  }

  std::optional<TimingFailure> Time(const std::vector<Shots>& shots) override {
    for (const Shots& shot : shots) {
      const v1::Variant& variant = shot.program->variant;
      double gain = variant.name() == kBase ? 1 : speedup(variant, Elements(*shot.workload));
      if (by_workload && variant.name() != kBase) gain *= by_workload(variant, *shot.workload);
      for (int i = 0; i < shot.count; ++i)
        shot.samples->add_gpu_seconds(base_seconds / gain * noise(random_));
    }
    return std::nullopt;
  }

  double Now() const override { return 0; }
  std::string Disturbance(double /*since*/) const override { return disturbance(); }

  // How often each variant was screened.
  std::map<std::string, int> screened() const {
    const absl::MutexLock lock(&mutex_);
    return screened_;
  }

 private:
  mutable absl::Mutex mutex_;
  std::map<std::string, int> screened_ ABSL_GUARDED_BY(mutex_);
  Random random_{0};
};

}  // namespace warpsweep

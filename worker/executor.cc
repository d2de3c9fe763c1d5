#include "worker/executor.h"

#include <algorithm>

#include "core/space/space.h"
#include "core/text.h"
#include "worker/confirmer.h"

namespace warpsweep {
namespace {

// Returns the workloads from the first size at which the base's output is wrong, if there is one. A
// larger size would be right only by luck.
std::optional<v1::Unfit> BeyondTheBase(CheckedDevice& checked, const Program& base,
                                       std::vector<Workload> workloads) {
  // A base that fails on the small inputs fails at any size, which the screener reports.
  if (checked.Check(base)) return std::nullopt;
  std::ranges::stable_sort(workloads, {}, [](const Workload& each) { return Elements(each); });
  for (const Workload& workload : workloads) {
    const std::optional<v1::Failure> failure = checked.Check(base, &workload);
    if (!failure) continue;
    if (failure->status() != v1::VARIANT_STATUS_WRONG_OUTPUT) throw BaseFailed(*failure);
    v1::Unfit unfit;
    unfit.set_reason(fmt::format("CUB's own result is wrong on this GPU at {} ({})",
                                 WorkloadName(workload), failure->reason()));
    for (const Workload& other : workloads) {
      if (Elements(other) >= Elements(workload)) *unfit.add_workloads() = other;
    }
    return unfit;
  }
  return std::nullopt;
}

}  // namespace

v1::ReportRequest Executor::Execute(const v1::Lease& lease, const std::stop_token& stop) {
  v1::ReportRequest report;
  report.set_lease_id(lease.id());
  try {
    Run(lease, stop, report);
  } catch (const BaseFailed& error) {
    report.set_error(Printable(error.what(), 4096));
    report.set_base_status(error.status());
  } catch (const Error& error) {
    report.set_error(Printable(error.what(), 4096));
    report.set_hopeless(error.kind() == Error::Kind::kBadInput);
  } catch (const std::exception& error) {
    report.set_error(Printable(error.what(), 4096));
  }
  return report;
}

v1::ReportCalibrationRequest Executor::Calibrate() {
  v1::ReportCalibrationRequest report;
  const absl::MutexLock lock(&gpu_);
  try {
    for (int attempt = 0; attempt <= kRetakes && !report.has_calibration(); ++attempt) {
      const double start = device_.Now();
      *report.mutable_calibration() = device_.Calibrate();
      if (const std::string cause = device_.Disturbance(start); !cause.empty())
        report.set_error(cause);
    }
  } catch (const std::exception& error) {
    report.set_error(Printable(error.what(), 4096));
  }
  return report;
}

void Executor::Run(const v1::Lease& lease, const std::stop_token& stop, v1::ReportRequest& report) {
  if (lease.screen().survey()) {
    *report.mutable_screen()->mutable_base_values() = device_.Survey(lease.problem(), stop);
    return;
  }
  std::vector<v1::Variant> variants =
      ToVector(lease.has_screen() ? lease.screen().variants() : lease.confirm().variants());
  variants.emplace_back().set_name(kBase);
  std::vector<Workload> workloads = ToVector(lease.screen().workloads());
  for (const v1::Heat& heat : lease.confirm().heats()) workloads.push_back(heat.workload());

  if (fetch_) fetch_(lease, stop);
  std::vector<Program> programs = device_.Build(lease, variants, stop);
  v1::Usage& usage = *report.mutable_usage();
  for (const Program& program : programs) {
    if (program.compile_seconds == 0) continue;
    usage.set_kernels_compiled(usage.kernels_compiled() + 1);
    usage.set_compile_seconds(usage.compile_seconds() + program.compile_seconds);
  }
  const Program base = std::move(programs.back());
  programs.pop_back();
  report.mutable_notes()->Add(base.notes.begin(), base.notes.end());
  report.mutable_warnings()->Add(base.warnings.begin(), base.warnings.end());

  // A confirm lease with no heats only builds likely finalists ahead of time.
  if (lease.has_confirm() && workloads.empty()) {
    report.mutable_confirm();
    return;
  }

  const absl::MutexLock lock(&gpu_);
  ThrowIfStopped(stop);
  const double start = device_.Now();
  // The problem is part of the name, since another coordinator may use the same numbers.
  const std::string search = std::to_string(lease.search_id()) + ProblemName(lease.problem());
  if (!memory_ || memory_->search != search) memory_ = std::make_unique<Memory>(device_, search);
  std::optional<v1::Unfit> unfit = device_.Prepare(lease, workloads);
  if (!unfit && lease.has_screen() && device_.BaseFailsWhenLarge(lease.problem()))
    unfit = BeyondTheBase(memory_->checked, base, workloads);
  if (unfit) {
    *report.mutable_unfit() = std::move(*unfit);
  } else if (lease.has_screen()) {
    // Drafts have a screener of their own, so that no full build gets a draft's times.
    const std::string builds = base.compiler + (lease.screen().drafts() ? " drafts" : "");
    Screener& screener = memory_->screeners.try_emplace(builds, memory_->checked).first->second;
    *report.mutable_screen() = screener.Run(lease.screen(), base, programs, stop);
  } else if (lease.confirm().profile()) {
    *report.mutable_confirm() = RunProfiles(memory_->checked, device_, lease, base, programs, stop);
  } else {
    *report.mutable_confirm() = RunConfirm(memory_->checked, lease, base, programs, stop);
  }
  for (const std::string& warning : memory_->checked.Warnings()) report.add_warnings(warning);
  usage.set_gpu_held_seconds(device_.Now() - start);
}

}  // namespace warpsweep

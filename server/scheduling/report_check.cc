#include "server/scheduling/report_check.h"

#include <algorithm>

#include "core/error.h"
#include "core/results/result.h"
#include "core/space/space.h"

namespace warpsweep {
namespace {

void Require(bool condition, const char* what) {
  if (!condition) throw BadInput("the report does not fit its lease: {}", what);
}

bool IsValid(const v1::Samples& samples) { return AreValidTimes(samples.gpu_seconds()); }

void CheckScreen(const v1::Screen& screen, v1::ScreenReport& report) {
  Require(report.measurements_size() == screen.variants_size(), "it has other variants");
  if (screen.survey()) return report.clear_base();
  Require(
      report.base_size() == screen.workloads_size() && std::ranges::all_of(report.base(), IsValid),
      "the base needs valid times for each workload");
  for (int i = 0; i < screen.variants_size(); ++i) {
    v1::Measurement& measurement = *report.mutable_measurements(i);
    Require(measurement.variant().name() == screen.variants(i).name(), "it has other variants");
    *measurement.mutable_variant() = screen.variants(i);
    Require(screen.drafts() || !measurement.draft(), "it has a draft");
    if (measurement.has_failure()) continue;
    Require(measurement.samples_size() == screen.workloads_size() &&
                measurement.base_seconds_size() == screen.workloads_size(),
            "it has other workloads");
    const auto untried = [](const v1::Samples& samples) { return samples.gpu_seconds().empty(); };
    const auto fits = [&](const v1::Samples& samples) {
      return IsValid(samples) || (screen.constrained() && untried(samples));
    };
    if (!AreValidTimes(measurement.base_seconds()) ||
        !std::ranges::all_of(measurement.samples(), fits) ||
        std::ranges::all_of(measurement.samples(), untried)) {
      *measurement.mutable_failure() = InvalidTime();
      measurement.clear_samples();
      measurement.clear_base_seconds();
    }
  }
}

void CheckConfirm(const v1::Confirm& confirm, v1::ConfirmReport& report) {
  if (confirm.profile()) {
    Require(report.heats().empty() && !report.profiles().empty(), "it needs profiles alone");
    for (v1::Profile& profile : *report.mutable_profiles())
      *profile.mutable_workload() = confirm.heats(0).workload();
    return;
  }
  Require(report.heats_size() == confirm.heats_size(), "it has other heats");
  Require(!report.failures().contains(kBase), "the base cannot fail");
  for (int h = 0; h < confirm.heats_size(); ++h) {
    const v1::Heat& heat = confirm.heats(h);
    v1::HeatReport& taken = *report.mutable_heats(h);
    const auto whole = [&](const v1::Samples& samples) {
      return static_cast<uint32_t>(samples.gpu_seconds_size()) == heat.rounds();
    };
    *taken.mutable_workload() = heat.workload();
    Require(whole(taken.base()) && IsValid(taken.base()), "the base needs a valid time each round");
    google::protobuf::Map<std::string, v1::Samples> asked;
    for (const uint32_t index : heat.variants()) {
      const std::string& name = confirm.variants(static_cast<int>(index)).name();
      if (report.failures().contains(name)) continue;
      const v1::Samples& samples = asked[name] = (*taken.mutable_variants())[name];
      Require(whole(samples), "a variant needs a time each round");
      if (!IsValid(samples)) (*report.mutable_failures())[name] = InvalidTime();
    }
    taken.mutable_variants()->swap(asked);
  }
}

}  // namespace

void CheckReport(const v1::Lease& lease, v1::ReportRequest& report) {
  if (report.has_error() || report.has_unfit()) return;
  Require(lease.has_screen() ? report.has_screen() : report.has_confirm(), "it is of another kind");
  if (lease.has_screen()) {
    CheckScreen(lease.screen(), *report.mutable_screen());
  } else {
    CheckConfirm(lease.confirm(), *report.mutable_confirm());
  }
}

}  // namespace warpsweep

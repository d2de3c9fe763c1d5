#include "worker/screener.h"

namespace warpsweep {
namespace {

// Each lease adds a sample to the window, so the base follows slow drift at little cost.
constexpr size_t kWindowSamples = 31;
constexpr int kFirstSamples = 31;
constexpr double kStaleSeconds = 5;

constexpr size_t kMaxTwins = 8192;

}  // namespace

std::vector<Baseline> Screener::TimeBase(const v1::Screen& screen, const Program& base,
                                         v1::ScreenReport& report) {
  if (const auto failure = bench_.Check(base)) ThrowBaseFailed(*failure);
  const double start = bench_.device().Now();
  std::vector<Shots> shots;
  for (const Workload& workload : screen.workloads()) {
    Window& window = windows_[WorkloadName(workload)];
    if (start - window.updated > kStaleSeconds) window.seconds.clear();
    shots.push_back(
        {&base, &workload, window.seconds.empty() ? kFirstSamples : 1, report.add_base()});
  }
  if (const auto mishap = bench_.Time(shots)) ThrowBaseFailed(mishap->failure);

  const bool disturbed = !bench_.device().Disturbance(start).empty();
  std::vector<Baseline> baselines;
  for (const Shots& taken : shots) {
    Window& window = windows_[WorkloadName(*taken.workload)];
    const auto& fresh = taken.samples->gpu_seconds();
    if (!disturbed || window.seconds.empty()) {
      window.seconds.insert(window.seconds.begin(), fresh.begin(), fresh.end());
      window.seconds.resize(std::min(window.seconds.size(), kWindowSamples));
    }
    baselines.push_back(MakeBaseline(window.seconds));
    window.updated = bench_.device().Now();
    if (disturbed && std::ssize(window.seconds) == fresh.size()) window.seconds.clear();
  }
  return baselines;
}

void Screener::TimeVariant(const v1::Screen& screen, const Program& program,
                           const std::vector<Baseline>& base, v1::Measurement& measurement) {
  measurement.clear_samples();
  for (int w = 0; w < screen.workloads_size(); ++w) measurement.add_samples();
  while (true) {
    const std::vector<int> wanted = SamplesWanted(screen, base, measurement);
    std::vector<Shots> shots;
    for (int w = 0; w < screen.workloads_size(); ++w) {
      if (wanted[w] == 0) continue;
      shots.push_back({&program, &screen.workloads(w), wanted[w], measurement.mutable_samples(w)});
    }
    if (shots.empty()) return;
    if (const auto mishap = bench_.Time(shots)) {
      *measurement.mutable_failure() = mishap->failure;
      measurement.clear_samples();
      return;
    }
  }
}

v1::Measurement Screener::Measure(const v1::Screen& screen, const Program& program,
                                  const std::vector<Baseline>& base) {
  if (const auto twin = twins_.find(program.behaviour); twin != twins_.end()) return twin->second;
  v1::Measurement measurement;
  if (const auto failure = bench_.Check(program)) {
    *measurement.mutable_failure() = *failure;
  } else {
    for (const Baseline& baseline : base) measurement.add_base_seconds(baseline.seconds);
    for (int take = 0; take <= kRetakes; ++take) {
      const double start = bench_.device().Now();
      TimeVariant(screen, program, base, measurement);
      measurement.set_disturbance(bench_.device().Disturbance(start));
      if (measurement.has_failure() || measurement.disturbance().empty()) break;
    }
  }
  if (!program.behaviour.empty() && twins_.size() < kMaxTwins) {
    (twins_[program.behaviour] = measurement).set_same_as(program.variant.name());
  }
  return measurement;
}

v1::ScreenReport Screener::Run(const v1::Screen& screen, const Program& base,
                               const std::vector<Program>& programs, const std::stop_token& stop) {
  if (!windows_.empty() && std::ssize(windows_) != screen.workloads_size()) {
    // The search has dropped a workload, so earlier figures no longer line up.
    windows_.clear();
    twins_.clear();
  }
  v1::ScreenReport report;
  const std::vector<Baseline> baselines = TimeBase(screen, base, report);
  for (const Program& program : programs) {
    ThrowIfStopped(stop);
    v1::Measurement& measurement = *report.add_measurements();
    measurement = Measure(screen, program, baselines);
    // A lease that was taken back can bring the same variant again.
    if (measurement.same_as() == program.variant.name()) measurement.clear_same_as();
    *measurement.mutable_variant() = program.variant;
    measurement.set_policy(program.policy);
    measurement.set_compile_seconds(program.compile_seconds);
  }
  return report;
}

}  // namespace warpsweep

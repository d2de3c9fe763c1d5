#include "worker/screener.h"

#include "core/results/result.h"
#include "core/results/tick.h"

namespace warpsweep {
namespace {

// The base is timed in proportion to the variants, so it follows drift at little cost.
constexpr size_t kWindowSamples = 63;
constexpr int kFirstSamples = 31;
constexpr double kFirstSeconds = 3;  // A slow base gets fewer samples, to fit in this time.
constexpr int kSamplesPerBaseSample = 6;
constexpr double kStaleSeconds = 5;

constexpr size_t kMaxTwins = 8192;

// Two compilers' builds of a variant take turns this often, or for this long if that is sooner.
constexpr int kNvrtcRounds = 15;
constexpr double kNvrtcSeconds = 0.02;

// Returns the indexes of the workloads on which the variant is legal.
std::vector<int> LegalWorkloads(const v1::Screen& screen, const Program& program) {
  std::vector<int> legal;
  for (int w = 0; w < screen.workloads_size(); ++w) {
    if (!program.skipped.contains(WorkloadName(screen.workloads(w)))) legal.push_back(w);
  }
  return legal;
}

int HeaviestWorkload(const v1::Screen& screen, const Program& program) {
  return std::ranges::max(LegalWorkloads(screen, program), {},
                          [&](int w) { return screen.weights(w); });
}

std::vector<int> WantedWhereLegal(const v1::Screen& screen, const Program& program,
                                  const std::vector<Baseline>& base,
                                  const v1::Measurement& measurement) {
  if (program.skipped.empty()) return SamplesWanted(screen, base, measurement);
  const std::vector<int> legal = LegalWorkloads(screen, program);
  v1::Screen part;
  part.set_min_samples(screen.min_samples());
  // Such a variant can win single workloads, but not the score.
  part.set_score_cutoff(std::numeric_limits<double>::infinity());
  std::vector<Baseline> part_base;
  v1::Measurement part_measurement;
  for (const int w : legal) {
    part.add_weights(1);
    part.add_speedup_cutoffs(screen.speedup_cutoffs(w));
    part_base.push_back(base[w]);
    *part_measurement.add_samples() = measurement.samples(w);
    part_measurement.add_base_seconds(measurement.base_seconds(w));
  }
  const std::vector<int> of_part = SamplesWanted(part, part_base, part_measurement);
  std::vector<int> wanted(screen.workloads_size());
  for (size_t i = 0; i < legal.size(); ++i) wanted[legal[i]] = of_part[i];
  return wanted;
}

}  // namespace

int Screener::FirstSamples(const Program& base, const Workload& workload, const Window& window) {
  double seconds = window.baseline.seconds;
  if (seconds == 0) {
    v1::Samples probe;
    if (const auto timing_failure = checked_.Time({{&base, &workload, 1, &probe}}))
      throw BaseFailed(timing_failure->failure);
    seconds = probe.gpu_seconds(0);
  }
  return static_cast<int>(std::clamp<double>(kFirstSeconds / seconds, 3, kFirstSamples));
}

std::vector<Baseline> Screener::TimeBase(const v1::Screen& screen, const Program& base,
                                         v1::ScreenReport& report) {
  const double start = checked_.device().Now();
  std::vector<Window*> windows;
  std::vector<v1::Samples> fresh(screen.workloads_size());
  std::vector<Shots> shots;
  for (int w = 0; w < screen.workloads_size(); ++w) {
    Window& window = *windows.emplace_back(&windows_[WorkloadName(screen.workloads(w))]);
    const bool calmed = window.disturbed && checked_.device().Disturbance(start).empty();
    if (calmed || start - window.updated > kStaleSeconds + kWindowSamples * window.baseline.seconds)
      window.seconds.clear();
    // Every lease has at least one sample of its own.
    const int least = report.base(w).gpu_seconds().empty() ? 1 : 0;
    const int due = std::clamp(window.others / kSamplesPerBaseSample, least, kFirstSamples);
    const int count =
        window.seconds.empty() ? FirstSamples(base, screen.workloads(w), window) : due;
    if (count > 0) shots.push_back({&base, &screen.workloads(w), count, &fresh[w]});
  }
  if (const auto timing_failure = shots.empty() ? std::nullopt : checked_.Time(shots)) {
    throw BaseFailed(timing_failure->failure);
  }

  const bool disturbed = !checked_.device().Disturbance(start).empty();
  std::vector<Baseline> baselines;
  for (int w = 0; w < screen.workloads_size(); ++w) {
    Window& window = *windows[w];
    if (const auto& seconds = fresh[w].gpu_seconds(); !seconds.empty()) {
      if (window.seconds.empty()) window.disturbed = disturbed;
      if (window.disturbed || !disturbed) {
        window.seconds.insert(window.seconds.begin(), seconds.begin(), seconds.end());
        window.seconds.resize(std::min(window.seconds.size(), kWindowSamples));
      }
      Append(fresh[w], *report.mutable_base(w));
      window.baseline = MakeBaseline(window.seconds);
      // With more workloads the window spans more time, and their errors average out in the score.
      // A coarse tick blurs a few samples more than drift blurs the whole window.
      const size_t resolving = SamplesToResolve(window.baseline.tick, window.baseline.seconds);
      const size_t recent =
          std::max({kWindowSamples / windows.size(), kWindowSamples / 3, resolving});
      window.baseline.seconds = TypicalTime(Doubles(window.seconds).subspan(0, recent));
      window.updated = checked_.device().Now();
      window.others = 0;
    }
    baselines.push_back(window.baseline);
  }
  return baselines;
}

void Screener::TimeVariant(const v1::Screen& screen, const Program& program,
                           const std::vector<Baseline>& base, v1::Measurement& measurement) {
  measurement.clear_samples();
  for (int w = 0; w < screen.workloads_size(); ++w) measurement.add_samples();
  while (true) {
    const std::vector<int> wanted = WantedWhereLegal(screen, program, base, measurement);
    std::vector<Shots> shots;
    for (int w = 0; w < screen.workloads_size(); ++w) {
      if (wanted[w] == 0) continue;
      windows_[WorkloadName(screen.workloads(w))].others += wanted[w];
      shots.push_back({&program, &screen.workloads(w), wanted[w], measurement.mutable_samples(w)});
    }
    if (shots.empty()) return;
    if (const auto timing_failure = checked_.Time(shots)) {
      *measurement.mutable_failure() = timing_failure->failure;
      measurement.clear_samples();
      return;
    }
  }
}

v1::Measurement Screener::Measure(const v1::Screen& screen, const Program& program,
                                  const std::vector<Baseline>& base) {
  if (const auto twin = twins_.find(program.behaviour); twin != twins_.end()) return twin->second;
  v1::Measurement measurement;
  if (const auto failure = checked_.Check(program)) {
    *measurement.mutable_failure() = *failure;
  } else {
    for (const Baseline& baseline : base) measurement.add_base_seconds(baseline.seconds);
    for (int take = 0; take <= kRetakes; ++take) {
      const double start = checked_.device().Now();
      TimeVariant(screen, program, base, measurement);
      measurement.set_disturbance(checked_.device().Disturbance(start));
      if (measurement.has_failure() || measurement.disturbance().empty()) break;
    }
  }
  if (!program.behaviour.empty() && twins_.size() < kMaxTwins) {
    (twins_[program.behaviour] = measurement).set_same_as(program.variant.name());
  }
  return measurement;
}

double Screener::NvrtcFactor(const v1::Screen& screen, const Program& program, double seconds) {
  const Program& other = *program.by_nvrtc;
  if (!program.behaviour.empty() && other.behaviour == program.behaviour) return 1;
  if (checked_.Check(other)) return 0;
  const Workload& workload = screen.workloads(HeaviestWorkload(screen, program));
  v1::Samples exact;
  v1::Samples of_other;
  std::vector<Shots> shots;
  const Baseline& baseline = windows_[WorkloadName(workload)].baseline;
  const int most = std::max(kNvrtcRounds, SamplesToResolve(baseline.tick, baseline.seconds));
  for (int r = 0; r < std::clamp<double>(kNvrtcSeconds / seconds, 1, most); ++r)
    shots.insert(shots.end(),
                 {{&program, &workload, 1, &exact}, {&other, &workload, 1, &of_other}});
  if (checked_.Time(shots)) return 0;
  return EstimateSpeedup(of_other.gpu_seconds(), exact.gpu_seconds()).value;
}

void Screener::CompareCompilers(const v1::Screen& screen, const Program& base,
                                const Program& program, v1::Measurement& measurement) {
  if (!base.by_nvrtc || !program.by_nvrtc || measurement.has_failure() ||
      !measurement.same_as().empty())
    return;
  const int w = HeaviestWorkload(screen, program);
  // The base's factor enters every ratio, so it gets more rounds.
  if (!base_factor_) base_factor_ = NvrtcFactor(screen, base, measurement.base_seconds(w) / 4);
  const double factor = NvrtcFactor(screen, program, Median(measurement.samples(w).gpu_seconds()));
  if (factor > 0) measurement.set_nvrtc_ratio(*base_factor_ / factor);
}

v1::ScreenReport Screener::Run(const v1::Screen& screen, const Program& base,
                               const std::vector<Program>& programs, const std::stop_token& stop) {
  if (!windows_.empty() && std::ssize(windows_) != screen.workloads_size()) {
    // The search has dropped a workload, so earlier figures no longer line up.
    windows_.clear();
    twins_.clear();
  }
  v1::ScreenReport report;
  for (int w = 0; w < screen.workloads_size(); ++w) report.add_base();
  if (const auto failure = checked_.Check(base)) throw BaseFailed(*failure);
  for (const Program& program : programs) {
    ThrowIfStopped(stop);
    v1::Measurement& measurement = *report.add_measurements();
    measurement = Measure(screen, program, TimeBase(screen, base, report));
    // A lease that was taken back can bring the same variant again.
    if (measurement.same_as() == program.variant.name()) measurement.clear_same_as();
    *measurement.mutable_variant() = program.variant;
    measurement.set_policy(program.policy);
    measurement.set_compile_seconds(program.compile_seconds);
    measurement.set_compiler(program.compiler);
    measurement.set_draft(program.draft);
    CompareCompilers(screen, base, program, measurement);
  }
  return report;
}

}  // namespace warpsweep

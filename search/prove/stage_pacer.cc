#include "search/prove/stage_pacer.h"

#include <algorithm>

namespace warpsweep {
namespace {

// The first lease of each stage may take this share of the time that is left, and a little more.
constexpr double kStageShare = 0.35;
constexpr double kGraceSeconds = 1;

// Under a condition, the samples need only show a clear loss.
constexpr uint32_t kConditionRounds = 5;

// A variant's output is checked once on each workload, which costs about as much as so many
// samples.
constexpr double kCheckSamples = 9;

double Cost(const v1::ConfirmReport& report) {
  double seconds = 0;
  const auto add = [&](const v1::Samples& samples) {
    for (const double each : samples.gpu_seconds()) seconds += each + kSampleOverheadSeconds;
  };
  for (const v1::HeatReport& heat : report.heats()) {
    add(heat.base());
    for (const auto& entry : heat.variants()) add(entry.second);
  }
  return seconds;
}

uint32_t Fewest(StagePacer::Rounds rounds, double seconds) {
  return seconds > kBriefSeconds ? rounds.fewest_if_long : rounds.fewest;
}

}  // namespace

void StagePacer::Observe(const v1::ConfirmReport& report, double seconds_taken,
                         double seconds_left) {
  seconds_left_ = seconds_left;
  // Restoring, checking and phases make a sample cost more than its time.
  pace_ = std::max(1.0, seconds_taken / (Cost(report) + 1e-9));
}

double StagePacer::StageSeconds() const { return kStageShare * (seconds_left_ + kGraceSeconds); }

double StagePacer::LastSampleSeconds() const { return SampleSeconds(-kGraceSeconds); }

// The time is scaled from the largest screened size, which is all that matters for a long kernel.
double StagePacer::BaseSeconds(const Workload& workload) const {
  const std::string setting = WorkloadName(WithSize(WithoutConditions(workload), 1));
  double seconds = 0;
  uint64_t size = 0;
  for (const v1::Speedup& speedup : screened_) {
    if (WorkloadName(WithSize(speedup.workload(), 1)) != setting) continue;
    seconds = std::max(seconds, speedup.base_seconds());
    size = std::max(size, Elements(speedup.workload()));
  }
  return size == 0 ? seconds
                   : seconds * static_cast<double>(Elements(workload)) / static_cast<double>(size);
}

double StagePacer::AffordableVariants(const std::vector<Workload>& workloads, size_t conditions,
                                      Rounds rounds) const {
  double each = 1e-9;
  for (const Workload& workload : workloads) {
    const double seconds = BaseSeconds(workload);
    const auto samples = static_cast<double>(Fewest(rounds, seconds) * (1 + conditions));
    each += (samples + kCheckSamples) * (seconds + kSampleOverheadSeconds);
  }
  return StageSeconds() / each;
}

std::map<std::string, uint32_t> StagePacer::RoundsOf(
    const Entries& entries, const std::map<std::string, Workload>& workloads, Rounds rounds,
    bool checks) const {
  std::map<std::string, uint32_t> each;
  double sampling = 1e-9;
  double checking = 0;
  for (const auto& [name, variants] : entries) {
    const double seconds = BaseSeconds(workloads.at(name));
    const double share = kBriefSeconds / std::max(kBriefSeconds, seconds);
    const bool plain = WorkloadName(WithoutConditions(workloads.at(name))) == name;
    each[name] = std::max(rounds.fewest,
                          static_cast<uint32_t>(share * (plain ? rounds.usual : kConditionRounds)));
    if (variants.empty()) continue;
    const double round =
        static_cast<double>(variants.size() + 1) * (seconds + kSampleOverheadSeconds);
    sampling += each[name] * pace_ * round;
    if (plain && checks) checking += kCheckSamples * round;
  }
  const double hurry = std::clamp((StageSeconds() - checking) / sampling, 0.0, 1.0);
  for (auto& [name, count] : each)
    count = std::max(Fewest(rounds, BaseSeconds(workloads.at(name))),
                     static_cast<uint32_t>(hurry * count));
  return each;
}

}  // namespace warpsweep

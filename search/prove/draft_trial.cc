#include "search/prove/draft_trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/results/result.h"
#include "core/results/statistics.h"

namespace warpsweep {
namespace {

// Drafts are tried once the latest so many full builds have taken so long on average.
constexpr size_t kLeastSeen = 4;
constexpr double kSlowCompileSeconds = 0.6;

// nvcc takes about this long to start. A full build by NVRTC would save that too, so it does not
// count as a draft's saving.
constexpr double kNvccStartSeconds = 0.3;

constexpr double kMostCostShare = 0.5;

// A few variants can agree by chance, so an early verdict needs a higher rank correlation.
constexpr size_t kFewestPairs = 10;
constexpr double kEarlyCorrelation = 0.85;
constexpr size_t kMostPairs = 16;
constexpr double kLeastCorrelation = 0.72;

// Drafts can tell good variants from bad ones, and yet miss the optimisation that makes the best.
constexpr double kMostErrorOfLeaders = 0.08;
constexpr double kEarlyErrorOfLeaders = 0.03;

// The trial sees the first variants to compile, which gain least from being optimised. So a later
// full build that is so many times as fast as its draft foretold ends the use of drafts.
constexpr double kMostSurprise = 1.25;

// Ties share their mean rank, and the mean of all ranks is 0.
std::vector<double> CentredRanks(const std::vector<double>& values) {
  std::vector<double> ranks;
  for (const double value : values) {
    const auto below = std::ranges::count_if(values, [&](double other) { return other < value; });
    const auto above = std::ranges::count_if(values, [&](double other) { return other > value; });
    ranks.push_back(static_cast<double>(below - above) / 2);
  }
  return ranks;
}

double RankCorrelation(const std::vector<double>& a, const std::vector<double>& b) {
  const std::vector<double> x = CentredRanks(a);
  const std::vector<double> y = CentredRanks(b);
  const auto dot = [](const auto& u, const auto& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
  };
  return dot(x, y) / std::max(1e-9, std::sqrt(dot(x, x) * dot(y, y)));
}

// Returns the standard deviation of log(full / draft), over the better half of the full builds.
double ErrorOfLeaders(const std::vector<double>& full, const std::vector<double>& drafts) {
  const double middle = Median(full);
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < full.size(); ++i) {
    if (full[i] < middle) continue;
    const double error = std::log(full[i] / std::max(drafts[i], 0.01 * full[i]));
    count += 1;
    sum += error;
    squares += error * error;
  }
  return std::sqrt(std::max(0.0, squares / count - sum * sum / count / count));
}

}  // namespace

void DraftTrial::AddFull(const v1::Measurement& measurement, double score) {
  const bool by_nvcc = measurement.compiler() == kNvcc;
  if (verdict_ != Verdict::kOpen || !(measurement.compile_seconds() > 0)) return;
  if (warm_up_ > 0) {
    --warm_up_;
    return;
  }
  const double seconds =
      std::max(0.1, measurement.compile_seconds() - (by_nvcc ? kNvccStartSeconds : 0));
  untried_.push_back({measurement.variant(), score, seconds});
  // The first compiles to end are the quickest, so the latest say more of the rest.
  if (untried_.size() + awaited_.size() + full_scores_.size() > kMostPairs) untried_.pop_front();
  latest_seconds_.push_back(seconds);
  if (latest_seconds_.size() > kLeastSeen) latest_seconds_.pop_front();
  slow_ = slow_ || (latest_seconds_.size() == kLeastSeen &&
                    std::reduce(latest_seconds_.begin(), latest_seconds_.end()) >=
                        kSlowCompileSeconds * kLeastSeen);
}

std::optional<v1::Variant> DraftTrial::Next() {
  if (!due()) return std::nullopt;
  const Full& full = awaited_[untried_.back().variant.name()] = untried_.back();
  untried_.pop_back();
  return full.variant;
}

void DraftTrial::Add(const v1::Measurement& measurement, double score) {
  const Full full = awaited_.extract(measurement.variant().name()).mapped();
  if (verdict_ != Verdict::kOpen) return;
  if (!measurement.draft()) return GiveUp();
  full_scores_.push_back(full.score);
  draft_scores_.push_back(score);
  full_seconds_ += full.seconds;
  draft_seconds_ += measurement.compile_seconds();
  if (full_scores_.size() >= kFewestPairs) Judge();
}

bool DraftTrial::Overturns(const std::string& variant, double draft_score, double full_score) {
  const double surprise = full_score / (scale_ * draft_score);
  if (!passed() || surprise <= kMostSurprise || full_score < Median(full_scores_)) return false;
  verdict_ = Verdict::kFailed;
  note_ = fmt::format(
      "drafts are no longer used, since {} is {:.2f} times as fast as its draft foretold; the "
      "drafts so far are built in full, as far as the budget allows",
      variant, surprise);
  return true;
}

void DraftTrial::Judge() {
  const bool last = full_scores_.size() >= kMostPairs;
  const double correlation = RankCorrelation(full_scores_, draft_scores_);
  const double share = draft_seconds_ / full_seconds_;
  const double error = ErrorOfLeaders(full_scores_, draft_scores_);
  const bool blind = error > kMostErrorOfLeaders;
  const bool sure = last || error <= kEarlyErrorOfLeaders;
  const bool passes = !blind && sure && share <= kMostCostShare &&
                      correlation >= (last ? kLeastCorrelation : kEarlyCorrelation);
  if (!passes && !last && !blind) return;
  verdict_ = passes ? Verdict::kPassed : Verdict::kFailed;
  note_ = fmt::format(
      "{}: on {} variants, they took {:.0f}% of the time to compile, and their rank correlation "
      "with the full builds was {:.2f}",
      passes ? "drafts screen the variants, and the leaders are built in full"
             : "drafts are not used",
      full_scores_.size(), 100 * share, correlation);
  if (blind) note_ += fmt::format(", but they misjudged the faster half by {:.0f}%", 100 * error);
  if (!passes) return;
  std::vector<double> ratios;
  for (size_t i = 0; i < full_scores_.size(); ++i) {
    if (draft_scores_[i] > 0) ratios.push_back(full_scores_[i] / draft_scores_[i]);
  }
  scale_ = Median(ratios);
}

}  // namespace warpsweep

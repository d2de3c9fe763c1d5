#include "search/prove/audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "core/space/space.h"

namespace warpsweep {
namespace {

constexpr double kNegligibleSeconds = 0.6e-6;
constexpr uint32_t kGlanceRounds = 5;
constexpr uint32_t kRetestRounds = 25;  // A loss counts only once it shows in these samples too.
constexpr int kDraws = 3;               // The first is across all sizes, and takes half the time.

// A tile's last wave makes speedups rise and fall with the size, so a loss may hide beside a size
// that gains less than this.
constexpr double kWeakSpeedup = 1.03;
constexpr double kNearOctaves = 0.2;

// After more tiles for each SM than these, one more adds too little to matter.
constexpr std::array<uint64_t, 10> kTilesPerSm{1, 2, 3, 4, 5, 6, 7, 8, 12, 16};
constexpr double kLeastWaveSeconds = 0.5;

// A warm sample is four calls after an untimed one, and every sample has a launch before it.
constexpr double kLaunchesPerSample = 3;

// Returns the base's time at a size, from that of the nearest proven size.
double BaseSeconds(const Audit::Claim& claim, uint64_t size) {
  if (size == 0)
    return std::ranges::max(claim.proven, {}, &v1::Speedup::base_seconds).base_seconds();
  const auto ratio = [&](const v1::Speedup& known) {
    return static_cast<double>(size) / static_cast<double>(Elements(known.workload()));
  };
  const v1::Speedup& nearest = *std::ranges::min_element(
      claim.proven, {}, [&](const v1::Speedup& known) { return std::abs(std::log(ratio(known))); });
  return nearest.base_seconds() * ratio(nearest);
}

}  // namespace

bool Loses(const Trial& trial, const std::string& variant, const std::string& workload,
           double floor) {
  if (trial.Count(variant, workload) == 0) return false;
  const v1::Speedup speedup = trial.Speedup(variant, workload);
  return speedup.speedup() < floor &&
         speedup.seconds() - speedup.base_seconds() > kNegligibleSeconds;
}

bool LosesUnder(const std::vector<std::string>& conditions, const Trial& trial,
                const std::string& variant, const std::vector<Workload>& workloads, double floor) {
  return std::ranges::any_of(workloads, [&](const Workload& workload) {
    return std::ranges::any_of(conditions, [&](const std::string& condition) {
      return Loses(trial, variant, WorkloadName(WithCondition(workload, condition)), floor);
    });
  });
}

Audit::Audit(Setup setup, std::vector<Claim> claims, const std::vector<uint64_t>& asked)
    : setup_(std::move(setup)),
      claims_(std::move(claims)),
      random_(setup_.seed),
      tried_(claims_.size()) {
  Heats heats;
  for (size_t c = 0; c < claims_.size(); ++c) {
    const Claim& claim = claims_[c];
    for (const uint64_t size : asked) {
      if (claim.low <= size && size <= claim.high) Try(c, size, true, heats);
    }
    if (setup_.sizes == 0 || claim.low == claim.high) continue;
    const uint64_t step = std::max<uint64_t>(setup_.rule.multiple(), 1);
    for (const uint64_t end : {(claim.low + step - 1) / step * step, claim.high / step * step})
      Try(c, end, false, heats);
  }
  TryNewWaves(heats);
  DrawAcross(heats);
  next_ = heats.Lease();
}

double Audit::Cost(const Claim& claim, uint64_t size) const {
  const auto samples = static_cast<double>((setup_.conditions.size() + 1) * 2 * kGlanceRounds);
  return samples * (kLaunchesPerSample * BaseSeconds(claim, size) + 2 * kSampleOverheadSeconds);
}

void Audit::Try(size_t claim, uint64_t size, bool every_setting, Heats& heats) {
  const Claim& tried = claims_[claim];
  if (size < tried.low || size > tried.high || (size != 0 && !Follows(setup_.rule, size))) return;
  std::set<std::string> proven;
  std::map<std::string, Workload> settings;
  for (const v1::Speedup& speedup : tried.proven) {
    proven.insert(WorkloadName(speedup.workload()));
    const Workload sized = size == 0 ? speedup.workload() : WithSize(speedup.workload(), size);
    settings[WorkloadName(sized)] = sized;
  }
  // The settings take turns by size, so that claims which share a size also share its heats.
  const size_t turn = Random(size).Below(settings.size());
  for (size_t s = 0; const auto& [name, plain] : settings) {
    if (s++ != turn && !every_setting) continue;
    std::vector<Workload> workloads;
    if (!proven.contains(name)) workloads.push_back(plain);
    for (const std::string& condition : setup_.conditions)
      workloads.push_back(WithCondition(plain, condition));
    for (const Workload& workload : workloads) {
      if (tried_[claim].emplace(WorkloadName(workload), workload).second)
        heats.Add(workload, kGlanceRounds, tried.variant);
    }
  }
}

void Audit::TrySome(const std::vector<std::pair<size_t, uint64_t>>& sizes, double seconds,
                    Heats& heats) {
  std::vector<double> costs;
  costs.reserve(sizes.size());
  for (const auto& [claim, size] : sizes) costs.push_back(Cost(claims_[claim], size));
  const auto expected = [&](double cap) {
    double sum = 0;
    for (const double cost : costs) sum += std::min(cost, cap);
    return sum;
  };
  double cap = seconds;
  while (expected(cap) > seconds) cap *= 0.9;
  for (size_t i = 0; i < sizes.size(); ++i) {
    // Claims that share a size are kept or thinned out together.
    if (Random(sizes[i].second + setup_.seed).Uniform() * costs[i] < cap)
      Try(sizes[i].first, sizes[i].second, false, heats);
  }
}

// A variant is at its worst just past a size that gives every SM the same number of its tiles. Such
// a loss can be too narrow for random sizes to find, so these are tried even when time is short.
void Audit::TryNewWaves(Heats& heats) {
  if (setup_.sizes == 0 || !setup_.tile) return;
  std::vector<std::pair<size_t, uint64_t>> sizes;
  for (size_t c = 0; c < claims_.size(); ++c) {
    const uint64_t tile = setup_.tile(claims_[c].variant);
    for (const uint64_t each : kTilesPerSm) {
      const uint64_t size = (each * setup_.sm_count + 2) * tile;
      if (size != 0 && claims_[c].low <= size && size <= claims_[c].high)
        sizes.emplace_back(c, size);
    }
  }
  TrySome(sizes, std::max(kLeastWaveSeconds, setup_.seconds / 4), heats);
}

void Audit::DrawAcross(Heats& heats) {
  ++draws_;
  if (claims_.empty() || std::ranges::max(claims_, {}, &Claim::high).high == 0) return;
  const auto low = static_cast<double>(std::ranges::min(claims_, {}, &Claim::low).low);
  const auto high = static_cast<double>(std::ranges::max(claims_, {}, &Claim::high).high);
  const uint64_t step = std::max<uint64_t>(setup_.rule.multiple(), 1);
  std::vector<std::pair<size_t, uint64_t>> sizes;
  for (size_t i = 0; i < setup_.sizes; ++i) {
    const double share =
        (static_cast<double>(i) + random_.Uniform()) / static_cast<double>(setup_.sizes);
    const uint64_t size = static_cast<uint64_t>(low * std::pow(high / low, share)) / step * step;
    for (size_t c = 0; c < claims_.size(); ++c) {
      if (claims_[c].low <= size && size <= claims_[c].high) sizes.emplace_back(c, size);
    }
  }
  TrySome(sizes, setup_.seconds / 2, heats);
}

void Audit::DrawNearWeakest(Heats& heats) {
  ++draws_;
  const uint64_t step = std::max<uint64_t>(setup_.rule.multiple(), 1);
  std::vector<std::tuple<double, size_t, uint64_t>> weak;
  for (size_t c = 0; c < claims_.size(); ++c) {
    const std::vector<Span> kept = Kept(c);
    for (const auto& [size, point] : Points(c)) {
      const double shifted =
          static_cast<double>(size) * std::exp2(kNearOctaves * (2 * random_.Uniform() - 1));
      const uint64_t near = static_cast<uint64_t>(shifted) / step * step;
      const auto holds = [&](const Span& span) { return span.low < near && near < span.high; };
      if (point.worst < kWeakSpeedup && std::ranges::any_of(kept, holds))
        weak.emplace_back(point.worst, c, near);
    }
  }
  std::ranges::sort(weak);
  std::vector<std::pair<size_t, uint64_t>> sizes;
  for (const auto& [worst, claim, size] : weak | std::views::take(setup_.sizes / 2))
    sizes.emplace_back(claim, size);
  TrySome(sizes, setup_.seconds / 2 / (kDraws - 1), heats);
}

void Audit::Take(const v1::ConfirmReport& report) {
  for (const v1::HeatReport& heat : report.heats()) trial_.Add(heat);
  Heats heats;
  for (size_t c = 0; c < claims_.size(); ++c) {
    const Claim& claim = claims_[c];
    const std::string& name = claim.variant.name();
    if (report.failures().contains(name)) {
      // The confirmation takes a variant that has failed out of every place.
      tried_[c].clear();
      claims_[c].low = claims_[c].high + 1;
      continue;
    }
    for (const auto& [key, workload] : tried_[c]) {
      if (trial_.Count(name, key) < kRetestRounds && Loses(trial_, name, key, claim.floor))
        heats.Add(workload, kRetestRounds, claim.variant);
    }
  }
  if (draws_ < kDraws) DrawNearWeakest(heats);
  next_ = heats.Lease();
}

std::map<uint64_t, Audit::Point> Audit::Points(size_t claim) const {
  const Claim& tried = claims_[claim];
  std::map<uint64_t, Point> points;
  for (const v1::Speedup& speedup : tried.proven) {
    Point& point = points[Elements(speedup.workload())];
    point.worst = std::min(point.worst, speedup.speedup());
  }
  const std::string& name = tried.variant.name();
  for (const auto& [key, workload] : tried_[claim]) {
    if (trial_.Count(name, key) == 0) continue;
    Point& point = points[Elements(workload)];
    const double speedup = trial_.Against(name, kBase, key).value;
    const bool lost = Loses(trial_, name, key, tried.floor);
    if (std::pair(!lost, speedup) < std::pair(!point.lost, point.worst))
      point = {speedup, lost, key};
  }
  return points;
}

std::vector<Audit::Span> Audit::Kept(size_t claim) const {
  const std::map<uint64_t, Point> by_size = Points(claim);
  std::vector<std::pair<uint64_t, Point>> points(by_size.begin(), by_size.end());
  // A loss takes with it the neighbours that do not gain, since the next loss is likely among them.
  const auto spread = [](auto&& in_order) {
    bool beside_loss = false;
    for (auto& [size, point] : in_order)
      beside_loss = point.lost = point.lost || (beside_loss && point.worst < 1);
  };
  spread(points);
  spread(points | std::views::reverse);
  std::vector<Span> spans;
  for (size_t p = 0; p < points.size(); ++p) {
    if (points[p].second.lost) continue;
    if (p == 0 || points[p - 1].second.lost)
      spans.push_back({p == 0 ? claims_[claim].low : points[p].first, 0});
    spans.back().high = p + 1 == points.size() ? claims_[claim].high : points[p].first;
  }
  return spans;
}

std::string Audit::WorstLoss(size_t claim) const {
  Point worst;
  for (const auto& [size, point] : Points(claim)) {
    if (point.lost && point.worst < worst.worst) worst = point;
  }
  if (!worst.lost) return "";
  const Workload& workload = tried_[claim].at(worst.workload);
  Workload named = workload;
  for (const char* condition : {kWarm, kMisaligned}) named.mutable_fields()->erase(condition);
  return fmt::format("{:.3f} at {}{}{}", worst.worst, WorkloadName(named),
                     workload.fields().contains(kWarm) ? " on a warm cache" : "",
                     workload.fields().contains(kMisaligned) ? " with misaligned pointers" : "");
}

}  // namespace warpsweep

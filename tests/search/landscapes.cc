#include "tests/search/landscapes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

#include "core/random.h"
#include "core/results/statistics.h"

namespace warpsweep {
namespace {

constexpr std::array<double, 4> kWeights{0.172, 0.261, 0.281, 0.286};

double Bell(double distance) { return std::exp(-distance * distance); }

Space ScanSpace() {
  return Space({{"lookback",
                 {Range("ipt", "7:24"), Range("tpb", "128:1024:32"), Range("ns", "0:2048:4", true),
                  Range("dcid", "0:7"), Range("l2w", "0:1200:5", true), Range("trp", "0:1"),
                  Range("ld", "0:1")}},
                {"lookahead",
                 {Range("wrps", "1:8"), Range("lbi", "1:8"), Range("ipt", "8:256:8"),
                  Range("lbs", "-2:2"), Range("bis", "-2:2")}}});
}

std::optional<Identity> IdentifyScan(const Point& point, int rounds) {
  Indexes x = point.indexes;
  uint64_t kernel = point.algorithm;
  for (int i = 0; i < rounds; ++i) kernel = Mix(kernel);
  if (point.algorithm == ScanLandscape::kLookahead) {
    if ((x[0] + 1) * (x[2] + 1) > 56) return std::nullopt;
    for (const uint32_t index : x) kernel = Mix(kernel, index);
    return Identity{kernel, kernel};
  }
  x[1] = std::min(x[1], (12288 / (x[0] + 7) - 128) / 32);  // Large blocks are scaled down.
  for (const size_t p : {0, 1, 3, 5, 6}) kernel = Mix(kernel, x[p]);
  return Identity{Mix(Mix(kernel, x[3] == 0 ? 0 : x[2]), x[4]), kernel};
}

class Fleet {
 public:
  Fleet(const ScanLandscape& landscape, Strategy& strategy)
      : landscape_(landscape), strategy_(strategy) {}

  FleetOutcome Run(double seconds) {
    for (int tick = 0; tick * kTick < seconds; ++tick) {
      const double now = tick * kTick;
      while (!leases_.empty() && leases_.begin()->first <= now) {
        const Lease lease = std::move(leases_.extract(leases_.begin()).mapped());
        compiling_ -= lease.compiles ? 1 : 0;
        for (const Point& point : lease.points) Report(point);
      }
      while (compiling_ < kLeases && Ask({16, 1 + random_.Below(2)}, now)) ++compiling_;
      Ask({16, 0}, now);
    }
    return outcome_;
  }

 private:
  static constexpr double kTick = 0.05;
  static constexpr size_t kLeases = 20;

  struct Lease {
    std::vector<Point> points;
    bool compiles;
  };

  static double CompileSeconds(const Point& point) {
    return point.algorithm == ScanLandscape::kLookahead ? 4 : 1;
  }

  bool Ask(const Request& request, double now) {
    std::vector<Point> points = strategy_.Propose(request);
    if (points.empty()) return false;
    double ready = now;
    size_t compiles = 0;
    for (const Point& point : points) {
      const auto identity = landscape_.domain().Identify(point);
      if (!identity || !policies_.insert(identity->policy).second ||
          point.algorithm != points[0].algorithm ||
          (request.new_kernels == 0 && !working_.contains(identity->kernel))) {
        ++outcome_.broken_promises;
      } else if (compiled_.insert(identity->kernel).second) {
        double& core = *std::ranges::min_element(cores_);
        core = std::max(core, now) + CompileSeconds(point);
        ready = std::max(ready, core);
        ++compiles;
      }
    }
    if (compiles > request.new_kernels || points.size() > request.variants) {
      ++outcome_.broken_promises;
    }
    leases_.emplace(ready + 2 * kTick, Lease{std::move(points), request.new_kernels > 0});
    return true;
  }

  void Report(const Point& point) {
    const Observation truth = landscape_.Truth(point);
    Observation seen = truth;
    const uint64_t kernel = landscape_.domain().Identify(point).value_or(Identity{}).kernel;
    if (reported_.insert(kernel).second) {
      seen.compile_seconds = CompileSeconds(point);
      ++outcome_.kernels[point.algorithm];
    }
    if (!seen.speedups.empty()) {
      working_.insert(kernel);
      for (double& speedup : seen.speedups) {
        speedup *= 1 + 0.0245 * (random_.Uniform() - random_.Uniform());
      }
      seen.score = WeightedMean(seen.speedups, kWeights);
      if (seen.score > seen_score_) outcome_.score = truth.score;
      if (seen.speedups.back() > seen_last_) outcome_.last_speedup = truth.speedups.back();
      seen_score_ = std::max(seen_score_, seen.score);
      seen_last_ = std::max(seen_last_, seen.speedups.back());
    }
    strategy_.Observe(seen);
    ++outcome_.observations;
  }

  const ScanLandscape& landscape_;
  Strategy& strategy_;
  Random random_{1};
  std::array<double, 16> cores_{};       // When each is free.
  std::multimap<double, Lease> leases_;  // By when they are reported.
  size_t compiling_ = 0;
  std::unordered_set<uint64_t> policies_;
  std::set<uint64_t> compiled_;
  std::set<uint64_t> reported_;
  std::set<uint64_t> working_;
  double seen_score_ = 0;
  double seen_last_ = 0;
  FleetOutcome outcome_{.kernels = {0, 0}};
};

Space RuggedSpace() {
  return Space(
      {{.parameters = {Range("x", "8:96:8"), Range("y", "1,2,4,8,16,32"), Range("items", "1:8"),
                       Range("unroll", "0,2,4,8"), Range("layout", "column,row,skewed,tiled"),
                       Range("cache", "0:1")}}});
}

std::optional<Identity> IdentifyRugged(const Space& /*space*/, const Point& point) {
  if ((8 * (point.indexes[0] + 1) << point.indexes[1]) > 1024) return std::nullopt;
  uint64_t hash = 0;
  for (const uint32_t index : point.indexes) hash = Mix(hash, index);
  return Identity{hash, hash};
}

}  // namespace

ScanLandscape::ScanLandscape(uint64_t seed, int identify_rounds)
    : seed_(seed), domain_(ScanSpace(), [identify_rounds](const Space&, const Point& point) {
        return IdentifyScan(point, identify_rounds);
      }) {}

double ScanLandscape::Draw(uint64_t what) const { return Random(Mix(seed_, what)).Uniform(); }

std::vector<double> ScanLandscape::Lookback(const Indexes& indexes) const {
  const double items = indexes[0] + 7;
  const double threads = std::min(128.0 + 32 * indexes[1], 32 * std::floor(384 / items));
  const uint32_t dcid = indexes[3];
  if (Draw(Mix(indexes[0], static_cast<uint64_t>(threads))) < 0.03) return {};
  const double ns = dcid == 0 ? 0.5 : indexes[2] / 512.0 - Draw(10 + dcid);
  const double l2w = indexes[4] / 240.0 - Draw(20 + dcid);
  const double kind = dcid == 1 + static_cast<uint32_t>(7 * Draw(1)) ? 1 : 0.8 * Draw(30 + dcid);
  const double delay = (0.5 + 0.5 * kind) * Bell(std::hypot(ns / 0.3, l2w / 0.5));
  const double block = Bell(std::log2(threads / (192 + 256 * Draw(2))) / 2);
  std::vector<double> speedups;
  for (const double tile : {2500.0, 3500.0, 5000.0, 6000.0}) {
    const double shape = block * Bell(std::log2(items * threads / tile) / 2);
    speedups.push_back(kBestLookback * (0.6 + 0.4 * shape) * (0.88 + 0.12 * delay) *
                       (indexes[5] == 1 ? 1 : 0.7) * (indexes[6] == 0 ? 1 : 0.98) *
                       (indexes[0] % 2 == 0 ? 1 : 0.97));
  }
  return speedups;
}

std::vector<double> ScanLandscape::Lookahead(const Indexes& indexes) const {
  const double warps = indexes[0] + 1;
  const double items = 8.0 * (indexes[2] + 1);
  const double best_warps = 2 + std::floor(2 * Draw(3));
  const double best_items = 8 * std::floor((22 + 24 * Draw(4)) / best_warps);
  const double tile = std::log2(warps * items / (best_warps * best_items));
  const double rest = std::hypot((indexes[1] - std::floor(8 * Draw(5))) / 8,
                                 (indexes[3] - std::floor(5 * Draw(6))) / 6,
                                 (indexes[4] - std::floor(5 * Draw(7))) / 6);
  const double peak = Bell(std::hypot(tile / 0.5, std::log2(warps / best_warps) / 0.8, rest));
  const double last = kBestLookahead * (0.3 + 0.35 * Bell(tile / 2) + 0.35 * peak);
  // Small tiles are best at the small sizes, so the score points away from the peak.
  const double small = 0.55 - 0.2 * warps * items / 448;
  return {small, small, 0.6 + 0.2 * last, last};
}

Observation ScanLandscape::Truth(const Point& point) const {
  Observation truth{
      point, point.algorithm == kLookback ? Lookback(point.indexes) : Lookahead(point.indexes)};
  if (!truth.speedups.empty()) truth.score = WeightedMean(truth.speedups, kWeights);
  return truth;
}

FleetOutcome RunFleet(const ScanLandscape& landscape, Strategy& strategy, double seconds) {
  return Fleet(landscape, strategy).Run(seconds);
}

RuggedLandscape::RuggedLandscape(uint64_t seed, uint64_t gpu)
    : seed_(seed), gpu_(gpu), domain_(RuggedSpace(), IdentifyRugged) {
  const Algorithm& algorithm = domain_.space().algorithms()[0];
  for (uint64_t i = 0; i < algorithm.size(); ++i) {
    const Point point{0, algorithm.At(i)};
    if (domain_.Identify(point)) optimum_ = std::max(optimum_, Truth(point).score);
  }
}

double RuggedLandscape::Draw(uint64_t what) const {
  const uint64_t key = Mix(seed_, what);
  return 1.4 * Random(key).Uniform() + 0.6 * Random(Mix(key, gpu_)).Uniform() - 1;
}

Observation RuggedLandscape::Truth(const Point& point) const {
  const Indexes& x = point.indexes;
  const uint32_t threads = 8 * (x[0] + 1) << x[1];
  const double registers = (x[2] + 1.0) * (x[3] + 1.0);
  if (registers * threads > 12000 + 4000 * Draw(0)) return {point};
  double cost = 0.06 * std::pow(std::log2(threads) - 7.5 - 2 * Draw(1), 2) +
                0.15 * std::pow(std::log2(x[2] + 1) - 1.5 - 1.5 * Draw(2), 2) +
                0.4 * (1 - threads / (32 * std::ceil(threads / 32.0))) +
                (registers > 16 + 8 * Draw(3) ? 0.4 : 0);
  uint64_t hash = 0;
  for (uint64_t p = 0; p < x.size(); ++p) {
    const uint64_t q = (p + 1 + Mix(seed_, p) % (x.size() - 1)) % x.size();
    cost += 0.15 * Draw(Mix(10 + p, x[p])) + 0.08 * Draw(Mix(Mix(20 + p, x[p]), x[q]));
    hash = Mix(hash, x[p]);
  }
  const double speedup = std::exp(-cost + 0.03 * Draw(hash));
  return {point, {speedup}, speedup};
}

}  // namespace warpsweep

#include "search/choose/auto_strategy.h"

#include <algorithm>
#include <cmath>

#include "search/choose/sampling.h"
#include "search/choose/surroundings.h"

namespace warpsweep {
namespace {

// Choosing a batch takes cubic time.
constexpr size_t kMaxBatch = 128;

// This limits a batch's compile time, since nothing is learned until all its kernels are compiled.
constexpr double kBatchSeconds = 4;
// This many settings are enough to judge a new kernel. Kernels that do well get more later.
constexpr size_t kFirstSettings = 8;

// An algorithm keeps a full share of the compilers until this many of its kernels are measured,
// and afterwards never gets less than the least share.
constexpr size_t kTrialKernels = 100;
constexpr double kLeastShare = 0.3;

// Trailing the best by this much on an objective makes it e times less worth pursuing.
constexpr double kTrail = 0.05;

// An objective counts for more where gains have been found, up to a point.
constexpr double kGainWeight = 10;
constexpr double kMaxGain = 0.3;

}  // namespace

AutoStrategy::AutoStrategy(const Domain& domain, const StrategyOptions& options)
    : domain_(domain), random_(options.seed), walk_(domain, random_.Next()) {
  const std::vector<Algorithm>& algorithms = domain.space().algorithms();
  branches_.reserve(algorithms.size());
  for (uint32_t a = 0; a < algorithms.size(); ++a) {
    branches_.push_back({a, KernelSearch(domain, ledger_, a, options.priors, random_.Next())});
    if (HasSettings(algorithms[a])) {
      branches_.back().settings.emplace(domain, ledger_, a, random_.Next());
    }
  }
}

std::vector<double> AutoStrategy::Prospects(const Branch& branch) const {
  if (branch.best.empty()) return {kLeastShare};
  std::vector<double> prospects;
  prospects.reserve(best_.size());
  for (size_t o = 0; o < best_.size(); ++o) {
    const double gain = std::clamp(branch.best[o] - 1.0, 0.0, kMaxGain);
    prospects.push_back(std::exp((branch.best[o] / best_[o] - 1) / kTrail) *
                        (1 + kGainWeight * gain));
  }
  return prospects;
}

std::vector<AutoStrategy::Branch*> AutoStrategy::Queue() {
  std::vector<double> merits;
  merits.reserve(branches_.size());
  for (const Branch& branch : branches_) merits.push_back(std::ranges::max(Prospects(branch)));
  const double most = std::ranges::max(merits);
  std::vector<float> claims;
  for (const Branch& branch : branches_) {
    const double share = branch.kernels.measured() < kTrialKernels
                             ? 1
                             : std::max(kLeastShare, merits[branch.algorithm] / most);
    const double cost = (branch.compile_seconds + 1) / static_cast<double>(branch.compiles + 1);
    const auto kernels = static_cast<double>(branch.kernels.measured() + branch.kernels.pending());
    // The claim is halfway between equal numbers of kernels and equal time, since a model needs
    // numbers.
    claims.push_back(static_cast<float>(-kernels * std::sqrt(cost) / share));
  }
  std::vector<Branch*> queue;
  for (const size_t a : Top(claims, claims.size())) queue.push_back(&branches_[a]);
  return queue;
}

void AutoStrategy::StartFrom(const Start& start) {
  std::vector<Point> points = start.hunches;
  std::ranges::move(Surroundings(domain_, start.usual), std::back_inserter(points));
  for (Point& point : points) {
    std::vector<Indexes>& openers = branches_[point.algorithm].openers;
    if (domain_.Identify(point)) openers.insert(openers.begin(), std::move(point.indexes));
  }
}

size_t AutoStrategy::BatchSize(const Branch& branch, const Request& request) const {
  size_t count = std::min({request.new_kernels, request.variants, kMaxBatch});
  if (request.together) return count;
  const auto compiled = [](const Branch& any) { return any.compiles > 0; };
  if (branch.compiles == 0 && std::ranges::any_of(branches_, compiled)) {
    count = 1;  // This algorithm compiles slower than the others, or it would have results too.
  } else if (branch.compiles > 0) {
    const double each = branch.compile_seconds / static_cast<double>(branch.compiles);
    count = static_cast<size_t>(std::clamp(kBatchSeconds / each, 1.0, static_cast<double>(count)));
  }
  return count;
}

void AutoStrategy::Open(Branch& branch, const Request& request, std::vector<Point>& points) {
  const size_t count = BatchSize(branch, request);
  const size_t each = std::min(request.variants / count, kFirstSettings);
  const size_t objective = DrawWeighted(Prospects(branch), random_);
  std::vector<KernelSearch::Choice> choices;
  for (; !branch.openers.empty() && choices.size() < count; branch.openers.pop_back())
    choices.push_back({branch.openers.back(), true});
  if (choices.size() < count)
    std::ranges::move(branch.kernels.Choose(objective, count - choices.size(), request.seconds),
                      std::back_inserter(choices));
  for (KernelSearch::Choice& choice : choices) {
    const Point point{branch.algorithm, std::move(choice.indexes)};
    const auto identity = domain_.Identify(point);
    if (!identity || (branch.settings && ledger_.State(*identity) != Ledger::Kernel::kNew))
      continue;
    const size_t before = points.size();
    if ((!branch.settings || choice.whole) && ledger_.Take(*identity)) points.push_back(point);
    if (branch.settings) {
      branch.settings->Vary(point, objective, before + each - points.size(), points);
    }
    if (points.size() > before) branch.kernels.Expect(point.indexes, *identity);
  }
}

void AutoStrategy::Refine(Branch& branch, size_t count, std::vector<Point>& points) {
  if (!branch.settings || branch.best.empty()) return;
  const size_t before = points.size();
  branch.settings->Refine(DrawWeighted(Prospects(branch), random_), count, points);
  branch.refined += points.size() - before;
}

void AutoStrategy::RefineAny(size_t count, std::vector<Point>& points) {
  std::vector<double> weights;
  weights.reserve(branches_.size());
  for (const Branch& branch : branches_) {
    weights.push_back(branch.settings ? std::ranges::max(Prospects(branch)) : 0);
  }
  const size_t first = DrawWeighted(weights, random_);
  for (size_t i = 0; i < branches_.size() && points.empty(); ++i) {
    Refine(branches_[(first + i) % branches_.size()], count, points);
  }
}

void AutoStrategy::Sweep(const Request& request, std::vector<Point>& points) {
  while (points.empty()) {
    // One kernel at a time keeps a lease to one algorithm.
    std::vector<Point> walked =
        walk_.Propose({request.variants, branches_.size() > 1 ? 1 : request.new_kernels});
    if (walked.empty()) return;
    for (Point& point : walked) {
      const auto identity = domain_.Identify(point);
      if (!identity) continue;
      const bool is_new = ledger_.State(*identity) == Ledger::Kernel::kNew;
      if (!ledger_.Take(*identity)) continue;
      if (is_new) branches_[point.algorithm].kernels.Expect(point.indexes, *identity);
      points.push_back(std::move(point));
    }
  }
}

std::vector<Point> AutoStrategy::Propose(const Request& request) {
  std::vector<Point> points;
  if (request.variants == 0) return points;
  if (request.new_kernels > 0) {
    for (Branch* branch : Queue()) {
      // Settings get their turn even from a caller that always allows new kernels.
      if (branch->refined + kFirstSettings < branch->kernels.measured()) {
        Refine(*branch, request.variants, points);
      }
      if (points.empty()) Open(*branch, request, points);
      if (!points.empty()) return points;
    }
  }
  RefineAny(request.variants, points);
  if (request.new_kernels > 0) Sweep(request, points);
  return points;
}

std::vector<float> AutoStrategy::Objectives(const Observation& observation) const {
  if (observation.speedups.empty()) return {};
  std::vector<float> values{static_cast<float>(observation.score)};
  if (observation.speedups.size() > 1) {
    for (const double speedup : observation.speedups) values.push_back(static_cast<float>(speedup));
  }
  const bool valid = std::ranges::all_of(values, [](float v) { return v > 0 && std::isfinite(v); });
  if (!valid || (!best_.empty() && values.size() != best_.size())) values.clear();
  return values;
}

void AutoStrategy::Observe(const Observation& observation) {
  const auto identity = domain_.Identify(observation.point);
  if (!identity) return;
  ledger_.Record(*identity, observation.KernelMayWork());
  walk_.Observe(observation);

  Branch& branch = branches_[observation.point.algorithm];
  if (observation.compile_seconds > 0) {
    branch.compile_seconds += observation.compile_seconds;
    ++branch.compiles;
    branch.kernels.ObserveCost(observation.point, observation.compile_seconds);
  }
  const std::vector<float> values = Objectives(observation);
  branch.kernels.Observe(observation.point.indexes, *identity, values);
  if (values.empty()) return;
  if (branch.settings) branch.settings->Observe(observation.point.indexes, *identity, values);
  for (std::vector<float>* best : {&best_, &branch.best}) {
    best->resize(values.size());
    for (size_t o = 0; o < values.size(); ++o) (*best)[o] = std::max((*best)[o], values[o]);
  }
}

}  // namespace warpsweep

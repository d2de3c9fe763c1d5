#include "search/choose/kernel_search.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "search/choose/sampling.h"

namespace warpsweep {
namespace {

// A model is asked once this many kernels are proposed, and half as many are measured.
constexpr size_t kColdStarts = 10;
constexpr size_t kWarmStarts = 6;
constexpr size_t kStartCandidates = 32;
constexpr float kWidestGap = 100;

// These bound the cost of a choice, however many results there are.
constexpr size_t kMaxTraining = 200;
constexpr size_t kMaxPending = 48;
constexpr size_t kMaxFacts = 40'000;
constexpr size_t kRandomCandidates = 150;
constexpr size_t kLocalCandidates = 150;
constexpr size_t kClimbingCandidates = 100;
constexpr size_t kDrawsPerCandidate = 4;
constexpr size_t kRunnersUp = 32;

// New candidates are neighbours of this many of the best.
constexpr size_t kParents = 12;

// A kernel's expected gain is divided by this power of its cost, or by the second if the search
// would end before the kernel is compiled.
constexpr double kCostPower = 1;
constexpr double kLateCostPower = 8;

// Every so many choices ignore the priors, so that a wrong prior cannot hide a region.
constexpr size_t kColdPeriod = 3;

// These set the Hyperparameters::Group of each prior's prediction.
constexpr float kPriorTrend = 0.1F;
constexpr float kPriorWeight = 0.005F;
constexpr float kPriorDoubt = 1.5F;

// Draws a position below `size`, and favours early positions.
size_t DrawEarly(size_t size, Random& random) { return random.Below(random.Below(size) + 1); }

}  // namespace

// Collects distinct kernels that could be proposed.
class KernelSearch::Pool {
 public:
  explicit Pool(KernelSearch& search) : search_(search) {}

  void Offer(Indexes kernel) {
    if (offered_.insert(HashIndexes(kernel)).second && search_.IsNew(kernel)) {
      fresh_.push_back(std::move(kernel));
    }
  }

  void Exclude(const Indexes& kernel) { offered_.insert(HashIndexes(kernel)); }

  // Tries a bounded number of draws to add `count`.
  template <typename Draw>
  void Fill(size_t count, Draw draw) {
    const size_t goal = fresh_.size() + count;
    for (size_t i = 0; i < count * kDrawsPerCandidate && fresh_.size() < goal; ++i) Offer(draw());
  }

  // Returns the kernels added since the last call.
  std::vector<Indexes> Take() { return std::exchange(fresh_, {}); }

 private:
  KernelSearch& search_;
  std::unordered_set<uint64_t> offered_;
  std::vector<Indexes> fresh_;
};

KernelSearch::KernelSearch(const Domain& domain, const Ledger& ledger, uint32_t algorithm,
                           const std::vector<Prior>& priors, uint64_t seed)
    : domain_(domain),
      ledger_(ledger),
      algorithm_(domain.space().algorithms()[algorithm]),
      probe_{algorithm},
      random_(seed),
      features_(algorithm_),
      warm_start_(priors, algorithm, features_, random_) {}

uint64_t KernelSearch::Key(const Identity& identity) const {
  return HasSettings(algorithm_) ? identity.kernel : identity.policy;
}

std::optional<Identity> KernelSearch::Identify(const Indexes& kernel) {
  const auto [entry, unknown] = facts_.try_emplace(HashIndexes(kernel));
  std::optional<Identity>& identity = entry->second.identity;
  if (unknown) {
    probe_.indexes = kernel;
    identity = domain_.Identify(probe_);
  }
  return identity;
}

bool KernelSearch::IsNew(const Indexes& kernel) {
  const std::optional<Identity> identity = Identify(kernel);
  if (!identity) return false;
  return HasSettings(algorithm_) ? ledger_.State(*identity) == Ledger::Kernel::kNew
                                 : !ledger_.Taken(*identity);
}

Indexes KernelSearch::RandomKernel() {
  const uint64_t count = domain_.CountCandidates(probe_.algorithm);
  if (count == 0) return Indexes(algorithm_.parameters.size());
  return domain_.Candidate(probe_.algorithm, random_.Below(count));
}

Indexes KernelSearch::Neighbour(Indexes kernel) {
  const std::vector<size_t>& parameters = features_.parameters();
  do {
    const size_t p = parameters[random_.Below(parameters.size())];
    const size_t size = algorithm_.parameters[p].values.size();
    kernel[p] = random_.Below(2) == 0 ? Step(kernel[p], size, random_)
                                      : static_cast<uint32_t>(random_.Below(size));
    if (domain_.guided() && !Identify(kernel)) domain_.Repair(p, kernel, random_);
  } while (random_.Below(5) < 2);
  return kernel;
}

KernelSearch::Objective& KernelSearch::GetObjective(size_t objective) {
  while (objectives_.size() <= objective) {
    Objective& added = objectives_.emplace_back(Objective{
        std::vector<float>(kernels_.size()), {features_.expected()}, {features_.expected()}});
    added.warm.hyper.groups.insert(
        added.warm.hyper.groups.end(), warm_start_.models().size(),
        {.expected = std::log(kPriorWeight), .trend = kPriorTrend, .doubt = kPriorDoubt});
  }
  return objectives_[objective];
}

Rows KernelSearch::Describe(const std::vector<Indexes>& kernels, bool warm) {
  Rows rows;
  if (!warm) {
    for (const Indexes& kernel : kernels) features_.Append(kernel, rows);
    return rows;
  }
  std::vector<Facts*> all;
  std::vector<Facts*> missing;
  for (const Indexes& kernel : kernels) {
    // A kernel that is not in the cache has been proposed, so it needs no identity to be refused.
    Facts* facts = all.emplace_back(&facts_[HashIndexes(kernel)]);
    if (std::exchange(facts->predicted, true)) continue;
    missing.push_back(facts);
    features_.Append(kernel, rows);
  }
  const std::vector<GaussianProcess>& priors = warm_start_.models();
  for (size_t p = 0; p < priors.size() && !missing.empty(); ++p) {
    const std::vector<float> means = priors[p].Means(rows);
    for (size_t i = 0; i < missing.size(); ++i) missing[i]->predictions[p] = means[i];
  }
  rows.clear();
  for (size_t i = 0; i < kernels.size(); ++i) {
    features_.Append(kernels[i], rows);
    std::copy_n(all[i]->predictions.begin(), priors.size(), std::back_inserter(rows));
  }
  return rows;
}

GaussianProcess KernelSearch::Fit(const Objective& objective, const std::vector<size_t>& training,
                                  Model& model, bool warm) {
  std::vector<Indexes> kernels;
  std::vector<float> values;
  for (const size_t i : training) {
    kernels.push_back(kernels_[i]);
    values.push_back(objective.values[i]);
  }
  const std::vector<float> targets = RankScores(values);
  Rows rows = Describe(kernels, warm);
  // The more results there are, the less another result changes what they teach.
  if (measured() > model.learned_at + model.learned_at / 32) {
    Learn(rows, targets, training.size() < kMaxTraining / 2 ? 3 : 1, model.hyper);
    model.learned_at = measured();
  }
  kernels.clear();
  for (size_t i = pending() - std::min(pending(), kMaxPending); i < pending(); ++i) {
    kernels.push_back(pending_[i].second);
  }
  std::ranges::copy(Describe(kernels, warm), std::back_inserter(rows));
  return {model.hyper, rows, targets};
}

std::vector<Indexes> KernelSearch::ChooseApart(size_t count) {
  std::vector<Indexes> taken = kernels_;
  for (size_t i = pending() - std::min(pending(), kMaxPending); i < pending(); ++i) {
    taken.push_back(pending_[i].second);
  }
  std::vector<Indexes> chosen;
  while (chosen.size() < count) {
    Pool pool(*this);
    for (const Indexes& kernel : chosen) pool.Exclude(kernel);
    pool.Fill(kStartCandidates, [&] { return RandomKernel(); });
    const std::vector<Indexes> candidates = pool.Take();
    if (candidates.empty()) break;
    std::vector<float> gaps(candidates.size(), kWidestGap);
    for (size_t i = 0; i < candidates.size(); ++i) {
      for (const Indexes& other : taken) {
        gaps[i] = std::min(gaps[i], features_.SquaredDistance(candidates[i], other));
      }
      gaps[i] *= std::exp(static_cast<float>(features_.CountPowersOfTwo(candidates[i])));
    }
    taken.push_back(chosen.emplace_back(candidates[Top(gaps, 1)[0]]));
  }
  return chosen;
}

std::vector<float> KernelSearch::Worths(const std::vector<Indexes>& kernels, double seconds) {
  std::vector<float> worths(kernels.size(), 1);
  for (size_t i = 0; i < kernels.size() && cost_.usual_seconds() > 0; ++i) {
    probe_.indexes = kernels[i];
    const double guess = cost_.Guess(probe_);
    const bool too_slow = cost_.usual_seconds() * std::exp(guess) > seconds;
    worths[i] = static_cast<float>(std::exp(-(too_slow ? kLateCostPower : kCostPower) * guess));
  }
  return worths;
}

std::vector<Indexes> KernelSearch::ChooseByModel(Objective& objective, size_t count,
                                                 double seconds) {
  const bool warm = !warm_start_.models().empty() && ++turns_ % kColdPeriod != 0;
  Model& model = warm ? objective.warm : objective.cold;
  const std::vector<size_t> training = TrainingSet(objective.values, kMaxTraining, random_);

  Pool pool(*this);
  for (Indexes& kernel : std::exchange(model.runners_up, {})) pool.Offer(std::move(kernel));
  pool.Fill(kRandomCandidates + count, [&] { return RandomKernel(); });
  pool.Fill(kLocalCandidates, [&] {
    return Neighbour(kernels_[training[DrawEarly(std::min(kParents, training.size()), random_)]]);
  });
  std::vector<Indexes> candidates = pool.Take();
  if (candidates.empty()) return {};
  const GaussianProcess process = Fit(objective, training, model, warm);
  const auto promise = [&](const std::vector<Indexes>& kernels) {
    std::vector<float> gains = process.Improvements(Describe(kernels, warm));
    std::ranges::transform(gains, Worths(kernels, seconds), gains.begin(), std::multiplies());
    return gains;
  };
  std::vector<float> improvements = promise(candidates);

  const std::vector<size_t> parents = Top(improvements, kParents);
  pool.Fill(kClimbingCandidates,
            [&] { return Neighbour(candidates[parents[DrawEarly(parents.size(), random_)]]); });
  if (std::vector<Indexes> more = pool.Take(); !more.empty()) {
    std::ranges::copy(promise(more), std::back_inserter(improvements));
    std::ranges::move(more, std::back_inserter(candidates));
  }

  for (const size_t i : Top(improvements, kRunnersUp + 2 * count)) {
    model.runners_up.push_back(std::move(candidates[i]));
  }
  std::vector<Indexes> chosen;
  for (const size_t i : process.ChooseBatch(Describe(model.runners_up, warm), count,
                                            Worths(model.runners_up, seconds))) {
    chosen.push_back(model.runners_up[i]);
  }
  return chosen;
}

std::vector<KernelSearch::Choice> KernelSearch::Choose(size_t objective, size_t count,
                                                       double seconds) {
  if (facts_.size() > kMaxFacts) facts_.clear();
  std::vector<Choice> chosen;
  const std::vector<Indexes>& winners = warm_start_.winners();
  for (; next_winner_ < winners.size() && chosen.size() < count; ++next_winner_) {
    const Indexes& winner = winners[next_winner_];
    if (IsNew(features_.KernelOf(winner))) chosen.push_back({winner, true});
  }
  if (chosen.size() == count) return chosen;

  const size_t starts = warm_start_.models().empty() ? kColdStarts : kWarmStarts;
  const bool started = measured() + pending() >= starts && 2 * measured() >= starts;
  std::vector<Indexes> more =
      started && !features_.parameters().empty()
          ? ChooseByModel(GetObjective(objective), count - chosen.size(), seconds)
          : ChooseApart(count - chosen.size());
  for (Indexes& kernel : more) chosen.push_back({std::move(kernel)});
  return chosen;
}

void KernelSearch::Expect(const Indexes& indexes, const Identity& identity) {
  const uint64_t key = Key(identity);
  if (!positions_.contains(key)) pending_.emplace_back(key, features_.KernelOf(indexes));
}

void KernelSearch::Observe(const Indexes& indexes, const Identity& identity,
                           const std::vector<float>& values) {
  const auto [entry, is_new] = positions_.try_emplace(Key(identity), kernels_.size());
  if (is_new) {
    std::erase_if(pending_, [key = entry->first](const auto& p) { return p.first == key; });
    kernels_.push_back(features_.KernelOf(indexes));
    for (Objective& objective : objectives_) objective.values.push_back(0);
  }
  for (size_t o = 0; o < values.size(); ++o) {
    float& best = GetObjective(o).values[entry->second];
    best = std::max(best, values[o]);
  }
}

}  // namespace warpsweep

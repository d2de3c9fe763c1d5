#include "search/prove/confirmation.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/results/result.h"
#include "core/space/space.h"

namespace warpsweep {
namespace {

constexpr StagePacer::Rounds kShortlistRounds{31, 3, 1};
constexpr StagePacer::Rounds kPlacingRounds{11, 3, 1};
// Each further look doubles the samples.
constexpr StagePacer::Rounds kFirstProofRounds{24, 12, 12};
constexpr int kMostLooks = 8;
constexpr double kLeastProofSeconds = 1;
constexpr double kLeastAuditShare = 0.25;
constexpr uint32_t kFewestRounds = 8;
constexpr size_t kFewestFinalists = 4;
constexpr double kUsualEntrants = 5;  // About so many variants run on a rung, the base included.

// Returns a span for each of the sizes that lie within `spans`.
std::vector<Audit::Span> OnlyMeasured(const std::vector<Audit::Span>& spans,
                                      const std::vector<uint64_t>& sizes) {
  std::vector<Audit::Span> single;
  for (const uint64_t size : std::set(sizes.begin(), sizes.end())) {
    const auto holds = [&](const Audit::Span& span) {
      return span.low <= size && size <= span.high;
    };
    if (std::ranges::any_of(spans, holds)) single.push_back({size, size});
  }
  return single;
}

// Returns the results of the bands that hold one of an arena's own sizes.
std::vector<v1::Result> FavouritesOf(const Arena& arena, const std::vector<v1::ShapeWinner>& all) {
  std::vector<v1::Result> results;
  for (const v1::ShapeWinner& each : all) {
    const bool ours = arena.shape ? HasShape(each.shape(), *arena.shape) : !each.has_shape();
    if (!ours || arena.ladder.empty()) continue;
    for (const v1::Band& band : each.bands()) {
      const auto holds = [&](uint64_t size) {
        return band.min_elements() <= size && size <= band.max_elements();
      };
      if (band.result().variant() != kBase && std::ranges::any_of(Sizes(arena.asked), holds))
        results.push_back(band.result());
    }
  }
  return results;
}

std::string AuditNote(const Arena& arena, const Banding::Choice& choice, bool overall,
                      const std::string& loss) {
  const Place place{arena.shape ? &*arena.shape : nullptr, overall ? 0 : choice.min_elements,
                    overall ? 0 : choice.max_elements};
  return fmt::format("the audit has {} {} ({}), since its speedup is {}",
                     overall ? "dropped" : "cut back", choice.variant, place.Name(), loss);
}

}  // namespace

Confirmation::Confirmation(Setup setup)
    : setup_(std::move(setup)),
      pacer_(setup_.finalists.empty() ? std::vector<v1::Speedup>()
                                      : ToVector(setup_.finalists.front().speedups()),
             setup_.seconds_left) {
  FitToBudget();
  const auto add_arena = [&](const std::optional<Shape>& shape, const v1::ShapeWinner& published) {
    Arena& arena = arenas_.emplace_back(setup_.plan, shape, setup_.ladder, published,
                                        1 - setup_.regression_limit);
    for (const auto* list : {&arena.asked, &arena.ladder}) {
      for (const Workload& workload : *list) workloads_[WorkloadName(workload)] = workload;
    }
    for (const v1::Band& band : published.bands()) {
      if (arena.band_candidates.contains(band.result().variant()))
        variants_[band.result().variant()] = band.result();
    }
    for (const v1::Result& favourite : FavouritesOf(arena, setup_.favourites)) {
      arena.band_candidates.insert(favourite.variant());
      variants_.emplace(favourite.variant(), favourite);
    }
    if (published.has_result()) variants_[published.result().variant()] = published.result();
  };
  v1::ShapeWinner whole;
  if (setup_.incumbent) *whole.mutable_result() = *setup_.incumbent;
  whole.mutable_bands()->Assign(setup_.incumbent_bands.begin(), setup_.incumbent_bands.end());
  add_arena(std::nullopt, whole);
  for (const Shape& shape : ShapesOf(setup_.plan)) {
    const auto known = std::ranges::find_if(
        setup_.incumbent_shapes, [&](const auto& each) { return HasShape(each.shape(), shape); });
    add_arena(shape, known == setup_.incumbent_shapes.end() ? v1::ShapeWinner() : *known);
  }
  for (const v1::Result& finalist : setup_.finalists) variants_[finalist.variant()] = finalist;
  variants_.erase(kBase);

  Entries entries;
  for (const std::string& workload : arenas_.front().overall.workloads) {
    auto& names = entries[workload];
    for (const auto& [name, result] : variants_) names.insert(name);
  }
  AddConditions(entries);
  Ask(entries, kShortlistRounds);
  next_->set_as_screened(variants_.size() > setup_.most_builds);
}

// With many workloads, even the fewest rounds can take longer than the budget has left.
void Confirmation::FitToBudget() {
  const double affordable = pacer_.AffordableVariants(
      ToVector(setup_.plan.workloads()), setup_.audit.conditions.size(), kShortlistRounds);
  while (setup_.finalists.size() > kFewestFinalists &&
         static_cast<double>(setup_.finalists.size()) > affordable) {
    setup_.finalists.pop_back();
    ++left_out_;
  }
  const std::vector<uint64_t> asked = Sizes(ToVector(setup_.plan.workloads()));
  const auto sizes = static_cast<double>(std::set(asked.begin(), asked.end()).size());
  // An arena always has the job's own sizes, and the audit tries others between the rungs.
  while (setup_.ladder.size() > 2 &&
         kUsualEntrants * static_cast<double>(setup_.ladder.size()) / sizes > affordable)
    std::erase_if(setup_.ladder, [place = 0](uint64_t) mutable { return place++ % 2 == 1; });
}

void Confirmation::AddConditions(Entries& entries) {
  for (const auto& [name, variants] : Entries(entries)) {
    for (const std::string& condition : setup_.audit.conditions) {
      if (variants.empty()) break;
      const Workload workload = WithCondition(workloads_.at(name), condition);
      workloads_[WorkloadName(workload)] = workload;
      entries[WorkloadName(workload)] = variants;
    }
  }
}

void Confirmation::Ask(const Entries& entries, const std::map<std::string, uint32_t>& rounds) {
  Heats heats;
  for (const auto& [workload, names] : entries) {
    heats.Add(workloads_.at(workload), rounds.at(workload));
    for (const std::string& name : names) {
      if (!variants_.contains(name)) continue;
      const v1::Variant variant = VariantOf(variants_.at(name));
      if (!setup_.allows || setup_.allows(variant, workloads_.at(workload)))
        heats.Add(workloads_.at(workload), 0, variant);
    }
  }
  next_ = heats.Lease();
}

void Confirmation::Ask(const Entries& entries, StagePacer::Rounds rounds) {
  Ask(entries, pacer_.RoundsOf(entries, workloads_, rounds, stage_ != Stage::kProof));
}

void Confirmation::Take(const v1::ConfirmReport& report, std::optional<Clock> clock) {
  if (clock) pacer_.Observe(report, clock->seconds_taken, clock->seconds_left);
  if (stage_ == Stage::kAudit) {
    for (const auto& [name, failure] : report.failures()) variants_.erase(name);
    audit_.value().Take(report);
    next_ = audit_->next();
    return;
  }
  for (const v1::HeatReport& heat : report.heats()) {
    (stage_ == Stage::kProof ? proof_ : stage_ == Stage::kPlacing ? placing_ : choosing_).Add(heat);
  }
  // A variant that fails anywhere is out everywhere.
  for (const auto& [name, failure] : report.failures()) {
    variants_.erase(name);
    choosing_.Remove(name);
    placing_.Remove(name);
    proof_.Remove(name);
  }
  const Trial& choice = stage_ == Stage::kPlacing ? placing_ : choosing_;
  if (auto more = stage_ == Stage::kProof ? std::nullopt : choice.TopUp(*next_)) {
    next_ = std::move(more);
  } else if (stage_ == Stage::kShortlist) {
    StartPlacing();
  } else if (stage_ == Stage::kPlacing) {
    StartProof();
  } else {
    ContinueProof(pacer_.SampleSeconds(setup_.audit.seconds));
  }
}

void Confirmation::StartPlacing() {
  std::vector<std::string> names;
  names.reserve(variants_.size());
  for (const auto& [name, result] : variants_) names.push_back(name);
  ChooseEntrants(choosing_, names, setup_.audit.conditions, arenas_);

  Entries entries;
  for (const Arena& arena : arenas_) {
    if (arena.band_candidates.empty()) continue;
    for (const Workload& workload : arena.ladder)
      entries[WorkloadName(workload)].insert(arena.band_candidates.begin(),
                                             arena.band_candidates.end());
  }
  stage_ = Stage::kPlacing;
  AddConditions(entries);
  Ask(entries, kPlacingRounds);
  if (!next_) return StartProof();
  // The other challengers run in no heat yet, but are compiled in the same wave.
  for (const Arena& arena : arenas_) {
    for (const std::string& name : arena.overall.challengers) {
      if (std::ranges::count(next_->variants(), name, &v1::Variant::name) == 0)
        *next_->add_variants() = VariantOf(variants_.at(name));
    }
  }
}

void Confirmation::StartProof() {
  stage_ = Stage::kProof;
  Entries entries;
  for (Arena& arena : arenas_) {
    arena.banding.Place(placing_, {arena.band_candidates.begin(), arena.band_candidates.end()},
                        setup_.audit.conditions);
    arena.banding.AddEntries(entries);
    for (const std::string& workload : arena.overall.workloads) {
      entries[workload].insert(arena.overall.challengers.begin(), arena.overall.challengers.end());
      entries[workload].insert(arena.overall.incumbent);
    }
  }
  Ask(entries, kFirstProofRounds);
}

// Stopping as soon as an interval decides would favour lucky figures, and leave them rough.
void Confirmation::AddImprecise(Entries& entries) const {
  for (const Arena& arena : arenas_) {
    for (const Banding::Choice& choice : Decide(arena)) {
      for (const std::string& workload : choice.workloads) {
        if (choice.variant != kBase && !IsPrecise(proof_.Against(choice.variant, kBase, workload)))
          entries[workload].insert(choice.variant);
      }
    }
  }
}

void Confirmation::ContinueProof(double seconds_left) {
  Entries entries;
  if (++looks_ < kMostLooks) {
    for (const Arena& arena : arenas_) {
      arena.overall.AddOpen(proof_, entries);
      arena.banding.AddOpen(proof_, entries);
    }
    if (entries.empty()) AddImprecise(entries);
  }
  std::map<std::string, uint32_t> rounds;
  double cost = 0;
  for (const auto& [workload, names] : entries) {
    size_t fewest = proof_.Count(kBase, workload);
    double seconds = proof_.Cost(kBase, workload);
    for (const std::string& name : names) {
      fewest = std::min(fewest, proof_.Count(name, workload));
      seconds += proof_.Cost(name, workload);
    }
    rounds[workload] = static_cast<uint32_t>(fewest);
    cost += seconds * static_cast<double>(fewest);
  }
  const double allowed = std::min(setup_.proof_seconds - proof_spent_,
                                  std::max(seconds_left, kLeastProofSeconds - proof_spent_));
  const double share = std::clamp(allowed / (cost + 1e-9), 0.0, 1.0);
  proof_spent_ += cost * share;
  for (auto& [workload, count] : rounds) {
    count = static_cast<uint32_t>(count * share);
    if (count < kFewestRounds) entries.erase(workload);
  }
  Ask(entries, rounds);
  if (!next_) StartAudit();
}

std::vector<Banding::Choice> Confirmation::Decide(const Arena& arena) const {
  const auto [least, most] = std::ranges::minmax(Sizes(arena.asked));
  std::vector<Banding::Choice> choices = arena.banding.Decide(proof_);
  choices.insert(choices.begin(),
                 {least, most, arena.overall.Decide(proof_), arena.overall.workloads});
  return choices;
}

void Confirmation::StartAudit() {
  stage_ = Stage::kAudit;
  std::vector<Audit::Claim> claims;
  for (const Arena& arena : arenas_) {
    const std::vector<Banding::Choice>& choices = decided_.emplace_back(Decide(arena));
    for (const Banding::Choice& choice : choices) {
      if (choice.variant == kBase) continue;
      // A band can be narrowed at little cost, so it keeps a margin for the sizes that nobody
      // tried.
      const double share = &choice == &choices.front() ? 1 : 0.5;
      Audit::Claim& claim =
          claims.emplace_back(Audit::Claim{VariantOf(variants_.at(choice.variant)),
                                           choice.min_elements,
                                           choice.max_elements,
                                           {},
                                           1 - share * setup_.regression_limit});
      for (const std::string& workload : choice.workloads)
        claim.proven.push_back(proof_.Speedup(choice.variant, workload));
    }
  }
  Audit::Setup audit = setup_.audit;
  audit.seconds =
      std::clamp(pacer_.LastSampleSeconds(), kLeastAuditShare * audit.seconds, audit.seconds);
  // Without a ladder, the sizes between are not known to run.
  if (setup_.ladder.empty() || arenas_.front().ladder.empty()) audit.sizes = 0;
  next_ = audit_.emplace(std::move(audit), std::move(claims), Sizes(arenas_.front().asked)).next();
}

v1::Result Confirmation::ResultOf(const Trial& trial, const std::string& variant,
                                  const std::vector<std::string>& workloads,
                                  Doubles weights) const {
  std::vector<v1::Speedup> speedups;
  std::vector<double> used;
  for (size_t w = 0; w < workloads.size(); ++w) {
    // The base has no samples on a rung with no contest.
    if (trial.Count(variant, workloads[w]) == 0) continue;
    speedups.push_back(trial.Speedup(variant, workloads[w]));
    used.push_back(weights[w]);
  }
  const bool base = variant == kBase;
  v1::Result result =
      MakeResult(base ? setup_.plan.base() : VariantOf(variants_.at(variant)), speedups, used);
  if (!base) result.set_policy(variants_.at(variant).policy());
  result.set_confirmed(&trial == &proof_);
  return result;
}

bool Confirmation::Stands(const Arena& arena, const Banding::Choice& band, bool whole) const {
  if (band.workloads.empty() || !variants_.contains(band.variant)) return false;
  const std::vector<double> weights(band.workloads.size(), 1);
  if (!whole && ResultOf(proof_, band.variant, band.workloads, weights).score() < 1 + kLeastGain)
    return false;
  // A band that reaches only one of the allowed sizes is of use only to whoever asked for that
  // size.
  const uint64_t size = Elements(workloads_.at(band.workloads.front()));
  const v1::SizeRule& rule = setup_.audit.rule;
  const uint64_t step = std::max<uint64_t>(rule.multiple(), 1);
  const bool single = rule.powers_of_two()
                          ? band.min_elements > size / 2 && band.max_elements < 2 * size
                          : band.min_elements + step > size && band.max_elements < size + step;
  return !single || std::ranges::count(arena.asked, size, Elements) > 0;
}

v1::ShapeWinner Confirmation::Conclude(size_t arena, size_t& claim,
                                       std::vector<std::string>& notes) const {
  const Arena& of = arenas_[arena];
  std::string winner = kBase;
  std::vector<Banding::Choice> bands;
  for (const Banding::Choice& choice : decided_[arena]) {
    const bool overall = &choice == &decided_[arena].front();
    const std::string loss = choice.variant == kBase ? "" : audit_.value().WorstLoss(claim);
    std::vector<Audit::Span> spans =
        choice.variant == kBase ? std::vector<Audit::Span>() : audit_.value().Kept(claim++);
    if (!loss.empty()) notes.push_back(AuditNote(of, choice, overall, loss));
    if (overall && loss.empty() && variants_.contains(choice.variant)) winner = choice.variant;
    if (overall) continue;
    if (setup_.only_measured_sizes) spans = OnlyMeasured(spans, Sizes(of.asked));
    AppendCut(
        choice, spans, workloads_, [&](const auto& part) { return Stands(of, part, loss.empty()); },
        bands);
  }
  // The last band would else go on to all larger sizes.
  if (setup_.only_measured_sizes && !bands.empty() && bands.back().variant != kBase)
    bands.push_back({bands.back().max_elements + 1, bands.back().max_elements + 1, kBase});

  v1::ShapeWinner out;
  if (of.shape) *out.mutable_shape() = *of.shape;
  *out.mutable_result() = ResultOf(proof_, winner, of.overall.workloads, of.overall.weights);
  for (const Banding::Choice& choice : bands) {
    v1::Band& band = *out.add_bands();
    band.set_min_elements(choice.min_elements);
    band.set_max_elements(choice.max_elements);
    if (setup_.audit.rule.ByteSizeLong() > 0) *band.mutable_sizes() = setup_.audit.rule;
    const v1::Result result = ResultOf(proof_, choice.variant, choice.workloads,
                                       std::vector<double>(choice.workloads.size(), 1));
    *band.mutable_result() = WithSpeedups(result, ToVector(result.speedups()));
  }
  return out;
}

Confirmation::Verdict Confirmation::Conclude() const {
  Verdict verdict;
  if (left_out_ > 0)
    verdict.notes.push_back(
        fmt::format("the budget left time to compare only the best {} of {} finalists",
                    setup_.finalists.size(), setup_.finalists.size() + left_out_));
  size_t claim = 0;
  const v1::ShapeWinner whole = Conclude(0, claim, verdict.notes);
  verdict.winner = whole.result();
  verdict.bands = ToVector(whole.bands());
  for (size_t arena = 1; arena < arenas_.size(); ++arena)
    verdict.shapes.push_back(Conclude(arena, claim, verdict.notes));

  const Contest& overall = arenas_.front().overall;
  verdict.kept_incumbent = setup_.incumbent && verdict.winner.variant() == overall.incumbent;
  verdict.fastest = ResultOf(proof_, kBase, overall.workloads, overall.weights);
  for (const v1::Result& finalist : setup_.finalists) {
    const std::string& name = finalist.variant();
    const auto ran = [&](const std::string& workload) {
      return choosing_.Count(name, workload) > 0;
    };
    if (!variants_.contains(name) || !std::ranges::all_of(overall.workloads, ran)) continue;
    const bool proved = std::ranges::count(overall.challengers, name) > 0;
    v1::Result result =
        ResultOf(proved ? proof_ : choosing_, name, overall.workloads, overall.weights);
    if (result.score() > verdict.fastest.score()) verdict.fastest = std::move(result);
  }
  return verdict;
}

}  // namespace warpsweep

#include "server/searches/screening.h"

#include <fmt/format.h>

#include <unordered_set>

#include "core/hash.h"
#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/text.h"
#include "db/results.h"
#include "search/choose/surroundings.h"
#include "server/searches/priors.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

// CUB's headers make up most of the compile time of a search's first results.
constexpr size_t kColdFamilyResults = 48;

// A budget with so much time for each variant is taken to be enough for them all.
constexpr double kAmpleSecondsEach = 5;

constexpr size_t kMostPrebuilt = 16;
constexpr double kSlowBuildSeconds = 1;

Leaderboard MakeLeaderboard(const SearchSetup& setup) {
  return Leaderboard(RegressionLimit(setup.spec()), CellsOf(*setup.plan));
}

// A run-time setting is screened on a kernel that is compiled already, which could be of either
// kind.
std::optional<DraftTrial> MakeDraftTrial(const SearchSetup& setup, const Space& space) {
  const Tunable::Traits traits = setup.tunable->traits();
  if (setup.spec().no_drafts() || setup.spec().budget_seconds() == 0 || !traits.portable ||
      std::ranges::any_of(space.algorithms(),
                          [](const Algorithm& each) { return each.Combinations(true) > 1; }))
    return std::nullopt;
  return DraftTrial(traits.written_by_user ? 0 : kColdFamilyResults);
}

bool WillCover(const v1::JobSpec& spec, uint64_t distinct) {
  if (spec.max_variants() != 0) return false;
  if (spec.budget_seconds() == 0) return true;
  return distinct != 0 &&
         static_cast<double>(distinct) * kAmpleSecondsEach <= spec.budget_seconds();
}

std::shared_ptr<Proposer> MakeProposer(db::Connection& db, const SearchSetup& setup,
                                       v1::Search& search, Domain domain, uint64_t distinct) {
  const v1::JobSpec& spec = setup.spec();
  StrategyOptions options{spec.strategy(), setup.seed(), spec.max_variants()};
  if (spec.strategy() == v1::STRATEGY_AUTO && !spec.no_warm_start())
    options.priors = LoadPriors(db, setup, search, domain.space());
  options.to_the_end = WillCover(spec, distinct);
  search.set_priors(static_cast<uint32_t>(options.priors.size()));
  return std::make_shared<Proposer>(std::move(domain), std::move(options));
}

}  // namespace

Screening::Screening(db::Connection& db, const SearchSetup& setup, v1::Search& search,
                     Timetable& timetable)
    : Screening(db, setup, search, timetable, setup.tunable->MakeDomain(*setup.plan)) {}

Screening::Screening(db::Connection& db, const SearchSetup& setup, v1::Search& search,
                     Timetable& timetable, Domain variants)
    : setup_(setup),
      search_(search),
      timetable_(timetable),
      traits_(setup.tunable->traits()),
      distinct_(variants.CountDistinct().value_or(0)),
      proposer_(MakeProposer(db, setup, search, std::move(variants), distinct_)),
      leaderboard_(MakeLeaderboard(setup)),
      inert_(domain().space().algorithms().front()),
      compilers_(setup.spec().budget_seconds()),
      drafting_(domain().space(), MakeDraftTrial(setup, domain().space()), MakeLeaderboard(setup)) {
  // Two stored results can have one policy if an earlier release made them, so policies are
  // counted.
  std::unordered_set<uint64_t> tried;
  const auto remember = [&](const v1::Measurement& result) {
    const std::optional<Observation> observation = Observe(result);
    if (const auto identity = observation ? domain().Identify(observation->point) : std::nullopt)
      tried.insert(identity->policy);
  };
  search.set_inherited(0);
  ForEachInherited(db, *setup.job, search.environment(), [&](const v1::Measurement& result) {
    if (Inherit(result)) remember(result);
  });
  search.set_evaluated(0);
  search.set_failed(0);
  search.set_drafts(0);
  search.clear_fastest();
  db::ForEachResult(db, search.id(), [&](const v1::Measurement& result) {
    Learn(result);
    proposer_->CatchUp();
    remember(result);
  });
  if (distinct_ != 0)
    untried_ = search.evaluated() + distinct_ - std::min<uint64_t>(distinct_, tried.size());
  const uint64_t limit = setup.spec().max_variants();
  search.set_total(untried_ == 0 || limit == 0 ? untried_ + limit : std::min(untried_, limit));
  proposed_ = search.evaluated();
  proposer_->SetCounts(proposed_, search.total());
  // Replays and the workers of release 0.1 list no families, and cannot answer a survey.
  awaits_survey_ = traits_.surveys && !search.environment().toolchain().families().empty() &&
                   setup.spec().strategy() == v1::STRATEGY_AUTO && proposed_ == 0 && !AtLimit();
}

void Screening::TakeSurvey(const google::protobuf::Struct& base_values) {
  awaits_survey_ = false;
  if (base_values.fields().empty()) return;
  Start start{NearestPoint(domain().space(), base_values)};
  for (google::protobuf::Struct& hunch : setup_.tunable->Hunches(*setup_.plan)) {
    hunch.mutable_fields()->insert(base_values.fields().begin(), base_values.fields().end());
    start.hunches.push_back(NearestPoint(domain().space(), hunch));
  }
  proposer_->StartFrom(std::move(start));
}

std::optional<Observation> Screening::Observe(const v1::Measurement& measurement) const {
  auto observation = ToObservation(domain().space(), setup_.plan->weights(), measurement);
  // CUB's run-time values are only delays, but a user's can be the cause of any failure to run.
  if (observation && traits_.written_by_user)
    observation->kernel_is_sound =
        measurement.failure().status() != v1::VARIANT_STATUS_COMPILE_FAILED;
  return observation;
}

// An inherited variant is no finalist again: an earlier job's winner defends itself as the
// incumbent.
bool Screening::Inherit(const v1::Measurement& measurement) {
  const v1::Plan& plan = *setup_.plan;
  auto observation = Observe(measurement);
  if (!observation ||
      (!measurement.has_failure() && measurement.samples_size() != plan.workloads_size()))
    return false;
  proposer_->Observe(std::move(*observation));
  proposer_->CatchUp();
  search_.set_inherited(search_.inherited() + 1);
  return true;
}

void Screening::Note(const std::string& note) { AddOnce(note, *search_.mutable_notes()); }

void Screening::CountFailure(const std::string& variant, const v1::Failure& failure) {
  search_.set_failed(search_.failed() + 1);
  Failures& alike = failures_[failure.status()];
  if (alike.count++ == 0) alike.example = variant + ": " + failure.reason();
}

void Screening::Count(const v1::Measurement& measurement, Drafting::Purpose purpose) {
  if (purpose == Drafting::Purpose::kTrial) return;
  if (purpose == Drafting::Purpose::kNew) search_.set_evaluated(search_.evaluated() + 1);
  if (purpose == Drafting::Purpose::kRebuild) search_.set_drafts(search_.drafts() - 1);
  if (measurement.draft()) search_.set_drafts(search_.drafts() + 1);
  if (measurement.has_failure()) CountFailure(measurement.variant().name(), measurement.failure());
}

void Screening::Learn(const v1::Measurement& measurement) {
  auto observation = Observe(measurement);
  const Drafting::Purpose purpose = drafting_.PurposeOf(measurement.variant().name());
  Count(measurement, purpose);
  if (!observation) return;
  const std::optional<Identity> identity = domain().Identify(observation->point);
  if (!identity) return;
  drafting_.Learn(measurement, *observation, identity->kernel);
  timetable_.set_drafting(drafting_.in_use());
  if (!drafting_.note().empty()) Note(drafting_.note());
  if (purpose == Drafting::Purpose::kTrial) return;
  // The strategy chooses among drafts, so what a rebuild costs would mislead it.
  if (purpose == Drafting::Purpose::kRebuild) observation->compile_seconds = 0;
  proposer_->Observe(*observation);
  if (!measurement.disturbance().empty())
    Note("some screening samples are marked, since " + measurement.disturbance());
  if (measurement.draft()) return;
  compilers_.Add(measurement);
  if (measurement.has_failure()) return;
  search_.set_screening_compiler(compilers_.compiler());
  if (compilers_.needs_nvcc()) drafting_.GiveUp();
  timetable_.set_finalists_built(BuiltByNvcc());
  if (!compilers_.note().empty()) Note(compilers_.note());
  const std::string& twin = measurement.same_as();
  if (traits_.written_by_user)
    inert_.Add(observation->point.indexes,
               Hash64(twin.empty() ? measurement.variant().name() : twin));
  if (!twin.empty()) return;
  leaderboard_.Add(*observation, identity->kernel);
  if (traits_.written_by_user && measurement.compiler() != kNvcc &&
      measurement.compile_seconds() > kSlowBuildSeconds)
    slow_builds_[measurement.variant().name()] = measurement.compile_seconds();
  timetable_.set_slowest_finalist(leaderboard_.SlowestCompile());
  if (observation->score > 0.9 * search_.fastest().score())
    timetable_.ObserveLeader(measurement.compile_seconds());
  if (search_.environment().origin() == v1::ORIGIN_MEASURED)
    timetable_.ObserveBase(measurement.base_seconds());
  if (observation->score > search_.fastest().score()) {
    *search_.mutable_fastest() = ScreenedResult(*setup_.plan, measurement);
    search_.mutable_fastest()->set_origin(search_.environment().origin());
  }
}

void Screening::Replan() { leaderboard_ = MakeLeaderboard(setup_); }

bool Screening::AtLimit() const {
  return exhausted_ || (search_.total() != 0 && proposed_ >= search_.total());
}

bool Screening::IsLate() const {
  return proposed_ > 0 && search_.elapsed_seconds() >= timetable_.compiling_ends();
}

std::optional<v1::Variant> Screening::NextToPrebuild(uint32_t compilers) {
  // Without run-time parameters, a batched family's finalists are the code that was screened.
  const bool rebuilt =
      timetable_.batching() ? timetable_.batching()->finalist_seconds() > 0 : !BuiltByNvcc();
  if (!rebuilt || !(IsLate() || AtLimit()) || !backlog_.empty() ||
      prebuilt_.size() >= kMostPrebuilt)
    return std::nullopt;
  const std::vector<Point> leaders = leaderboard_.Finalists();
  // A family's compile is mostly headers, so finalists that must share compilers are built
  // together.
  if (!traits_.written_by_user && leaders.size() >= compilers) return std::nullopt;
  for (const Point& point : leaders) {
    v1::Variant variant = domain().space().ToVariant(point);
    if (prebuilt_.emplace(variant.name(), search_.elapsed_seconds()).second) return variant;
  }
  return std::nullopt;
}

std::optional<Backlog::Batch> Screening::NextBatch(bool timing, uint32_t compilers) {
  const bool new_is_left = !IsLate() && (!AtLimit() || !backlog_.empty());
  if (auto again = timing ? std::nullopt : drafting_.Next(compilers, new_is_left))
    return Backlog::Batch{{std::move(*again)}};
  if (auto batch = timing ? std::nullopt : backlog_.Take(Backlog::Standing::kUsual)) return batch;
  if (ready_to_time_.empty()) return std::nullopt;
  Backlog::Batch batch{std::move(ready_to_time_.front())};
  ready_to_time_.pop_front();
  return batch;
}

std::optional<Chore> Screening::Propose(uint32_t compilers, uint32_t timing, uint32_t compiling) {
  const uint64_t results = search_.evaluated();
  const bool late = compilers > 0 && IsLate();
  const Proposer::Order order{nothing_to_time_at_ == results ? 0 : timing,
                              late ? 0 : compiling,
                              compilers,
                              timetable_.kernel_seconds(),
                              traits_.sharing,
                              timetable_.batching(),
                              timetable_.screening_ends() - search_.elapsed_seconds()};
  if (AtLimit() || order.timing + order.compiling == 0) return std::nullopt;
  ++proposing_;
  return chores_.Make([this, proposer = proposer_, order, results] {
    return [this, order, results, delivery = proposer->Propose(order)]() mutable {
      if (delivery.timing.size() < order.timing) nothing_to_time_at_ = results;
      Receive(std::move(delivery));
    };
  });
}

void Screening::Receive(Proposer::Delivery delivery) {
  --proposing_;
  exhausted_ = exhausted_ || delivery.exhausted;
  came_back_empty_ = delivery.compiling.empty();
  for (Proposer::Batch& batch : delivery.timing) {
    proposed_ += batch.size();
    ready_to_time_.push_back(std::move(batch));
  }
  for (Proposer::Batch& batch : delivery.compiling) {
    proposed_ += batch.size();
    backlog_.Add({std::move(batch)}, false);
  }
}

void Screening::Fill(v1::Screen& screen) {
  *screen.mutable_workloads() = setup_.plan->workloads();
  *screen.mutable_weights() = setup_.plan->weights();
  screen.set_constrained(setup_.plan->constrained());
  screen.set_min_samples(setup_.spec().min_samples());
  const std::string first = screen.variants().empty() ? "" : screen.variants(0).name();
  screen.set_drafts(!first.empty() && drafting_.IsDraft(first));
  if (screen.drafts()) return drafting_.SetCutoffs(screen);
  leaderboard_.SetCutoffs(screen);
  if (!traits_.written_by_user) return;
  // A leader that nvcc rebuilds is ready to be a finalist.
  screen.set_builder(drafting_.PurposeOf(first) == Drafting::Purpose::kRebuild
                         ? v1::BUILDER_NVCC
                         : compilers_.BuilderFor(screen));
}

bool Screening::EndIfDue(bool leases_out) {
  const double now = search_.elapsed_seconds();
  const bool idle = !leases_out && backlog_.empty() && ready_to_time_.empty() && !proposing() &&
                    !drafting_.has_leaders();
  // Where compiles are slower than was thought, ending now would throw most of their work away.
  const bool mostly_out = leases_out && 2 * search_.evaluated() < proposed_;
  const bool gpu_waits = search_.usage().gpu_held_seconds() < now / 4;
  if (timetable_.batching() && mostly_out && gpu_waits && now < timetable_.overtime_ends())
    return false;
  // However short the budget, something is measured, unless no valid variant turns up within it.
  const bool out_of_time =
      search_.evaluated() > 0
          ? now >= timetable_.screening_ends() || (idle && now >= timetable_.compiling_ends())
          : now >= timetable_.screening_ends() && proposed_ == 0 && came_back_empty_;
  if (!out_of_time && !(idle && AtLimit())) return false;
  chores_.Abandon();
  proposing_ = 0;
  backlog_.clear();
  ready_to_time_.clear();
  search_.set_screening_seconds(now);
  search_.set_covered(idle && (exhausted_ || (untried_ != 0 && proposed_ >= untried_)));
  leaders_ = Leaders();
  if (AllFailed()) return true;
  const size_t unbuilt =
      drafting_.CountUnmeasured() + leaderboard_.Finalists().size() - leaders_.size();
  if (unbuilt > 0)
    Note(fmt::format("the budget left no time to build {} of the leading variants for the proof",
                     unbuilt));
  if (!AtLimit() && setup_.spec().strategy() == v1::STRATEGY_EXHAUSTIVE)
    Note("the budget ran out before the space was covered");
  for (const std::string& name : inert_.Names(search_.covered() && search_.inherited() == 0))
    Note(InertNote(name));
  return true;
}

std::string Screening::WhyAllFailed() const {
  if (failures_.empty()) {
    return exhausted_ ? "the space holds no variant that is valid; widen the ranges"
                      : "no variant that meets the constraints was found within the budget; narrow "
                        "the ranges to values that can meet them";
  }
  std::vector<std::string> parts;
  parts.reserve(failures_.size());
  for (const auto& [status, alike] : failures_)
    parts.push_back(fmt::format("{} {} (such as {})", alike.count, Word(status), alike.example));
  return fmt::format("all {} variants failed: {}", search_.evaluated(), Join(parts, "; "));
}

bool Screening::BuiltByNvcc() const {
  return traits_.written_by_user &&
         (compilers_.compiler().empty() || compilers_.compiler() == kNvcc);
}

// The best variant is a finalist however long it takes to build.
std::vector<Point> Screening::Leaders() const {
  std::vector<Point> points = leaderboard_.Finalists();
  if (points.empty()) return points;
  std::erase_if(points, [&, best = points.front()](const Point& point) {
    const std::string name = domain().space().ToVariant(point).name();
    if (point == best || !slow_builds_.contains(name)) return false;
    const double start =
        prebuilt_.contains(name) ? prebuilt_.at(name) : search_.screening_seconds();
    return timetable_.SecondsLeft(start + slow_builds_.at(name)) < 0;
  });
  return points;
}

std::vector<std::string> Screening::Finalists(size_t with_neighbours) const {
  std::vector<Point> points = leaders_;
  if (with_neighbours > 0) AddNeighbours(domain().space(), with_neighbours, points);
  std::vector<std::string> names;
  names.reserve(points.size());
  for (const Point& point : points) names.push_back(domain().space().ToVariant(point).name());
  return names;
}

}  // namespace warpsweep

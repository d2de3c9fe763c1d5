#include "server/campaign.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/result.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/winners.h"
#include "kernels/registry.h"
#include "search/bands.h"
#include "server/history.h"
#include "server/metrics.h"
#include "server/own_kernels.h"
#include "server/plan.h"
#include "server/results.h"
#include "server/workloads.h"

namespace warpsweep {
namespace {

constexpr int kErrorsToBar = 3;
constexpr double kSaveSeconds = 0.5;

double RegressionLimit(const v1::JobSpec& spec) {
  return spec.has_regression_limit() ? spec.regression_limit() : kDefaultRegressionLimit;
}

Leaderboard MakeLeaderboard(const v1::JobSpec& spec, const v1::Plan& plan) {
  return Leaderboard(RegressionLimit(spec), Sizes(ToVector(plan.workloads())));
}

std::optional<Spec> LoadNarrowed(db::Connection& db, const v1::JobSpec& spec) {
  const std::optional<Spec> own = LoadOwnSpec(db, spec);
  return own ? std::optional(Narrowed(*own, spec)) : std::nullopt;
}

}  // namespace

Campaign::Campaign(db::Connection& db, const v1::Job& job, v1::Search& search)
    : db_(db),
      job_(job),
      search_(search),
      plan_(db::LoadPlan(db, search.id())),
      own_(LoadNarrowed(db, job.spec())),
      domain_(MakeDomain(plan_, own_)),
      timetable_(job.spec().budget_seconds(), own_.has_value()),
      seed_(job.spec().has_seed() ? job.spec().seed() : job.id()),
      leaderboard_(MakeLeaderboard(job.spec(), plan_)),
      inert_(domain_.space().algorithms().front()) {
  const v1::JobSpec& spec = job.spec();
  search.set_budget_seconds(spec.budget_seconds());
  if (spec.has_verify()) {
    search.set_phase(v1::SEARCH_PHASE_CONFIRMING);
    return;
  }
  for (const std::string& name : own_ ? own_->UnusedParameters() : std::vector<std::string>())
    Note(InertNote(name));
  StrategyOptions options{spec.strategy(), seed_, spec.max_variants()};
  if (spec.strategy() == v1::STRATEGY_AUTO && !spec.no_warm_start()) {
    options.priors = LoadPriors(db, search, plan_, domain_.space());
  }
  search.set_priors(static_cast<uint32_t>(options.priors.size()));
  strategy_ = MakeStrategy(domain_, std::move(options));

  const uint64_t distinct = domain_.CountDistinct().value_or(0);
  const uint64_t limit = spec.max_variants();
  search.set_total(distinct == 0 || limit == 0 ? distinct + limit : std::min(distinct, limit));
  search.set_phase(v1::SEARCH_PHASE_SCREENING);
  search.set_evaluated(0);
  search.set_failed(0);
  search.clear_fastest();
  db::ForEachResult(db, search.id(), [&](const v1::Measurement& result) { Learn(result); });
  proposed_ = leases_made_ = search.evaluated();
  EndScreeningIfDue();
  db::SaveSearch(db, search);
}

void Campaign::Learn(const v1::Measurement& measurement) {
  const auto observation = ToObservation(domain_.space(), plan_.weights(), measurement);
  const auto identity = observation ? domain_.Identify(observation->point) : std::nullopt;
  search_.set_evaluated(search_.evaluated() + 1);
  if (measurement.has_failure()) search_.set_failed(search_.failed() + 1);
  if (!observation || !identity) return;
  strategy_->Observe(*observation);
  if (!measurement.disturbance().empty()) {
    Note("some screening samples are marked, since " + measurement.disturbance());
  }
  if (measurement.has_failure()) return;
  const std::string& twin = measurement.same_as();
  if (own_)
    inert_.Add(observation->point.indexes,
               Hash64(twin.empty() ? measurement.variant().name() : twin));
  if (!twin.empty()) return;
  leaderboard_.Add(*observation, identity->kernel);
  if (search_.environment().origin() == v1::ORIGIN_MEASURED)
    timetable_.ObserveBase(measurement.base_seconds());
  if (observation->score > search_.fastest().score()) {
    *search_.mutable_fastest() = ScreenedResult(plan_, measurement);
    search_.mutable_fastest()->set_origin(search_.environment().origin());
  }
}

void Campaign::Note(const std::string& note) {
  if (std::ranges::count(search_.notes(), note) == 0) search_.add_notes(note);
}

bool Campaign::AtLimit() const {
  return exhausted_ || (search_.total() != 0 && proposed_ >= search_.total());
}

v1::Lease Campaign::NewLease(uint64_t id) {
  v1::Lease lease;
  lease.set_id(id);
  lease.set_search_id(search_.id());
  *lease.mutable_problem() = plan_.problem();
  if (own_) {
    for (const std::string& blob : BlobsOf(plan_.problem(), *own_)) lease.add_blobs(blob);
  }
  lease.set_seed(Mix(seed_, ++leases_made_));
  return lease;
}

std::vector<v1::Variant> Campaign::NextVariants(const WorkerRecord& worker, bool timing) {
  const uint32_t compilers = worker.info.compilers();
  std::vector<v1::Variant> variants;
  if (!timing && !queued_.empty()) {
    variants = std::move(queued_.front());
    queued_.pop_front();
    return variants;
  }
  const bool late = compilers > 0 && search_.elapsed_seconds() >= timetable_.compiling_ends();
  if (AtLimit() || (!timing && late && proposed_ > 0)) return {};
  Request request = timing
                        ? kTimingRequest
                        : CompilingRequest(job_.spec().strategy() == v1::STRATEGY_AUTO, compilers,
                                           proposed_, search_.total(), timetable_.kernel_seconds());
  if (search_.total() != 0)
    request.variants = std::min(request.variants, search_.total() - proposed_);
  for (const Point& point : strategy_->Propose(request)) {
    variants.push_back(domain_.space().ToVariant(point));
  }
  proposed_ += variants.size();
  exhausted_ = !timing && variants.empty();
  return variants;
}

void Campaign::OfferScreens(const WorkerRecord& worker, const std::function<uint64_t()>& next_id,
                            std::vector<v1::Lease>& leases) {
  const Slots slots(worker.info.compilers());
  for (const bool timing : {true, false}) {
    auto held = std::ranges::count_if(loans_, [&](const auto& loan) {
      return loan.second.worker == worker.id && loan.second.timing == timing;
    });
    for (; held < (timing ? slots.timing : slots.compiling); ++held) {
      const std::vector<v1::Variant> variants = NextVariants(worker, timing);
      if (variants.empty()) break;
      v1::Lease& lease = leases.emplace_back(NewLease(next_id()));
      v1::Screen& screen = *lease.mutable_screen();
      screen.mutable_variants()->Assign(variants.begin(), variants.end());
      *screen.mutable_workloads() = plan_.workloads();
      *screen.mutable_weights() = plan_.weights();
      screen.set_min_samples(job_.spec().min_samples());
      leaderboard_.SetCutoffs(screen);
      loans_.emplace(lease.id(), Loan{worker.id, lease, timing, search_.elapsed_seconds()});
    }
  }
}

std::vector<v1::Lease> Campaign::Offer(const WorkerRecord& worker,
                                       const std::function<uint64_t()>& next_id) {
  std::vector<v1::Lease> leases;
  if (Barred(worker.id)) return leases;
  if (search_.phase() == v1::SEARCH_PHASE_SCREENING) {
    OfferScreens(worker, next_id, leases);
    EndScreeningIfDue();
  }
  if (search_.phase() == v1::SEARCH_PHASE_CONFIRMING && loans_.empty()) {
    leases.clear();
    if (NextConfirm() == nullptr) StartConfirming(worker);
    if (const auto* next = NextConfirm(); next != nullptr && *next && confirmer_ == worker.id) {
      v1::Lease& lease = leases.emplace_back(NewLease(next_id()));
      *lease.mutable_confirm() = **next;
      loans_.emplace(lease.id(), Loan{worker.id, lease, false});
    }
  }
  return leases;
}

void Campaign::EndScreeningIfDue() {
  if (search_.phase() != v1::SEARCH_PHASE_SCREENING) return;
  const double now = search_.elapsed_seconds();
  const bool idle = loans_.empty() && queued_.empty();
  // However short the budget, something is measured.
  const bool out_of_time =
      search_.evaluated() > 0 &&
      (now >= timetable_.screening_ends() || (idle && now >= timetable_.compiling_ends()));
  if (!out_of_time && !(idle && AtLimit())) return;
  loans_.clear();
  queued_.clear();
  search_.set_screening_seconds(now);
  if (search_.failed() == search_.evaluated()) return Fail(WhyAllFailed(db_, search_));
  if (!AtLimit() && job_.spec().strategy() == v1::STRATEGY_EXHAUSTIVE) {
    Note("the budget ran out before the space was covered");
  }
  for (const std::string& name : inert_.Names(AtLimit() && job_.spec().max_variants() == 0))
    Note(InertNote(name));
  search_.set_phase(v1::SEARCH_PHASE_CONFIRMING);
}

const std::optional<v1::Confirm>* Campaign::NextConfirm() const {
  if (verification_) return &verification_->next();
  return confirmation_ ? &confirmation_->next() : nullptr;
}

void Campaign::StartVerifying(const WorkerRecord& worker) {
  try {
    verification_ = std::make_unique<Verification>(
        LoadSubjects(db_, job_.spec(), plan_, NamedVariants(plan_, job_.spec(), own_),
                     worker.environment()),
        RegressionLimit(job_.spec()), timetable_.proof_seconds());
  } catch (const Error& error) {
    return Fail(error.what());
  }
  if (verification_->next()) return;
  Note("the base is the winner, so there is nothing to measure");
  EndVerifying();
}

void Campaign::StartConfirming(const WorkerRecord& worker) {
  confirmer_ = worker.id;
  if (job_.spec().has_verify()) return StartVerifying(worker);
  Confirmation::Setup setup{.plan = plan_};
  if (worker.coverage() == nullptr && sizes_between_) {
    setup.ladder =
        own_ ? OwnLadder(*own_, plan_) : SizesBetween(Sizes(ToVector(plan_.workloads())));
  }
  setup.regression_limit = RegressionLimit(job_.spec());
  setup.most_builds = size_t{2} * worker.info.compilers();
  if (worker.coverage() == nullptr) setup.proof_seconds = timetable_.proof_seconds();
  for (const Point& point : leaderboard_.Finalists()) {
    const auto result = db::FindResult(db_, search_.id(), domain_.space().ToVariant(point).name());
    if (result && !result->has_failure()) setup.finalists.push_back(ScreenedResult(plan_, *result));
  }
  AddIncumbents(db_, search_.environment(), worker.coverage(), setup);
  confirmation_ = std::make_unique<Confirmation>(std::move(setup));
}

bool Campaign::HasWorkFor(uint64_t worker) const {
  if (Barred(worker)) return false;
  if (search_.phase() == v1::SEARCH_PHASE_CONFIRMING)
    return NextConfirm() == nullptr || confirmer_ == worker;
  return !queued_.empty() || !AtLimit();
}

std::vector<uint64_t> Campaign::Held(uint64_t worker) const {
  std::vector<uint64_t> ids;
  for (const auto& [id, loan] : loans_) {
    if (loan.worker == worker) ids.push_back(id);
  }
  return ids;
}

void Campaign::TakeBack(uint64_t lease) {
  const auto loan = loans_.extract(lease);
  if (loan && loan.mapped().lease.has_screen()) {
    queued_.push_back(ToVector(loan.mapped().lease.screen().variants()));
  }
}

void Campaign::Forget(uint64_t worker) {
  for (const uint64_t lease : Held(worker)) TakeBack(lease);
  if (worker != confirmer_) return;
  confirmation_.reset();
  verification_.reset();
}

std::optional<std::string> Campaign::Barred(uint64_t worker) const {
  const auto errors = errors_.find(worker);
  if (errors == errors_.end() || errors->second.in_a_row < kErrorsToBar) return std::nullopt;
  return errors->second.last;
}

void Campaign::TakeError(uint64_t worker, const v1::Lease& lease, const std::string& error) {
  Errors& errors = errors_[worker];
  errors = {errors.in_a_row + 1, error};
  const std::vector<uint64_t> sizes = Sizes(ToVector(plan_.workloads()));
  const auto between = [&](const v1::Heat& heat) {
    return std::ranges::count(sizes, Elements(heat.workload())) == 0;
  };
  // A user's kernel need not work on sizes that nobody asked for.
  if (!own_ || !confirmation_ || std::ranges::none_of(lease.confirm().heats(), between)) return;
  Note("no size between the job's is measured, since " + error);
  sizes_between_ = false;
  confirmation_.reset();
}

void Campaign::TakeUnfit(uint64_t worker, const v1::Unfit& unfit) {
  std::vector<Workload> workloads = ToVector(plan_.workloads());
  for (const Workload& workload : unfit.workloads()) {
    const std::string name = WorkloadName(workload);
    const auto same = [&](const Workload& other) { return WorkloadName(other) == name; };
    if (std::ranges::none_of(workloads, same)) continue;
    const std::string why = fmt::format("size {} is skipped: {}", name, unfit.reason());
    if (search_.evaluated() > 0) {
      // Other results have it, so this GPU cannot take part.
      errors_[worker] = {kErrorsToBar, fmt::format("size {} cannot run: {}", name, unfit.reason())};
      return;
    }
    Note(why);
    std::erase_if(workloads, same);
  }
  if (workloads.empty())
    return Fail("no size fits in GPU memory; choose smaller ones with --sizes");
  SetWorkloads(plan_, workloads, job_.spec());
  leaderboard_ = MakeLeaderboard(job_.spec(), plan_);
  db::SavePlan(db_, search_.id(), plan_);
}

void Campaign::TakeConfirm(const v1::ConfirmReport& report, double seconds_taken) {
  for (const auto& [variant, failure] : report.failures()) {
    Note(fmt::format("finalist {} failed ({}): {}", variant, Word(failure.status()),
                     failure.reason()));
    if (db::FindResult(db_, search_.id(), variant)) search_.set_failed(search_.failed() + 1);
    if (search_.fastest().variant() == variant) search_.clear_fastest();
  }
  if (!report.disturbance().empty()) {
    search_.mutable_fastest()->set_disturbance(report.disturbance());
    return Fail(
        fmt::format("no winner is published, since {} while the finalists were timed, "
                    "retakes included; run the job again when the GPU is quiet",
                    report.disturbance()));
  }
  if (verification_) {
    verification_->Take(report);
    if (!verification_->next()) EndVerifying();
    return;
  }
  if (search_.failed() == search_.evaluated()) return Fail(WhyAllFailed(db_, search_));
  std::optional<Confirmation::Clock> clock;
  if (search_.environment().origin() == v1::ORIGIN_MEASURED)
    clock = {timetable_.SecondsLeft(search_.elapsed_seconds()), seconds_taken};
  confirmation_->Take(report, clock);
  if (!confirmation_->next()) Publish();
}

void Campaign::EndVerifying() {
  for (const v1::Verified& verified : verification_->Conclude()) {
    (*search_.add_verified() = verified)
        .mutable_result()
        ->set_origin(search_.environment().origin());
  }
  search_.set_phase(v1::SEARCH_PHASE_DONE);
}

void Campaign::Publish() {
  Confirmation::Verdict verdict = confirmation_->Conclude();
  const v1::Origin origin = search_.environment().origin();
  (*search_.mutable_fastest() = verdict.fastest).set_origin(origin);
  (*search_.mutable_winner() = verdict.winner).set_origin(origin);
  for (const v1::Band& band : verdict.bands) {
    (*search_.add_bands() = band).mutable_result()->set_origin(origin);
  }
  if (verdict.kept_incumbent)
    Note("the published winner stays, since nothing beat it head to head");
  search_.set_phase(v1::SEARCH_PHASE_DONE);
  db::Publish(db_, job_.id(), plan_, search_);
}

void Campaign::Accept(const WorkerRecord& worker, const v1::ReportRequest& report) {
  const v1::Lease& lease = LeaseOf(report.lease_id());
  const bool outdated =
      lease.has_screen() && lease.screen().workloads_size() != plan_.workloads_size();

  db::Transaction transaction(db_);
  AddUsage(report.usage(), *search_.mutable_usage());
  if (report.has_error() || (report.has_unfit() && lease.has_confirm())) {
    TakeError(worker.id, lease, report.has_error() ? report.error() : report.unfit().reason());
    TakeBack(report.lease_id());
  } else if (report.has_unfit() || outdated) {
    TakeBack(report.lease_id());
    TakeUnfit(worker.id, report.unfit());
  } else {
    errors_.erase(worker.id);
    if (report.usage().kernels_compiled() > 0) {
      timetable_.ObserveLease(search_.elapsed_seconds() - loans_.at(report.lease_id()).issued,
                              report.usage());
    }
    loans_.erase(report.lease_id());
    db::AddReport(db_, search_.id(), worker.environment_id, report, plan_);
    for (const v1::Measurement& measurement : report.screen().measurements()) Learn(measurement);
    if (report.has_confirm()) TakeConfirm(report.confirm(), report.usage().gpu_held_seconds());
  }
  if (Barred(worker.id)) Forget(worker.id);
  EndScreeningIfDue();
  db::SaveSearch(db_, search_);
  transaction.Commit();
  unsaved_seconds_ = 0;
}

void Campaign::Tick(double seconds) {
  if (loans_.empty()) return;
  search_.set_elapsed_seconds(search_.elapsed_seconds() + seconds);
  EndScreeningIfDue();
  unsaved_seconds_ += seconds;
  if (unsaved_seconds_ < kSaveSeconds) return;
  db::SaveSearch(db_, search_);
  unsaved_seconds_ = 0;
}

void Campaign::Fail(const std::string& error) {
  loans_.clear();
  const Family* family = FindFamily(plan_.problem());
  const bool wrong = error.find(Word(v1::VARIANT_STATUS_WRONG_OUTPUT)) != std::string::npos;
  if (wrong && family != nullptr && !family->info().hazard.empty()) Note(family->info().hazard);
  search_.set_phase(v1::SEARCH_PHASE_FAILED);
  search_.set_error(error);
}

}  // namespace warpsweep

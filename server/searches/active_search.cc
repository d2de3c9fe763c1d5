#include "server/searches/active_search.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/results/result.h"
#include "core/text.h"
#include "db/jobs.h"
#include "db/results.h"
#include "server/fleet/metrics.h"
#include "server/planning/bandwidth.h"
#include "tunable/workloads.h"

namespace warpsweep {
namespace {

using Standing = Backlog::Standing;

constexpr int kErrorsToBar = 3;
constexpr int kMostConfirmersLost = 8;
// More compilers than this would outrun any GPU, and each of their leases takes a thread.
constexpr uint32_t kMostFarmShare = 256;
constexpr size_t kMostWithNeighbours = 96;
constexpr double kLeastBudgetShare = 0.85;
constexpr int kMostNotes = 1024;  // Workers' notes are dropped once a search has this many.
constexpr size_t kMostNoteBytes = 2048;

std::optional<Batching> BatchingOf(const Tunable::Traits& traits, const v1::Plan& plan) {
  if (traits.kernels_together == 0) return std::nullopt;
  // Where nvcc screens, only run-time parameters call for another build.
  return Batching(
      traits.kernels_together,
      std::ranges::any_of(plan.space().algorithms(0).parameters(), &v1::Parameter::runtime));
}

// Returns an empty string if a search has used its budget or its space.
std::string WhyEarly(const v1::JobSpec& spec, const v1::Search& search) {
  if (spec.has_verify() || search.covered() ||
      search.environment().origin() != v1::ORIGIN_MEASURED ||
      search.elapsed_seconds() >= kLeastBudgetShare * spec.budget_seconds())
    return "";
  const bool counted = spec.max_variants() != 0 && search.evaluated() >= spec.max_variants();
  return fmt::format(
      "it ended after {:.0f} s of its {:.0f} s, since {}", search.elapsed_seconds(),
      spec.budget_seconds(),
      counted ? "it had tried as many variants as --max-variants allows"
              : fmt::format("proving took only {:.0f} s of the {:.0f} s that were kept for it",
                            search.elapsed_seconds() - search.screening_seconds(),
                            spec.budget_seconds() - search.screening_seconds()));
}

// Gives the finished search, once the finisher wants no more leases.
std::optional<v1::Search> Concluded(const Finisher& finisher, const SearchSetup& setup,
                                    v1::Search search) {
  if (finisher.next()) return std::nullopt;
  finisher.Conclude(search);
  if (const std::string why = WhyEarly(setup.spec(), search); !why.empty())
    AddOnce(why, *search.mutable_notes());
  Bandwidth(setup.plan->problem(), setup.tunable, search.calibration()).Add(search);
  search.set_phase(v1::SEARCH_PHASE_DONE);
  return search;
}

}  // namespace

ActiveSearch::ActiveSearch(db::Connection& db, SearchSetup setup, v1::Search search,
                           Journal* journal)
    : setup_(std::move(setup)),
      search_(std::move(search)),
      journal_(journal),
      traits_(setup_.tunable->traits()),
      blobs_(setup_.tunable->Blobs(setup_.plan->problem())),
      timetable_(setup_.spec().budget_seconds(), traits_.written_by_user,
                 BatchingOf(traits_, *setup_.plan)) {
  const bool searching = !setup_.spec().has_verify();
  search_.set_budget_seconds(setup_.spec().budget_seconds());
  search_.set_phase(searching ? v1::SEARCH_PHASE_SCREENING : v1::SEARCH_PHASE_CONFIRMING);
  for (const std::string& note : setup_.tunable->Notes(searching)) Note(note);
  if (searching) screening_ = std::make_unique<Screening>(db, setup_, search_, timetable_);
  leases_made_ = search_.evaluated();
}

void ActiveSearch::Begin() {
  EndScreeningIfDue();
  Save();
}

void ActiveSearch::Save(std::shared_ptr<const v1::ReportRequest> report, uint64_t environment) {
  unsaved_ = false;
  journal_->Add([row = db::SearchRow(search_), report = std::move(report), environment,
                 plan = setup_.plan](db::Connection& db) {
    if (report) db::AddReport(db, row.id, environment, *report, *plan);
    db::SaveSearch(db, row);
  });
}

void ActiveSearch::SaveClock() {
  if (!std::exchange(unsaved_, false)) return;
  journal_->store().Enqueue(
      [row = db::SearchRow(search_)](db::Connection& db) { db::SaveSearch(db, row); },
      journal_->last());
}

void ActiveSearch::Note(const std::string& note) { AddOnce(note, *search_.mutable_notes()); }

void ActiveSearch::NoteHazard() {
  if (!traits_.hazard.empty()) Note(traits_.hazard);
}

void ActiveSearch::TakeNotes(const v1::ReportRequest& report) {
  for (const bool warns : {true, false}) {
    for (const std::string& given : warns ? report.warnings() : report.notes()) {
      if (search_.notes_size() >= kMostNotes) return;
      const std::string note = Printable(given, kMostNoteBytes);
      Note(note);
      if (warns) AddOnce(note, *search_.mutable_warnings());
    }
  }
}

v1::Lease ActiveSearch::NewLease() {
  v1::Lease lease;
  lease.set_id(journal_->store().NewNumber());
  lease.set_search_id(search_.id());
  *lease.mutable_problem() = setup_.plan->problem();
  lease.mutable_blobs()->Assign(blobs_.begin(), blobs_.end());
  lease.set_seed(Mix(setup_.seed(), ++leases_made_));
  return lease;
}

v1::Lease ActiveSearch::Lend(uint64_t worker, Backlog::Batch batch, bool timing) {
  v1::Lease lease = NewLease();
  v1::Screen& screen = *lease.mutable_screen();
  for (v1::Variant& variant : batch.variants) *screen.add_variants() = std::move(variant);
  screening_->Fill(screen);
  leases_.Add({worker, lease, timing, search_.elapsed_seconds(), batch.deaths});
  return lease;
}

void ActiveSearch::Quarantine(const WorkerRecord& worker, const v1::Variant& variant) {
  auto report = std::make_shared<v1::ReportRequest>();
  report->set_lease_id(journal_->store().NewNumber());
  v1::Measurement& measurement = *report->mutable_screen()->add_measurements();
  *measurement.mutable_variant() = variant;
  *measurement.mutable_failure() =
      MakeFailure(v1::VARIANT_STATUS_CRASHED, "it is quarantined, since four workers died with it");
  screening_->Learn(measurement);
  Save(std::move(report), worker.environment_id);
}

Offer ActiveSearch::OfferSurvey(const WorkerRecord& worker) {
  v1::Lease lease = NewLease();
  screening_->Fill(*lease.mutable_screen());
  lease.mutable_screen()->set_survey(true);
  leases_.Add({worker.id, lease, false, search_.elapsed_seconds()});
  return {.leases = {std::move(lease)}};
}

uint32_t ActiveSearch::CompilersOf(const WorkerRecord& worker) const {
  return worker.info->compilers() +
         (traits_.portable ? std::min(worker.farm_share, kMostFarmShare) : 0);
}

Offer ActiveSearch::OfferScreens(const WorkerRecord& worker) {
  if (screening_->awaits_survey()) {
    if (!leases_.Awaited()) return OfferSurvey(worker);
    // Large batches are few, so they wait for the answer. Small ones keep the compilers busy.
    if (timetable_.batching()) return {};
  }
  Backlog& backlog = screening_->backlog();
  // A suspect batch has its worker to itself.
  const std::vector<uint64_t> held = Held(worker.id);
  const bool on_trial =
      !held.empty() && Backlog::StandingAfter(leases_.at(held[0]).deaths) != Standing::kUsual;
  if (on_trial || (!held.empty() && backlog.Has(Standing::kSuspect))) return {};
  if (auto suspect = backlog.Take(Standing::kSuspect))
    return {.leases = {Lend(worker.id, std::move(*suspect), false)}};

  Offer offer;
  const uint32_t compilers = CompilersOf(worker);
  // Fills slots of one kind from the waiting batches, and returns how many are still free.
  const auto fill = [&](bool timing, uint32_t slots) {
    auto used = static_cast<uint32_t>(
        std::ranges::count(held, timing, [&](uint64_t id) { return leases_.at(id).timing; }));
    for (; used < slots; ++used) {
      std::optional<Backlog::Batch> batch = screening_->NextBatch(timing, compilers);
      if (!batch) return slots - used;
      offer.leases.push_back(Lend(worker.id, std::move(*batch), timing));
    }
    return 0U;
  };
  const Slots slots(compilers, timetable_.batching().has_value());
  const uint32_t timing = fill(true, slots.timing);
  const uint32_t compiling = fill(false, slots.compiling);
  // Only compilers that would idle build finalists early. A worker of release 0.1 cannot.
  for (uint32_t used = slots.compiling - compiling;
       used < compilers && worker.info->spec_revision() > 0; ++used) {
    std::optional<v1::Variant> finalist = screening_->NextToPrebuild();
    if (!finalist) break;
    v1::Lease& lease = offer.leases.emplace_back(NewLease());
    *lease.mutable_confirm()->add_variants() = std::move(*finalist);
    leases_.Add({worker.id, lease, false});
  }
  // The workers that share the search are taken to be alike.
  const auto all_compilers =
      static_cast<uint32_t>(compilers * (leases_.workers() + (held.empty() ? 1 : 0)));
  if (offer.leases.empty()) offer.chore = screening_->Propose(all_compilers, timing, compiling);
  return offer;
}

bool ActiveSearch::MayConfirm(uint64_t worker) const {
  if (confirmer_ != 0) return confirmer_ == worker;
  return !has_quiet_worker_ || !SeemsDisturbed(worker);
}

Offer ActiveSearch::OfferConfirm(const WorkerRecord& worker) {
  if (!MayConfirm(worker.id)) return {};
  if (confirmer_ == 0) return {.chore = StartFinishing(worker)};
  if (leases_.Awaited()) return {};
  if (!finisher_) return {.pending = true};
  v1::Lease lease = NewLease();
  *lease.mutable_confirm() = finisher_->next().value();
  leases_.Add({worker.id, lease, false});
  return {.leases = {std::move(lease)}};
}

Offer ActiveSearch::OfferTo(const WorkerRecord& worker) {
  if (Barred(worker.id)) return {};
  if (search_.phase() == v1::SEARCH_PHASE_SCREENING) {
    while (const auto guilty = screening_->backlog().Take(Standing::kGuilty))
      Quarantine(worker, guilty->variants.front());
    EndScreeningIfDue();
  }
  if (search_.phase() == v1::SEARCH_PHASE_SCREENING) return OfferScreens(worker);
  return search_.phase() == v1::SEARCH_PHASE_CONFIRMING ? OfferConfirm(worker) : Offer();
}

bool ActiveSearch::HasWorkFor(uint64_t worker) const {
  if (Barred(worker)) return false;
  if (search_.phase() == v1::SEARCH_PHASE_SCREENING) return screening_->HasWork();
  return MayConfirm(worker);
}

void ActiveSearch::EndScreeningIfDue() {
  if (search_.phase() != v1::SEARCH_PHASE_SCREENING || !screening_->EndIfDue(leases_.Awaited()))
    return;
  leases_.RemoveScreens();
  unsaved_ = true;
  search_.set_phase(v1::SEARCH_PHASE_CONFIRMING);
  if (screening_->AllFailed()) FailForAll();
}

Handover ActiveSearch::HandOver(const WorkerRecord& worker) const {
  Handover handover{.proof_seconds = timetable_.proof_seconds(),
                    .audit_seconds = timetable_.audit_seconds(),
                    .knows_conditions = worker.info->spec_revision() > 0,
                    .sizes_between = sizes_between_,
                    .coverage = worker.coverage()};
  if (!screening_) return handover;
  if (search_.environment().origin() == v1::ORIGIN_MEASURED)
    handover.seconds_left = timetable_.SecondsLeft(search_.elapsed_seconds() - spoilt_seconds_);
  if (!screening_->BuiltByNvcc()) handover.most_builds = size_t{2} * CompilersOf(worker);
  // Near a register limit, nvcc's code can rank neighbours quite otherwise than NVRTC's. A search
  // that has covered its space with time to spare lets them run too.
  const bool neighbours = !traits_.written_by_user && search_.covered() &&
                          !worker.environment().toolchain().nvcc().empty() &&
                          setup_.spec().strategy() == v1::STRATEGY_AUTO &&
                          timetable_.HasTimeToSpare(search_.elapsed_seconds());
  handover.finalists = screening_->Finalists(
      neighbours ? std::min(handover.most_builds * 3 / 4, kMostWithNeighbours) : 0);
  return handover;
}

Chore ActiveSearch::StartFinishing(const WorkerRecord& worker) {
  confirmer_ = worker.id;
  finishing_began_ = search_.elapsed_seconds();
  disturbance_.clear();
  *search_.mutable_environment() = worker.environment();
  return chores_.Make([this, &store = journal_->store(), setup = setup_, search = search_,
                       handover = HandOver(worker)]() -> Chore::Finish {
    std::shared_ptr<Finisher> finisher;
    try {
      finisher = store.Read([&](db::Connection& db) {
        if (!setup.spec().has_verify()) return MakeProof(db, setup, search, handover);
        if (setup.spec().verify().profile()) return MakeProfiler(db, setup, search.environment());
        return MakeVerifier(db, setup, search.environment(), handover.proof_seconds);
      });
    } catch (const Error& error) {
      // A search keeps its results, so it must stay open to be resumed.
      if (!setup.spec().has_verify()) throw;
      return [this, why = std::string(error.what())] { Fail(why); };
    }
    return [this, finisher, concluded = Concluded(*finisher, setup, search)] {
      Resume(finisher, concluded);
    };
  });
}

void ActiveSearch::StopFinishing() {
  chores_.Abandon();
  finisher_.reset();
  confirmer_ = 0;
}

void ActiveSearch::TakeScreen(uint64_t worker, const v1::ScreenReport& report) {
  // A worker of release 0.1 takes a survey for a screen of no variants, and answers with nothing.
  if (screening_ && screening_->awaits_survey() && report.measurements().empty())
    screening_->TakeSurvey(report.base_values());
  for (const v1::Measurement& measurement : report.measurements()) {
    screening_->Learn(measurement);
    if (measurement.has_failure() || !measurement.same_as().empty()) continue;  // It was not timed.
    if (measurement.disturbance().empty()) {
      disturbed_.erase(worker);
    } else {
      disturbed_.insert(worker);
    }
  }
}

void ActiveSearch::TakeDisturbance(const std::string& cause) {
  disturbance_ = Printable(cause, kMostNoteBytes);
  Note(fmt::format("worker {} could not confirm, since {}", confirmer_, disturbance_));
  errors_[confirmer_] = {
      kErrorsToBar,
      fmt::format("no winner is published, since {} while the finalists were timed, retakes "
                  "included; run the job again when the GPU is quiet (--allow-shared-gpu accepts "
                  "other processes)",
                  disturbance_)};
  spoilt_seconds_ += search_.elapsed_seconds() - finishing_began_;
  StopFinishing();
  unsaved_ = true;
}

std::optional<Chore> ActiveSearch::TakeConfirm(std::shared_ptr<const v1::ConfirmReport> report,
                                               double seconds_taken) {
  for (const auto& [variant, failure] : report->failures()) {
    Note(fmt::format("finalist {} failed ({}): {}", variant, Word(failure.status()),
                     failure.reason()));
    if (search_.fastest().variant() == variant) search_.clear_fastest();
  }
  if (!report->disturbance().empty()) {
    TakeDisturbance(report->disturbance());
    return std::nullopt;
  }
  std::optional<Confirmation::Clock> clock;
  if (search_.environment().origin() == v1::ORIGIN_MEASURED)
    clock = {timetable_.SecondsLeft(search_.elapsed_seconds() - spoilt_seconds_), seconds_taken};
  return chores_.Make([this, &store = journal_->store(), setup = setup_, search = search_, clock,
                       report = std::move(report),
                       finisher = std::exchange(finisher_, nullptr)]() mutable {
    // An incumbent that this search has not screened is no failure of the search's.
    std::vector<std::string> screened;
    for (const auto& [variant, failure] : report->failures()) {
      const auto find = [&, &name = variant](db::Connection& db) {
        return db::FindResult(db, search.id(), name);
      };
      if (store.Read(find)) screened.push_back(variant);
    }
    search.set_failed(search.failed() + screened.size());
    finisher->Take(*report, clock);
    return [this, report, screened, finisher, concluded = Concluded(*finisher, setup, search)] {
      for (const std::string& variant : screened)
        screening_->CountFailure(variant, report->failures().at(variant));
      if (!screened.empty() && screening_->AllFailed()) return FailForAll();
      Resume(finisher, concluded);
    };
  });
}

void ActiveSearch::Resume(std::shared_ptr<Finisher> finisher, std::optional<v1::Search> concluded) {
  if (!concluded) {
    finisher_ = std::move(finisher);
    unsaved_ = true;
    return;
  }
  search_ = std::move(*concluded);
  leases_ = {};
  unsaved_ = false;
  journal_->Add([finisher = std::move(finisher), search = search_](db::Connection& db) mutable {
    finisher->Publish(db, search);
    db::SaveSearch(db, db::SearchRow(search));
  });
}

void ActiveSearch::TakeBack(uint64_t lease, bool died) {
  const LeaseTable::Entry entry = leases_.Remove(lease);
  if (entry.lease.has_screen() && !entry.lease.screen().survey())
    screening_->backlog().Add({ToVector(entry.lease.screen().variants()), entry.deaths}, died);
}

void ActiveSearch::Forget(uint64_t worker, bool died) {
  while (!Held(worker).empty()) TakeBack(Held(worker).front(), died);
  if (worker != confirmer_) return;
  StopFinishing();
  if (died && ++confirmers_lost_ == kMostConfirmersLost)
    Fail(fmt::format("{} workers died while confirming; see their logs", kMostConfirmersLost));
}

std::optional<std::string> ActiveSearch::Barred(uint64_t worker) const {
  const auto errors = errors_.find(worker);
  if (errors == errors_.end() || errors->second.in_a_row < kErrorsToBar) return std::nullopt;
  return errors->second.last;
}

void ActiveSearch::TakeError(uint64_t worker, const v1::Lease& lease,
                             const v1::ReportRequest& report) {
  const std::string& error = report.has_error() ? report.error() : report.unfit().reason();
  Errors& errors = errors_[worker];
  errors = {errors.in_a_row + 1, error};
  if (report.base_status() == v1::VARIANT_STATUS_WRONG_OUTPUT) NoteHazard();
  if (!traits_.written_by_user) return;
  const std::vector<uint64_t> sizes = Sizes(ToVector(setup_.plan->workloads()));
  const auto between = [&](const v1::Heat& heat) {
    return std::ranges::count(sizes, Elements(heat.workload())) == 0;
  };
  // A user's kernel need not work on sizes that nobody asked for.
  if (screening_ && std::ranges::any_of(lease.confirm().heats(), between)) {
    Note("no size between the job's is measured, since " + error);
    sizes_between_ = false;
    StopFinishing();
  } else if (report.hopeless()) {
    Fail(error);
  }
}

void ActiveSearch::TakeUnfit(uint64_t worker, const v1::Unfit& unfit) {
  std::vector<Workload> workloads = ToVector(setup_.plan->workloads());
  for (const Workload& workload : unfit.workloads()) {
    const std::string name = WorkloadName(workload);
    const auto same = [&](const Workload& other) { return WorkloadName(other) == name; };
    if (std::ranges::none_of(workloads, same)) continue;
    if (search_.evaluated() > 0) {
      // Other results have the workload, so this GPU cannot take part.
      errors_[worker] = {kErrorsToBar, fmt::format("size {} cannot run: {}", name, unfit.reason())};
      return;
    }
    Note(fmt::format("size {} is skipped: {}", name, unfit.reason()));
    std::erase_if(workloads, same);
  }
  if (std::cmp_equal(workloads.size(), setup_.plan->workloads_size())) return;
  if (workloads.empty()) {
    return Fail(fmt::format("no size fits this GPU, since {}; choose smaller sizes with --sizes",
                            unfit.reason()));
  }
  auto plan = std::make_shared<v1::Plan>(*setup_.plan);
  SetWorkloads(*plan, workloads, setup_.spec());
  setup_.plan = plan;
  screening_->Replan();
  journal_->Add([id = search_.id(), plan](db::Connection& db) { db::SavePlan(db, id, *plan); });
}

ActiveSearch::Acceptance ActiveSearch::Accept(
    const WorkerRecord& worker, const std::shared_ptr<const v1::ReportRequest>& report) {
  const uint64_t id = report->lease_id();
  const v1::Lease& lease = LeaseOf(id);
  const bool outdated =
      lease.has_screen() && lease.screen().workloads_size() != setup_.plan->workloads_size();
  AddUsage(report->usage(), *search_.mutable_usage());
  if (LeaseTable::Prebuilds(lease)) {
    leases_.Remove(id);
    return {};
  }
  TakeNotes(*report);
  Acceptance acceptance;
  if (report->has_error() || (report->has_unfit() && lease.has_confirm())) {
    const v1::Lease failed = lease;
    TakeBack(id);
    TakeError(worker.id, failed, *report);
  } else if (report->has_unfit() || outdated) {
    TakeBack(id);
    TakeUnfit(worker.id, report->unfit());
  } else {
    acceptance.stored = true;
    errors_.erase(worker.id);
    const double issued = leases_.Remove(id).issued;
    if (report->usage().kernels_compiled() > 0)
      timetable_.ObserveLease(search_.elapsed_seconds() - issued, report->usage());
    TakeScreen(worker.id, report->screen());
    if (worker.calibration) *search_.mutable_calibration() = *worker.calibration;
  }
  if (Barred(worker.id)) Forget(worker.id);
  // The report must be in the journal before any ending that counts it.
  Save(acceptance.stored ? report : nullptr, worker.environment_id);
  EndScreeningIfDue();
  if (acceptance.stored && report->has_confirm())
    acceptance.chore =
        TakeConfirm({report, &report->confirm()}, report->usage().gpu_held_seconds());
  return acceptance;
}

void ActiveSearch::Tick(double seconds) {
  if (!leases_.Awaited() && !(screening_ && screening_->proposing())) return;
  search_.set_elapsed_seconds(search_.elapsed_seconds() + seconds);
  unsaved_ = true;
  EndScreeningIfDue();
}

void ActiveSearch::FailForAll() {
  if (search_.inherited() == 0) {
    if (screening_->SawFailure(v1::VARIANT_STATUS_WRONG_OUTPUT)) NoteHazard();
    return Fail(screening_->WhyAllFailed());
  }
  Note("none of the variants that earlier jobs left works");
  search_.set_phase(v1::SEARCH_PHASE_DONE);
  Save();
}

void ActiveSearch::Fail(const std::string& error) {
  leases_ = {};
  StopFinishing();
  search_.set_phase(v1::SEARCH_PHASE_FAILED);
  search_.set_error(error);
  if (!disturbance_.empty()) search_.mutable_fastest()->set_disturbance(disturbance_);
  Save();
}

}  // namespace warpsweep

#include "server/searches/active_search.h"

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "db/jobs.h"
#include "db/results.h"
#include "server/planning/bandwidth.h"
#include "tunable/workloads.h"

namespace warpsweep {
namespace {

constexpr int kMostConfirmersLost = 8;
constexpr size_t kMostWithNeighbours = 96;
constexpr double kLeastBudgetShare = 0.85;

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
  if (searching && setup_.tunable->Ladder(*setup_.plan).empty() &&
      setup_.tunable->AuditOf(*setup_.plan).conditions.empty())
    timetable_.SkipAudit();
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

void ActiveSearch::EndScreeningIfDue() {
  if (search_.phase() != v1::SEARCH_PHASE_SCREENING || !screening_->EndIfDue(leases_.Awaited()))
    return;
  // The builds of leaders that have since been overtaken would keep the finalists waiting.
  leases_.KeepOnlyBuildsOf(screening_->Finalists(0));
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
  const double now = search_.elapsed_seconds() - spoilt_seconds_;
  if (search_.environment().origin() == v1::ORIGIN_MEASURED)
    handover.seconds_left = timetable_.SecondsLeft(now + timetable_.build_seconds());
  if (!screening_->BuiltByNvcc())
    handover.most_builds = timetable_.BuildsEach(now) * CompilersOf(worker);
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

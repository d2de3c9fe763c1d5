// These methods of ActiveSearch take workers' reports.

#include "core/results/result.h"
#include "core/text.h"
#include "db/jobs.h"
#include "server/fleet/metrics.h"
#include "server/searches/active_search.h"
#include "tunable/workloads.h"

namespace warpsweep {
namespace {

constexpr int kMostNotes = 1024;  // Workers' notes are dropped once a search has this many.
constexpr size_t kMostNoteBytes = 2048;

}  // namespace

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

}  // namespace warpsweep

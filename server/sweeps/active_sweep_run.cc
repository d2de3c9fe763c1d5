#include "server/sweeps/active_sweep_run.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/error.h"
#include "core/results/result.h"
#include "core/room.h"
#include "core/space/shapes.h"
#include "core/text.h"
#include "db/jobs.h"
#include "db/sweeps.h"
#include "server/fleet/fleet_health.h"
#include "server/sweeps/sweep_findings.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

using google::protobuf::util::TimeUtil;

bool IsVerifying(const v1::SweepTarget& target) {
  return target.stage() == v1::TARGET_STAGE_VERIFY || target.stage() == v1::TARGET_STAGE_RECHECK;
}

bool IsUnfinished(const v1::SweepTarget& target) {
  return IsVerifying(target) || target.stage() == v1::TARGET_STAGE_SEARCH;
}

bool HasOnlyBase(const v1::Answer& answer) {
  bool only = true;
  ForEachPlace(answer, [&](const Place& /*place*/, const v1::Result& result) {
    only = only && result.variant() == kBase;
  });
  return only;
}

}  // namespace

absl::Time ToTime(const google::protobuf::Timestamp& time) {
  return absl::FromUnixMicros(TimeUtil::TimestampToMicroseconds(time));
}

google::protobuf::Timestamp ToTimestamp(absl::Time time) {
  return TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(time));
}

ActiveSweepRun::ActiveSweepRun(Store& store, Scheduler& scheduler, v1::Sweep sweep,
                               v1::SweepRun run)
    : store_(store),
      scheduler_(scheduler),
      sweep_(std::move(sweep)),
      owner_(kSweepOwner + sweep_.name()),
      run_(std::move(run)) {
  // A coordinator may have died between submitting a job and noting it.
  for (const uint64_t job : scheduler_.OpenJobsOf(owner_)) {
    if (std::ranges::count(run_.targets(), job, &v1::SweepTarget::job_id) == 0)
      scheduler_.Cancel(job);
  }
}

ModelNames ActiveSweepRun::Named(const std::string& gpu, const ModelNames& present) {
  return ModelsNamed(gpu, present, store_.readers().Read(db::KnownModels));
}

ActiveSweepRun::Models ActiveSweepRun::Survey() {
  Models models;
  std::vector<v1::Worker> workers = scheduler_.ListWorkers();
  ModelNames present;
  for (const v1::Worker& worker : workers) present.insert(worker.environment().gpu().model());
  ModelNames wanted;
  for (const std::string& gpu : sweep_.gpus()) wanted.merge(Named(gpu, present));
  for (v1::Worker& worker : workers) {
    const v1::Environment& card = worker.environment();
    const std::string& name = card.gpu().model();
    if (!sweep_.gpus().empty() && !wanted.contains(name)) continue;
    // Real cards first, since a replay never takes a job from one.
    auto& cards = models[name].cards;
    cards.insert(card.origin() == v1::ORIGIN_MEASURED ? cards.begin() : cards.end(), card);
    if (worker.health() == v1::WORKER_HEALTH_CALIBRATING) models[name].calibrating = true;
    worker.clear_leases();
    worker.clear_job_id();
    auto& known = *run_.mutable_cards();
    const auto same =
        std::ranges::find_if(known, [&](auto& other) { return SameCard(worker, other); });
    *(same == known.end() ? known.Add() : &*same) = worker;
  }
  for (const auto& [name, model] : models) {
    if (std::ranges::count(run_.targets(), name, &v1::SweepTarget::gpu) > 0) continue;
    for (int index = 0; index < sweep_.jobs_size(); ++index) {
      v1::SweepTarget& target = *run_.add_targets();
      target.set_index(index);
      target.set_problem(ProblemName(sweep_.jobs(index).problem()));
      target.set_gpu(name);
      target.set_origin(model.cards.front().origin());
      target.set_stage(v1::TARGET_STAGE_VERIFY);
    }
  }
  return models;
}

v1::JobSpec ActiveSweepRun::SpecOf(const v1::SweepTarget& target) const {
  v1::JobSpec spec = sweep_.jobs(static_cast<int>(target.index()));
  spec.set_gpu(target.gpu());
  return spec;
}

void ActiveSweepRun::Skip(v1::SweepTarget& target, const std::string& why) {
  target.set_stage(v1::TARGET_STAGE_SKIPPED);
  run_.add_notes(fmt::format("{} on {} is skipped: {}", target.problem(), target.gpu(), why));
}

void ActiveSweepRun::Collect(v1::SweepTarget& target) {
  v1::Job job = store_.Read([&](db::Connection& db) { return db::LoadJob(db, target.job_id()); });
  scheduler_.Amend(job);
  target.clear_job_id();
  if (job.state() == v1::JOB_STATE_CANCELLED)
    return Skip(target, fmt::format("job {} was cancelled", job.id()));
  if (job.state() != v1::JOB_STATE_DONE) {
    Skip(target, fmt::format("job {} failed: {}", job.id(), Split(job.message(), '\n').front()));
    return run_.add_failures(*run_.notes().rbegin());
  }
  if (!IsVerifying(target)) {
    room_[&target] = RoomForGain(LastSearch(job));
    return TakeSearched(job, target, run_);
  }
  store_.Write([&](db::Connection& db) {
    TakeVerified(db, job, sweep_.threshold(), target, run_);
    db::SaveRun(db, run_);
  });
}

ActiveSweepRun::Sequel ActiveSweepRun::SequelOf(const v1::SweepTarget& target, const Model& model) {
  const v1::JobSpec spec = SpecOf(target);
  std::optional<v1::Job> last;
  bool withdrawn = false;
  store_.Read([&](db::Connection& db) {
    last = db::LastJob(db, Fingerprint(owner_, spec));
    // Only a withdrawal is published by a job that verifies.
    const auto winner = WinnerToVerify(db, spec.problem(), model.cards.front());
    withdrawn = last && winner && winner->job_id() > last->id() &&
                db::LoadJob(db, winner->job_id()).spec().has_verify();
  });
  if (target.afresh() || withdrawn) return {Urgency::kFellBack};
  if (!last) return {};
  if (last->state() != v1::JOB_STATE_DONE)
    return {Urgency::kUnexplored, last->id(), last->continues_job_id()};
  const v1::Search& search = LastSearch(*last);
  const auto same = [&](const v1::Environment& card) {
    return SameSetting(card, search.environment(), spec.problem());
  };
  if (std::ranges::none_of(model.cards, same)) return {Urgency::kStale, last->id()};
  return {Urgency::kUnexplored, last->id(), last->id(), search.covered()};
}

void ActiveSweepRun::StartVerifying(v1::SweepTarget& target, const Model& model) {
  v1::SubmitJobRequest request;
  const v1::JobSpec searched = SpecOf(target);
  // Winners are measured where they were proven, whatever the sweep searches.
  v1::JobSpec& spec = *request.mutable_spec();
  *spec.mutable_problem() = searched.problem();
  spec.set_gpu(searched.gpu());
  spec.set_regression_limit(RegressionLimit(searched));
  spec.mutable_verify();
  request.set_fresh(true);
  if (const std::string why = scheduler_.Refusal(searched); !why.empty()) return Skip(target, why);
  const std::optional<v1::Answer> winner = store_.Read(
      [&](db::Connection& db) { return WinnerToVerify(db, spec.problem(), model.cards.front()); });
  if (!winner || HasOnlyBase(*winner)) return target.set_stage(v1::TARGET_STAGE_SEARCH);
  target.set_job_id(scheduler_.Submit(request, owner_).job().id());
}

void ActiveSweepRun::StartSearch(v1::SweepTarget& target, const Model& model) {
  const Sequel sequel = SequelOf(target, model);
  if (sequel.covered) return target.set_stage(v1::TARGET_STAGE_COVERED);
  v1::SubmitJobRequest request;
  *request.mutable_spec() = SpecOf(target);
  request.set_fresh(sequel.urgency == Urgency::kFellBack);
  store_.Read([&](db::Connection& db) { NotePublished(db, request.spec().problem(), target); });
  target.set_job_id(scheduler_.Submit(request, owner_, sequel.continues).job().id());
  target.clear_afresh();
}

// Each card gets a job of its own where there are enough, since confirming cannot be shared.
void ActiveSweepRun::StartIfFree(v1::SweepTarget& target, Models& models) {
  Model& model = models.at(target.gpu());
  size_t open = 0;
  for (const auto& [name, each] : models) open += each.jobs;
  if (model.jobs >= model.cards.size() || open >= Scheduler::kMaxJobsEach) return;
  try {
    if (IsVerifying(target)) {
      StartVerifying(target, model);
    } else {
      StartSearch(target, model);
    }
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kBadInput) throw;
    Skip(target, error.what());
  }
  if (target.job_id() != 0) ++model.jobs;
}

void ActiveSweepRun::StartJobs(Models& models, double seconds_left) {
  std::vector<v1::SweepTarget*> waiting;
  for (v1::SweepTarget& target : *run_.mutable_targets()) {
    if (!models.contains(target.gpu())) continue;
    if (target.job_id() != 0) ++models.at(target.gpu()).jobs;
    waiting.push_back(&target);
  }
  for (v1::SweepTarget* target : waiting) {
    if (IsVerifying(*target) && target->job_id() == 0) StartIfFree(*target, models);
    if (IsVerifying(*target)) models.at(target->gpu()).verifying = true;
  }
  std::erase_if(waiting, [&](const v1::SweepTarget* target) {
    // One that the window cuts short is resumed by the next run, so a first search always starts.
    const bool late = target->searches() > 0 && seconds_left < SpecOf(*target).budget_seconds();
    return late || target->stage() != v1::TARGET_STAGE_SEARCH || target->job_id() != 0 ||
           models.at(target->gpu()).verifying;
  });
  for (const v1::SweepTarget* target : waiting) {
    if (!first_sequels_.contains(target))
      first_sequels_[target] = SequelOf(*target, models.at(target->gpu()));
  }
  std::ranges::stable_sort(waiting, {}, [&](const v1::SweepTarget* target) {
    const Sequel& sequel = first_sequels_.at(target);
    // After its first turn, a problem gets turns in proportion to its room for gain.
    const auto room = room_.find(target);
    const double turns = target->searches() / (room == room_.end() ? 1 : room->second);
    return std::tuple(turns, sequel.urgency, sequel.last_job);
  });
  for (v1::SweepTarget* target : waiting) StartIfFree(*target, models);
}

void ActiveSweepRun::Step(absl::Time now) {
  // A run that started while the clock was ahead would else keep its window open until then.
  if (ToTime(run_.start_time()) > now) *run_.mutable_start_time() = ToTimestamp(now);
  const Absences absences = scheduler_.Absent();
  const ModelNames left_of_late = absences.Models();
  Models models = Survey();
  const auto awaited = [&](const v1::SweepTarget& target) {
    return !models.contains(target.gpu()) &&
           (absences.AwaitsAll() || left_of_late.contains(target.gpu()));
  };
  const std::set<uint64_t> open = scheduler_.OpenJobsOf(owner_);
  for (v1::SweepTarget& target : *run_.mutable_targets()) {
    if (target.job_id() == 0) continue;
    if (!open.contains(target.job_id())) {
      Collect(target);
    } else if (!models.contains(target.gpu()) && !awaited(target)) {
      scheduler_.Cancel(target.job_id());
      target.clear_job_id();
      const std::string note = target.gpu() + " lost its last worker in the middle of a job";
      if (std::ranges::count(run_.notes(), note) == 0) run_.add_notes(note);
    }
  }
  const double seconds_left =
      sweep_.window_seconds() - absl::ToDoubleSeconds(now - ToTime(run_.start_time()));
  if (seconds_left > 0) StartJobs(models, seconds_left);
  const bool busy =
      absences.AwaitsAll() ||
      std::ranges::any_of(run_.targets(),
                          [&](auto& target) {
                            return target.job_id() != 0 ||
                                   (IsUnfinished(target) && awaited(target));
                          }) ||
      std::ranges::any_of(models, [](auto& model) { return model.second.calibrating; });
  if (seconds_left <= 0 || !busy) return End(v1::JOB_STATE_DONE, now);
  Save();
}

void ActiveSweepRun::NoteWhatIsLeft() {
  const std::optional<v1::SweepRun> before =
      store_.Read([&](db::Connection& db) { return db::LastRunWithCards(db, run_); });
  std::set<std::string> absent(sweep_.gpus().begin(), sweep_.gpus().end());
  if (before) {
    for (const std::string& change : EnvironmentChanges(before->cards(), run_.cards()))
      run_.add_environment_changes(change);
    for (const v1::SweepTarget& target : before->targets()) {
      if (sweep_.gpus().empty()) absent.insert(target.gpu());
    }
  }
  ModelNames present;
  // For each model, this counts the targets that are not verified and those not searched.
  std::map<std::string, std::pair<int, int>> unfinished;
  for (const v1::SweepTarget& target : run_.targets()) {
    present.insert(target.gpu());
    if (IsVerifying(target)) ++unfinished[target.gpu()].first;
    if (target.stage() == v1::TARGET_STAGE_SEARCH && target.searches() == 0)
      ++unfinished[target.gpu()].second;
  }
  std::erase_if(absent, [&](const std::string& gpu) { return !Named(gpu, present).empty(); });
  for (const std::string& gpu : absent) run_.add_notes(gpu + " is skipped: it has no worker");
  if (absent.empty() && run_.cards().empty())
    run_.add_notes("nothing was measured, since there is no worker");
  for (const auto& [gpu, counts] : unfinished) {
    run_.add_notes(
        fmt::format("{}: its time or its workers ran out, with {} of {} problems not verified and "
                    "{} not searched to the end of a budget",
                    gpu, counts.first, sweep_.jobs_size(), counts.first + counts.second));
  }
  for (const v1::Worker& card : run_.cards()) {
    const std::string text = CardName(card) + ": " + card.message();
    if (card.health() == v1::WORKER_HEALTH_SLOW) run_.add_slow_cards(text);
    if (card.health() == v1::WORKER_HEALTH_FAILING) run_.add_notes(text);
  }
}

void ActiveSweepRun::End(v1::JobState state, absl::Time now) {
  for (v1::SweepTarget& target : *run_.mutable_targets()) {
    if (target.job_id() != 0 &&
        scheduler_.Cancel(target.job_id()).state() != v1::JOB_STATE_CANCELLED)
      Collect(target);
    target.clear_job_id();
    target.clear_published();
  }
  NoteWhatIsLeft();
  run_.set_state(state);
  *run_.mutable_finish_time() = ToTimestamp(now);
  Save();
  spdlog::info("run {} of sweep {} has ended, with {} regressions", run_.id(), run_.sweep(),
               run_.regressions_size());
}

void ActiveSweepRun::Save() {
  std::string text = run_.SerializeAsString();
  if (text == saved_) return;
  store_.Write([&](db::Connection& db) { db::SaveRun(db, run_); });
  saved_ = std::move(text);
}

}  // namespace warpsweep

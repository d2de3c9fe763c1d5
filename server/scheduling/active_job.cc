#include "server/scheduling/active_job.h"

#include <algorithm>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "db/jobs.h"
#include "server/planning/load_tunable.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

bool IsOpen(const v1::Search& search) {
  return search.phase() == v1::SEARCH_PHASE_SCREENING ||
         search.phase() == v1::SEARCH_PHASE_CONFIRMING;
}

// It is equal for workers on which any job has the same plan.
std::string KindOfWorker(const WorkerRecord& worker) {
  if (worker.replays()) return std::to_string(worker.id);
  const v1::Environment& card = worker.environment();
  return fmt::format("gpu {} {}", card.gpu().arch(), card.toolchain().nvrtc());
}

}  // namespace

ActiveJob::ActiveJob(Store& store, v1::Job job, TunablePtr tunable, double now)
    : job_(std::move(job)), tunable_(std::move(tunable)), journal_(store), last_tick_(now) {
  for (v1::Search& search : *job_.mutable_searches()) parts_.push_back({std::move(search)});
  job_.clear_searches();
}

bool ActiveJob::Wants(const WorkerRecord& worker) const {
  const v1::JobSpec& spec = job_.spec();
  const v1::Environment& card = worker.environment();
  return (spec.gpu().empty() || spec.gpu() == card.gpu().model()) &&
         (spec.arch().empty() || spec.arch() == kAllArchs || spec.arch() == card.gpu().arch()) &&
         (spec.recording_sha256().empty() || spec.recording_sha256() == card.recording_sha256());
}

std::string ActiveJob::Refusal(const WorkerRecord& worker) const {
  return worker.replays() || !tunable_ ? "" : tunable_->Refusal(worker.info.get());
}

bool ActiveJob::Serves(const WorkerRecord& worker, Part& part) {
  const auto [entry, added] = part.serves.try_emplace(worker.id);
  if (added) {
    entry->second =
        SameSetting(worker.environment(), part.search().environment(), job_.spec().problem()) &&
        Refusal(worker).empty();
  }
  return entry->second;
}

bool ActiveJob::HasWorker(const Workers& fleet, Part& part) {
  return std::ranges::any_of(fleet, [&](const auto& entry) { return Serves(entry.second, part); });
}

std::string ActiveJob::WhyWaiting(const Workers& fleet) const {
  const std::string needed = tunable_ ? tunable_->Refusal(nullptr) : "";
  std::string why = needed.empty() ? "" : "; " + needed;
  for (const auto& [id, worker] : fleet) {
    if (!Wants(worker) || worker.replays()) continue;
    const std::string refusal = Refusal(worker);
    if (refusal.empty()) return "";
    why = fmt::format("; worker {} cannot take it: {}", id, refusal);
  }
  return why;
}

// Whether a search stands in the way of a new one for the worker, or is the one to be replaced.
bool ActiveJob::Rivals(const v1::Search& search, const WorkerRecord& worker) const {
  const v1::Environment& card = worker.environment();
  const bool same_model = search.environment().origin() == card.origin() &&
                          search.environment().gpu().model() == card.gpu().model();
  return search.phase() != v1::SEARCH_PHASE_SUPERSEDED &&
         (job_.spec().arch().empty() || same_model);
}

bool ActiveJob::NeedsSearch(const WorkerRecord& worker, const Workers& fleet,
                            const Absences& absences) {
  for (Part& part : parts_) {
    const v1::Search& search = part.search();
    // A replay never takes over a job that a real GPU has begun.
    if (worker.replays() && search.environment().origin() == v1::ORIGIN_MEASURED) return false;
    if (Rivals(search, worker) &&
        (!IsOpen(search) || Serves(worker, part) || HasWorker(fleet, part) ||
         absences.Awaits(search.environment(), job_.spec().problem())))
      return false;
  }
  return Refusal(worker).empty();
}

Offer ActiveJob::Resolve() {
  if (std::exchange(preparing_, true)) return {.pending = true};
  return {.chore = chores_.Make([this, &readers = journal_.store().readers(), job = as_added_] {
    const TunablePtr tunable = LoadTunable(readers, job->spec());
    RequireBlobs(readers, job->spec(), *tunable);
    return [this, tunable] {
      tunable_ = tunable;
      for (Part& part : parts_) part.serves.clear();
      preparing_ = false;
      ++chores_done_;
    };
  })};
}

Offer ActiveJob::Plan(const Workers& fleet) {
  std::map<std::string, WorkerRecord> unplanned;
  for (const auto& [id, worker] : fleet) {
    if (Wants(worker) && !plans_.contains(KindOfWorker(worker)))
      unplanned.try_emplace(KindOfWorker(worker), worker);
  }
  if (unplanned.empty()) return {};
  if (std::exchange(preparing_, true)) return {.pending = true};
  return {.chore = chores_.Make([this, unplanned, job = as_added_, tunable = tunable_] {
    std::map<std::string, Planned> plans;
    for (const auto& [kind, worker] : unplanned) {
      try {
        plans[kind].plan = std::make_shared<v1::Plan>(PlanOn(worker, job->spec(), tunable));
      } catch (const Error& error) {
        plans[kind].refusal = error.what();
      }
    }
    return [this, plans] {
      plans_.insert(plans.begin(), plans.end());
      preparing_ = false;
      ++chores_done_;
    };
  })};
}

std::shared_ptr<const v1::Plan> ActiveJob::PlanFor(const WorkerRecord& worker) {
  if (!Wants(worker) || !Refusal(worker).empty()) return nullptr;
  const Planned& planned = plans_.at(KindOfWorker(worker));
  if (!planned.plan)
    refusal_ = fmt::format("; worker {} cannot take it: {}", worker.id, planned.refusal);
  return planned.plan;
}

void ActiveJob::StartSearches(const WorkerRecord& worker, const Workers& fleet) {
  const auto real = [&](const auto& other) {
    return !other.second.replays() && PlanFor(other.second);
  };
  // A replay never takes a job from a real GPU.
  if (!PlanFor(worker) || (worker.replays() && std::ranges::any_of(fleet, real))) return;

  std::vector<db::SearchRow> superseded;
  for (Part& part : parts_) {
    if (!Rivals(part.search(), worker)) continue;
    part.stored = v1::Search(part.search());
    part.active.reset();
    part.stored.set_phase(v1::SEARCH_PHASE_SUPERSEDED);
    superseded.emplace_back(part.stored);
  }
  std::vector<std::pair<v1::Search, std::shared_ptr<const v1::Plan>>> added;
  const auto add = [&](const WorkerRecord& first) {
    const auto rivals = [&](const Part& part) { return Rivals(part.search(), first); };
    auto plan = std::ranges::any_of(parts_, rivals) ? nullptr : PlanFor(first);
    if (!plan) return;
    v1::Search& search = parts_.emplace_back().stored;
    search.set_id(journal_.store().NewSearchId());
    search.set_phase(v1::SEARCH_PHASE_SCREENING);
    *search.mutable_environment() = first.environment();
    added.emplace_back(search, std::move(plan));
  };
  add(worker);
  // The other models' searches start now too, so that the job does not end without them.
  for (const auto& [id, other] : fleet) {
    if (other.environment().origin() == worker.environment().origin()) add(other);
  }
  std::erase_if(plans_, [](const auto& entry) { return entry.second.plan != nullptr; });
  journal_.Add([job = job_.id(), superseded, added](db::Connection& db) {
    for (const db::SearchRow& row : superseded) db::SaveSearch(db, row);
    for (const auto& [search, plan] : added) db::AddSearch(db, job, search, *plan);
  });
}

Offer ActiveJob::Load(size_t index) {
  if (std::exchange(parts_[index].loading, true)) return {.pending = true};
  return {.chore = chores_.Make([this, index, &store = journal_.store(), journal = &journal_,
                                 written = journal_.last(), job = as_added_, tunable = tunable_,
                                 search = parts_[index].stored] {
    if (written.valid()) written.get();
    auto active = store.Read([&](db::Connection& db) {
      const auto plan = std::make_shared<const v1::Plan>(db::LoadPlan(db, search.id()));
      SearchSetup setup{job, plan,
                        TunableOfSearch(tunable, job->spec(), search.environment(), plan)};
      return std::make_shared<ActiveSearch>(db, std::move(setup), search, journal);
    });
    return [this, index, active] {
      ++chores_done_;
      Part& part = parts_[index];
      if (!IsOpen(part.stored)) return;  // It has been superseded meanwhile.
      part.active = active;
      active->Begin();
    };
  })};
}

ActiveSearch* ActiveJob::SearchFor(const WorkerRecord& worker, const Workers& fleet,
                                   const Absences& absences, Offer& step) {
  if (!as_added_) as_added_ = std::make_shared<const v1::Job>(job_);
  if (!tunable_) {
    step = Resolve();
    return nullptr;
  }
  if (NeedsSearch(worker, fleet, absences)) {
    if (step = Plan(fleet); !step.empty()) return nullptr;
    StartSearches(worker, fleet);
  }
  for (size_t index = 0; index < parts_.size(); ++index) {
    Part& part = parts_[index];
    if (!IsOpen(part.search()) || !Serves(worker, part)) continue;
    if (!part.active) step = Load(index);
    return part.active.get();
  }
  return nullptr;
}

ActiveSearch* ActiveJob::SearchHeldBy(uint64_t worker) const {
  for (const Part& part : parts_) {
    if (part.active && !part.active->Held(worker).empty()) return part.active.get();
  }
  return nullptr;
}

bool ActiveJob::ConfirmedBy(uint64_t worker) const {
  return std::ranges::any_of(
      parts_, [&](const Part& part) { return part.active && part.active->ConfirmedBy(worker); });
}

int ActiveJob::Progress() const {
  int sum = job_.state() + chores_done_;
  for (const Part& part : parts_) sum += part.search().phase();
  return sum;
}

void ActiveJob::Forget(uint64_t worker, bool died) {
  plans_.erase(std::to_string(worker));
  for (Part& part : parts_) {
    part.serves.erase(worker);
    if (part.active) part.active->Forget(worker, died);
  }
}

void ActiveJob::Tick(double now, double most_seconds) {
  const double seconds = std::min(now - std::exchange(last_tick_, now), most_seconds);
  for (const Part& part : parts_) {
    if (part.active) part.active->Tick(seconds);
  }
}

void ActiveJob::SaveClocks() {
  for (const Part& part : parts_) {
    if (part.active) part.active->SaveClock();
  }
}

void ActiveJob::Retire(Part& part, const Workers& fleet) {
  if (!part.active) return;
  std::optional<std::string> error;
  bool able = false;
  bool quiet = false;
  for (const auto& [id, worker] : fleet) {
    if (!Serves(worker, part)) continue;
    error = part.active->Barred(id);
    if (error) continue;
    able = true;
    quiet = !worker.draining && !part.active->SeemsDisturbed(id);
    if (quiet) break;
  }
  part.active->set_has_quiet_worker(quiet);
  if (!able && error && IsOpen(part.search())) part.active->Fail(*error);
  if (IsOpen(part.search())) return;
  part.stored = part.active->search();
  part.active.reset();
}

void ActiveJob::Review(const Workers& fleet) {
  v1::JobState state = parts_.empty() ? v1::JOB_STATE_QUEUED : v1::JOB_STATE_DONE;
  const std::string& arch = job_.spec().arch();
  std::string message;
  if (parts_.empty()) {
    const std::string wanted = Trim(job_.spec().gpu() + (ArchNumber(arch) > 0 ? " " + arch : ""));
    message = fmt::format("waiting for a worker{}{}", wanted.empty() ? "" : " with " + wanted,
                          refusal_.empty() ? WhyWaiting(fleet) : refusal_);
  }
  for (Part& part : parts_) {
    Retire(part, fleet);
    const v1::Search& search = part.search();
    if (search.phase() == v1::SEARCH_PHASE_FAILED) {
      if (state != v1::JOB_STATE_RUNNING) state = v1::JOB_STATE_FAILED;
      message = search.error();
    }
    if (!IsOpen(search)) continue;
    state = v1::JOB_STATE_RUNNING;
    if (HasWorker(fleet, part)) continue;
    const std::string& model = search.environment().gpu().model();
    const auto of_another = [&](const Part& other) {
      return other.search().environment().gpu().model() != model;
    };
    message = "waiting for a worker with " + model + WhyWaiting(fleet);
    if (!arch.empty() && std::ranges::any_of(parts_, of_another))
      message += "; if none will come, cancel the job, which keeps the other models' winners";
  }
  if (state == job_.state() && message == job_.message()) return;
  job_.set_state(state);
  job_.set_message(message);
  journal_.Add([job = job_](db::Connection& db) mutable {
    // A job is stored as cancelled a moment before it stops.
    if (!HasEnded(db::LoadJob(db, job.id()).state())) db::SaveJob(db, job);
  });
}

}  // namespace warpsweep

// The scheduler's jobs and its clock. Its calls from workers are in scheduler_workers.cc.

#include "server/scheduling/scheduler.h"

#include <spdlog/spdlog.h>

#include "core/error.h"
#include "core/results/result.h"
#include "db/jobs.h"
#include "os/pause.h"
#include "server/planning/load_tunable.h"
#include "server/scheduling/submit.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

constexpr double kTickSeconds = 0.05;
constexpr double kSavingSeconds = 0.5;

}  // namespace

Scheduler::Scheduler(Store& store, const Clock& clock, Metrics& metrics, Options options)
    : options_(options),
      store_(store),
      clock_(clock),
      metrics_(metrics),
      last_tick_(clock.Steady()),
      absences_(last_tick_, last_tick_ + (options.adopt_jobs ? options.worker_seconds : 0)),
      jobs_(store, workers_, [this](const ActiveJob& job) {
        mutex_.AssertHeld();
        WakeFor(job);
      }) {
  for (const uint64_t id :
       options.adopt_jobs ? store.Read(db::UnfinishedJobs) : std::vector<uint64_t>()) {
    v1::Job job = store.Read([&](db::Connection& db) { return db::LoadJob(db, id); });
    const absl::MutexLock lock(&mutex_);
    jobs_.Add(std::move(job), nullptr, last_tick_);
  }
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); Pause(kTickSeconds, stop)) {
      const absl::MutexLock lock(&mutex_);
      Tick();
    }
  });
}

void Scheduler::Tick() {
  const double now = clock_.Steady();
  const double passed = now - std::exchange(last_tick_, now);
  absences_.MoveTo(now);
  std::vector<uint64_t> silent;
  for (auto& [id, worker] : workers_) {
    // Workers could not be heard while this process was stopped or busy.
    if (passed > options_.worker_seconds / 4) worker.last_seen += passed;
    if (now - worker.last_seen > options_.worker_seconds && !polls_.contains(id))
      silent.push_back(id);
  }
  for (const uint64_t id : silent) {
    spdlog::warn("worker {} has gone silent, and its leases go to others", id);
    Drop(id, true);
  }
  shares_.Charge(workers_, passed);
  jobs_.CheckJournals();
  const bool saving = now >= next_saving_;
  if (saving) next_saving_ = now + kSavingSeconds;
  jobs_.AdvanceAll([&](ActiveJob& job) {
    job.Tick(now, options_.worker_seconds);
    if (saving) job.SaveClocks();
  });
}

std::shared_ptr<const v1::Plan> Scheduler::CoverageFor(const v1::JobSpec& spec,
                                                       const Tunable& tunable) {
  const std::string& recording = spec.recording_sha256();
  if (recording.empty() && !tunable.traits().needs_recording) return nullptr;
  std::shared_ptr<const v1::Plan> coverage;
  const absl::MutexLock lock(&mutex_);
  for (const auto& [id, worker] : workers_) {
    if (recording.empty() ? spec.problem().kernel() == worker.info->coverage().problem().kernel()
                          : recording == worker.environment().recording_sha256())
      coverage = worker.coverage();
  }
  if (coverage || recording.empty()) return coverage;
  throw BadInput(
      "no worker replays the job's recording; start one with `warpsweep worker --replay`");
}

v1::SubmitJobResponse Scheduler::Submit(v1::SubmitJobRequest request, const std::string& owner,
                                        uint64_t continues) {
  TunablePtr tunable = LoadTunable(store_.readers(), request.spec());
  if (!options_.data_is_lent) RequireBlobs(store_.readers(), request.spec(), *tunable);
  const auto coverage = CoverageFor(request.spec(), *tunable);
  *request.mutable_spec() =
      NormalizeJob(request.spec(), *(coverage ? RecordedTunable(coverage, tunable) : tunable));

  const absl::MutexLock turn(&admission_);
  std::set<uint64_t> active;
  size_t owned = 0;
  Workers fleet;
  {
    const absl::MutexLock lock(&mutex_);
    for (const auto& [id, job] : jobs_.all()) {
      active.insert(active.end(), id);
      if (job.job().owner() == owner) ++owned;
    }
    if (request.spec().has_verify()) fleet = workers_;
  }
  const auto admit = [&] {
    if (active.size() < kMaxJobs && (owner.empty() || owned < kMaxJobsEach)) return;
    throw Error(Error::Kind::kOverLimit, fmt::format("at most {} jobs can be unfinished, and {} of "
                                                     "one token's; wait for some, or cancel them",
                                                     kMaxJobs, kMaxJobsEach));
  };
  v1::SubmitJobResponse response;
  store_.Write([&](db::Connection& db) {
    response = StoreJob(db, request, owner, continues, active, fleet, admit);
  });
  const v1::Job& job = response.job();
  if (HasEnded(job.state()) || active.contains(job.id())) return response;
  spdlog::info("job {} is queued: {}", job.id(), ProblemName(job.spec().problem()));
  absl::ReleasableMutexLock lock(&mutex_);
  jobs_.Add(job, std::move(tunable), clock_.Steady());
  // Its submitter learns at once if no worker may run it.
  const Store::Receipt reviewed = jobs_.Advance(job.id(), [&](ActiveJob& added) {
    mutex_.AssertHeld();
    added.Review(workers_);
    response.mutable_job()->set_message(added.job().message());
    response.set_lacks_worker(!added.WhyWaiting(workers_).empty());
  });
  lock.Release();
  if (reviewed.valid()) reviewed.wait();
  return response;
}

v1::Job Scheduler::Cancel(uint64_t job) {
  const absl::MutexLock turn(&admission_);
  v1::Job stored;
  // The job goes on if this cannot be stored.
  store_.Write([&](db::Connection& db) {
    stored = db::LoadJob(db, job);
    if (HasEnded(stored.state())) return;
    stored.set_state(v1::JOB_STATE_CANCELLED);
    stored.set_message("running the same job again resumes it");
    db::SaveJob(db, stored);
  });
  const absl::MutexLock lock(&mutex_);
  if (jobs_.Remove(job)) spdlog::info("job {} is cancelled", job);
  return stored;
}

void Scheduler::Amend(v1::Job& job) {
  if (HasEnded(job.state())) return;
  const absl::MutexLock lock(&mutex_);
  jobs_.Amend(job);
}

std::map<uint64_t, v1::JobState> Scheduler::OpenJobs() {
  const absl::MutexLock lock(&mutex_);
  std::map<uint64_t, v1::JobState> states;
  for (const auto& [id, job] : jobs_.all()) states[id] = job.job().state();
  return states;
}

std::set<uint64_t> Scheduler::OpenJobsOf(const std::string& owner) {
  const absl::MutexLock lock(&mutex_);
  std::set<uint64_t> ids;
  for (const auto& [id, job] : jobs_.all()) {
    if (job.job().owner() == owner) ids.insert(id);
  }
  return ids;
}

Absences Scheduler::Absent() {
  const absl::MutexLock lock(&mutex_);
  return absences_;
}

std::string Scheduler::Refusal(const v1::JobSpec& spec) {
  absl::ReleasableMutexLock lock(&mutex_);
  const Workers fleet = workers_;
  lock.Release();
  const TunablePtr tunable = LoadTunable(store_.readers(), spec);
  std::string refusal;
  for (const auto& [id, worker] : fleet) {
    if (worker.environment().gpu().model() != spec.gpu()) continue;
    try {
      PlanOn(worker, spec, tunable);
      refusal = worker.replays() ? "" : tunable->Refusal(worker.info.get());
      if (refusal.empty()) break;
    } catch (const Error& error) {
      refusal = error.what();
    }
  }
  return refusal;
}

void Scheduler::Stop() {
  stopping_.request_stop();
  const absl::MutexLock lock(&mutex_);
  WakeAll();
}

}  // namespace warpsweep

#pragma once

#include <absl/synchronization/mutex.h>

#include <functional>
#include <memory>
#include <set>
#include <thread>

#include "server/fair_share.h"
#include "server/job_table.h"
#include "server/metrics.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// Matches jobs with workers. It is the database's only writer. Thread-safe.
class Scheduler {
 public:
  struct Options {
    bool adopt_jobs = true;      // Run the unfinished jobs that the database has.
    double worker_seconds = 10;  // A worker that is silent for this long has gone.
    double keep_seconds = 0;     // How long raw samples stay. 0: for ever.
  };

  // Of jobs that have not ended: in all, and for each token.
  static constexpr size_t kMaxJobs = 1000;
  static constexpr size_t kMaxJobsEach = 100;

  // `metrics` must outlive it.
  Scheduler(std::unique_ptr<db::Connection> db, Metrics& metrics, Options options);

  // `continues` is as in Job.
  v1::SubmitJobResponse Submit(v1::SubmitJobRequest request, const std::string& owner,
                               uint64_t continues = 0);
  v1::Job Cancel(uint64_t job);
  v1::ImportRecordingResponse Import(const v1::Recording& recording);
  v1::ImportWinnersResponse Import(const v1::ImportWinnersRequest& request);
  std::vector<v1::Worker> ListWorkers();
  std::map<uint64_t, v1::JobState> OpenJobs();
  std::set<uint64_t> OpenJobsOf(const std::string& owner);

  // Whether workers that were cut off, by a restart or otherwise, have had time to come back.
  bool Settled();
  // Why no worker of the spec's `gpu` can take it. Empty if one can.
  std::string Refusal(const v1::JobSpec& spec);
  void CalibrateAll();

  // Lends its connection for a moment, for what has no bearing on jobs.
  void Use(const std::function<void(db::Connection&)>& use);

  // As in JobTable.
  void Amend(v1::Job& job);

  v1::RegisterResponse Register(const v1::RegisterRequest& request);
  v1::PollResponse Poll(const v1::PollRequest& request);
  v1::ReportResponse Report(v1::ReportRequest report);
  void TakeCalibration(const v1::ReportCalibrationRequest& request);
  void Leave(uint64_t worker);

  // Makes every Poll return at once, from now on.
  void Stop();

 private:
  WorkerRecord& FindWorker(uint64_t id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Staleness goes by the toolchain that was noted last, which must not be one that has left.
  void RenewEnvironment(const v1::Environment& gone) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Drop(uint64_t worker, bool died) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Ends the wait of one worker's Poll, of those that a change in a job concerns, or of all.
  void Wake(uint64_t worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeFor(const ActiveJob& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeAll() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Charges the time since the last call, and drops silent workers.
  void Tick() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Thins one old search, if that is due.
  void KeepHouse() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<uint64_t> Held(uint64_t worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<v1::Lease> Offer(WorkerRecord& worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Options options_;
  Metrics& metrics_;
  absl::Mutex mutex_;
  // By worker. Each waits apart, since most reports concern only the worker that makes them.
  std::multimap<uint64_t, absl::CondVar*> polls_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<db::Connection> db_ ABSL_PT_GUARDED_BY(mutex_);
  uint64_t last_number_ ABSL_GUARDED_BY(mutex_);  // Of workers and leases.
  double last_tick_ ABSL_GUARDED_BY(mutex_);
  double settled_at_ ABSL_GUARDED_BY(mutex_);  // By when absent workers would be back.
  double next_saving_ ABSL_GUARDED_BY(mutex_) = 0;
  double next_thinning_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  Workers workers_ ABSL_GUARDED_BY(mutex_);
  FairShare shares_ ABSL_GUARDED_BY(mutex_);
  JobTable jobs_ ABSL_GUARDED_BY(mutex_);
  std::jthread ticker_;
};

}  // namespace warpsweep

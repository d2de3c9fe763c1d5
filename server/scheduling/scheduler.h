#pragma once

#include <absl/synchronization/mutex.h>

#include <map>
#include <memory>
#include <set>
#include <thread>

#include "os/clock.h"
#include "server/compiles/exchange.h"
#include "server/fleet/metrics.h"
#include "server/scheduling/fair_share.h"
#include "server/scheduling/job_table.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// Matches jobs with workers. Its lock covers only bookkeeping in memory: parsing, planning,
// proposing and the disk are all outside it. Methods that are named for an RPC do what that says,
// and throw its errors. Thread-safe.
class Scheduler {
 public:
  struct Options {
    bool adopt_jobs = true;      // It runs the unfinished jobs that the database has.
    double worker_seconds = 10;  // A worker that is silent for this long has gone.
    bool data_is_lent = false;   // Its worker may have data files that the database lacks.
  };

  // So many jobs can be unfinished, in all and for each token.
  static constexpr size_t kMaxJobs = 1000;
  static constexpr size_t kMaxJobsEach = 100;

  // The first three arguments must outlive it.
  Scheduler(Store& store, const Clock& clock, Metrics& metrics, Options options);

  // The new job inherits the results of the job `continues`, unless that is 0.
  v1::SubmitJobResponse Submit(v1::SubmitJobRequest request, const std::string& owner,
                               uint64_t continues = 0);
  v1::Job Cancel(uint64_t job);
  // The first leaves out the compile-only workers.
  std::vector<v1::Worker> ListWorkers();
  std::vector<v1::Worker> ListAllWorkers();
  CompileExchange& compiles() { return compiles_; }
  std::map<uint64_t, v1::JobState> OpenJobs();
  std::set<uint64_t> OpenJobsOf(const std::string& owner);

  // Says which workers may yet come back, after a restart or a lost connection.
  Absences Absent();

  // Says why no worker of the spec's `gpu` can take it, or gives an empty text.
  std::string Refusal(const v1::JobSpec& spec);
  void CalibrateAll();

  // Marks a stored job as failed if it has stopped for an error that could not be stored.
  void Amend(v1::Job& job);

  // Whether a worker that has registered with the token of that name holds a lease with the blob.
  bool Leases(const std::string& token, const std::string& blob);

  v1::RegisterResponse Register(v1::RegisterRequest request, const std::string& token);
  v1::PollResponse Poll(const v1::PollRequest& request);
  v1::ReportResponse Report(v1::ReportRequest report);
  void TakeCalibration(const v1::ReportCalibrationRequest& request);
  void Leave(uint64_t worker);

  // Interrupts all chores, and makes every Poll return at once from now on.
  void Stop();

 private:
  WorkerRecord& FindWorker(uint64_t id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Gives the coverage of a worker that replays the recording which a job needs, or null.
  std::shared_ptr<const v1::Plan> CoverageFor(const v1::JobSpec& spec, const Tunable& tunable);
  // Staleness goes by the toolchain that was noted last, which must not be one that has left.
  void RenewEnvironment(const v1::Environment& gone) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Drop(uint64_t worker, bool died) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // These end the wait of one worker's Poll, of the Polls that a change in a job concerns, or of
  // all.
  void Wake(uint64_t worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeFor(const ActiveJob& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeAll() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Charges the time since the last call, and drops silent workers.
  void Tick() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<uint64_t> Held(uint64_t worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // The GPUs that have a job, or may join this one's, share the compile-only workers' compilers
  // evenly.
  uint32_t ShareOfFarm(const WorkerRecord& worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Gives the first offer of the jobs in their fair order. It comes from the job `worker.job`.
  Offer OfferTo(WorkerRecord& worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Releases the lock while the chore works. The receipt is that of the job's last change.
  Store::Receipt RunChore(uint64_t job, Chore chore) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Options options_;
  Store& store_;
  const Clock& clock_;
  Metrics& metrics_;
  CompileExchange compiles_{clock_, options_.worker_seconds, [this] { return store_.NewNumber(); }};
  std::stop_source stopping_;
  // Submitting and cancelling take turns, so that the table of jobs agrees with the stored states.
  absl::Mutex admission_ ABSL_ACQUIRED_BEFORE(mutex_);
  absl::Mutex mutex_;
  // Each worker's Poll waits apart, since most reports concern only the worker that makes them.
  std::multimap<uint64_t, absl::CondVar*> polls_ ABSL_GUARDED_BY(mutex_);
  double last_tick_ ABSL_GUARDED_BY(mutex_);
  double next_saving_ ABSL_GUARDED_BY(mutex_) = 0;
  Absences absences_ ABSL_GUARDED_BY(mutex_);
  Workers workers_ ABSL_GUARDED_BY(mutex_);
  FairShare shares_ ABSL_GUARDED_BY(mutex_);
  JobTable jobs_ ABSL_GUARDED_BY(mutex_);
  std::jthread ticker_;
};

}  // namespace warpsweep

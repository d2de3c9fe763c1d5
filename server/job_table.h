#pragma once

#include <functional>
#include <map>

#include "server/active_job.h"

namespace warpsweep {

// The jobs that have not ended. One that throws is dropped, and costs no other. Not thread-safe.
class JobTable {
 public:
  using Step = std::function<void(ActiveJob&)>;
  // Told of a job that has come, moved on or ended, which may give workers work or take theirs.
  using Listener = std::function<void(const ActiveJob&)>;

  // `db` and `fleet` must outlive it.
  JobTable(db::Connection& db, const Workers& fleet, Listener changed)
      : db_(db), fleet_(fleet), changed_(std::move(changed)) {}

  const ActiveJobs& all() const { return jobs_; }

  // It is stored already.
  void Add(const v1::Job& job);
  v1::Job Cancel(uint64_t id);

  // The job whose leases a worker holds, or null. It serves one at a time.
  const ActiveJob* LenderOf(const WorkerRecord& worker) const;

  // Takes a step in one job, if it is still there, or in each. Those that end or break leave.
  void Advance(uint64_t id, const Step& step);
  void AdvanceAll(const Step& step);

  // Stores how much of their budgets the searches have used, all in one commit.
  void SaveClocks();

  // Marks a stored job as failed if it was dropped for an error that could not be stored either,
  // such as a full disk.
  void Amend(v1::Job& job) const;

 private:
  ActiveJobs::iterator Advance(ActiveJobs::iterator entry, const Step& step);

  db::Connection& db_;
  const Workers& fleet_;
  const Listener changed_;
  ActiveJobs jobs_;
  std::map<uint64_t, std::string> broken_;  // Errors, by job.
};

}  // namespace warpsweep

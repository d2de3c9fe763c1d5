#include "server/job_table.h"

#include <spdlog/spdlog.h>

#include "core/error.h"
#include "core/result.h"
#include "db/jobs.h"

namespace warpsweep {

void JobTable::Add(const v1::Job& job) {
  const uint64_t id = job.id();
  broken_.erase(id);
  changed_(jobs_.try_emplace(id, db_, job).first->second);
}

v1::Job JobTable::Cancel(uint64_t id) {
  v1::Job stored = db::LoadJob(db_, id);
  if (HasEnded(stored.state())) return stored;
  if (const auto active = jobs_.find(id); active == jobs_.end()) {
    ActiveJob(db_, stored).Cancel();
  } else {
    active->second.Cancel();
    changed_(active->second);
    jobs_.erase(active);
  }
  broken_.erase(id);
  spdlog::info("job {} is cancelled", id);
  return db::LoadJob(db_, id);
}

const ActiveJob* JobTable::LenderOf(const WorkerRecord& worker) const {
  const auto found = jobs_.find(worker.lender);
  const bool lends = found != jobs_.end() && found->second.CampaignHeldBy(worker.id) != nullptr;
  return lends ? &found->second : nullptr;
}

ActiveJobs::iterator JobTable::Advance(ActiveJobs::iterator entry, const Step& step) {
  auto& [id, job] = *entry;
  const int before = job.Progress();
  bool broke = false;
  try {
    step(job);
    if (!HasEnded(job.job().state())) job.Review(fleet_);
  } catch (const std::exception& error) {
    spdlog::error("job {} stops: {}", id, error.what());
    broken_[id] = fmt::format("{}; running the same job again resumes it", error.what());
    broke = true;
  }
  if (job.Progress() != before || broke) changed_(job);
  if (!HasEnded(job.job().state()) && !broke) return std::next(entry);
  spdlog::info("job {} has ended", id);
  return jobs_.erase(entry);
}

void JobTable::Advance(uint64_t id, const Step& step) {
  if (const auto entry = jobs_.find(id); entry != jobs_.end()) Advance(entry, step);
}

void JobTable::AdvanceAll(const Step& step) {
  for (auto entry = jobs_.begin(); entry != jobs_.end();) entry = Advance(entry, step);
}

void JobTable::SaveClocks() {
  std::vector<const v1::Search*> searches;
  for (auto& [id, job] : jobs_) job.TakeUnsaved(searches);
  if (searches.empty()) return;
  try {
    db::Transaction transaction(db_);
    for (const v1::Search* search : searches) db::SaveSearch(db_, *search);
    transaction.Commit();
  } catch (const Error& error) {
    // No result is at stake, and the next report stores the same or stops the job.
    spdlog::error("the jobs' elapsed times are not stored: {}", error.what());
  }
}

void JobTable::Amend(v1::Job& job) const {
  const auto broken = broken_.find(job.id());
  if (broken == broken_.end()) return;
  job.set_state(v1::JOB_STATE_FAILED);
  job.set_message(broken->second);
}

}  // namespace warpsweep

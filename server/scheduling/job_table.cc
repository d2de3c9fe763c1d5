#include "server/scheduling/job_table.h"

#include <spdlog/spdlog.h>

#include "core/results/result.h"

namespace warpsweep {

// NOLINTNEXTLINE(performance-unnecessary-value-param): both are moved, through try_emplace.
void JobTable::Add(v1::Job job, TunablePtr tunable, double now) {
  const uint64_t id = job.id();
  broken_.erase(id);
  endings_.erase(id);
  const auto added = jobs_.try_emplace(id, store_, std::move(job), std::move(tunable), now);
  changed_(added.first->second);
}

bool JobTable::Remove(uint64_t id) {
  const auto entry = jobs_.find(id);
  if (entry == jobs_.end()) return false;
  entry->second.SaveClocks();
  changed_(entry->second);
  jobs_.erase(entry);
  return true;
}

const ActiveJob* JobTable::LenderOf(const WorkerRecord& worker) const {
  const auto found = jobs_.find(worker.lender);
  const bool lends = found != jobs_.end() && found->second.SearchHeldBy(worker.id) != nullptr;
  return lends ? &found->second : nullptr;
}

void JobTable::NoteBroken(uint64_t id, const std::string& error) {
  spdlog::error("job {} stops: {}", id, error);
  broken_[id] = error + "; running the same job again resumes it";
}

Store::Receipt JobTable::Advance(ActiveJobs::iterator entry, Step step) {
  auto& [id, job] = *entry;
  const int before = job.Progress();
  bool broke = false;
  try {
    step(job);
    job.Review(fleet_);
  } catch (const std::exception& error) {
    NoteBroken(id, error.what());
    broke = true;
  }
  if (job.Progress() != before || broke) changed_(job);
  Store::Receipt receipt = job.journal().last();
  if (!broke && !HasEnded(job.job().state())) return receipt;
  spdlog::info("job {} has ended", id);
  if (!broke && receipt.valid()) endings_[id] = receipt;
  jobs_.erase(entry);
  return receipt;
}

Store::Receipt JobTable::Advance(uint64_t id, Step step) {
  const auto entry = jobs_.find(id);
  return entry == jobs_.end() ? Store::Receipt() : Advance(entry, step);
}

void JobTable::AdvanceAll(Step step) {
  for (auto entry = jobs_.begin(); entry != jobs_.end();) Advance(entry++, step);
}

void JobTable::CheckJournals() {
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto entry = next++;
    if (const auto error = FailureOf(entry->second.journal().last())) {
      NoteBroken(entry->first, *error);
      changed_(entry->second);
      jobs_.erase(entry);
    }
  }
  std::erase_if(endings_, [&](const auto& ending) {
    if (!IsSettled(ending.second)) return false;
    if (const auto error = FailureOf(ending.second)) NoteBroken(ending.first, *error);
    return true;
  });
}

void JobTable::Amend(v1::Job& job) const {
  const auto broken = broken_.find(job.id());
  if (broken == broken_.end()) return;
  job.set_state(v1::JOB_STATE_FAILED);
  job.set_message(broken->second);
}

}  // namespace warpsweep

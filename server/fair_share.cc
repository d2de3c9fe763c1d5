#include "server/fair_share.h"

#include <cmath>
#include <tuple>

namespace warpsweep {

constexpr double kHalfLifeSeconds = 3600;

void FairShare::Charge(const Workers& fleet, double seconds) {
  for (auto& [owner, used] : used_) used *= std::exp2(-seconds / kHalfLifeSeconds);
  for (const auto& [id, worker] : fleet) {
    if (worker.job != 0) used_[worker.owner] += seconds;
  }
}

void FairShare::Order(const WorkerRecord& worker, const Workers& fleet,
                      std::list<ActiveJob>& jobs) const {
  if (jobs.size() < 2) return;
  std::map<std::string, int> by_owner;
  std::map<uint64_t, int> by_job;
  for (const auto& [id, other] : fleet) {
    if (id == worker.id || other.job == 0 ||
        other.environment().gpu().model() != worker.environment().gpu().model())
      continue;
    ++by_owner[other.owner];
    ++by_job[other.job];
  }
  const auto place = [&](const ActiveJob& active) {
    const v1::Job& job = active.job();
    const auto used = used_.find(job.owner());
    // No other GPU can take over confirming, and it is soon done.
    return std::tuple(job.owner().starts_with(kSweepOwner), -int64_t{job.spec().priority()},
                      !active.ConfirmedBy(worker.id), by_owner[job.owner()], by_job[job.id()],
                      job.id() != worker.job, used == used_.end() ? 0 : used->second, job.id());
  };
  jobs.sort([&](const ActiveJob& a, const ActiveJob& b) { return place(a) < place(b); });
}

}  // namespace warpsweep

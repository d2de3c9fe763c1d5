#include "worker/bench.h"

#include "core/error.h"
#include "core/result.h"

namespace warpsweep {

std::optional<v1::Failure> Bench::Check(const Program& program, const Workload* workload) {
  if (program.failure) return program.failure;
  const std::string key =
      program.kernel + "\n" + (workload != nullptr ? WorkloadName(*workload) : "");
  if (const auto known = checked_.find(key); known != checked_.end()) return known->second;
  return checked_.emplace(key, device_.Check(program, workload)).first->second;
}

std::optional<Mishap> Bench::Time(const std::vector<Shots>& shots) {
  std::optional<Mishap> mishap = device_.Time(shots);
  for (size_t i = 0; i < (mishap ? mishap->index : shots.size()); ++i) {
    if (!AreValidTimes(shots[i].samples->gpu_seconds())) {
      return Mishap{i, InvalidTime()};
    }
  }
  return mishap;
}

void ThrowBaseFailed(const v1::Failure& failure) {
  throw Failed("the base failed ({}): {}{}{}", Word(failure.status()), failure.reason(),
               failure.log().empty() ? "" : "\n", failure.log());
}

void ThrowIfStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Failed("the lease was taken back");
}

}  // namespace warpsweep

#pragma once

#include <list>
#include <map>
#include <string>

#include "server/active_job.h"

namespace warpsweep {

// A sweep owns its jobs under this and its name. No token's name has a colon.
inline constexpr const char* kSweepOwner = "sweep:";

// Which job a worker should serve. Not thread-safe.
class FairShare {
 public:
  // Counts `seconds` of each busy worker against its job's owner. Older use fades.
  void Charge(const Workers& fleet, double seconds);

  // People's jobs before sweeps', and then by priority. Among equals a model's GPUs are divided
  // between owners, and then between an owner's jobs. Where that is a tie the worker stays, or else
  // goes to whoever has used least.
  void Order(const WorkerRecord& worker, const Workers& fleet, std::list<ActiveJob>& jobs) const;

 private:
  std::map<std::string, double> used_;  // Seconds, by owner.
};

}  // namespace warpsweep

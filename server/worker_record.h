#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// A registered worker.
struct WorkerRecord {
  uint64_t id = 0;
  uint64_t environment_id = 0;
  v1::RegisterRequest info;
  double last_seen = 0;
  bool draining = false;
  // What it serves, also between leases. 0 if nothing.
  uint64_t job = 0;
  std::string owner;
  uint64_t lender = 0;  // The job of its last leases, which it finishes before it moves to `job`.

  std::optional<v1::Calibration> calibration;
  bool calibration_due = false;
  bool calibration_asked = false;
  std::string calibration_error;  // Of its last calibration,
  std::string lease_error;        // and of its last lease.

  const v1::Environment& environment() const { return info.environment(); }

  // Null unless it replays.
  const v1::Plan* coverage() const { return info.has_coverage() ? &info.coverage() : nullptr; }
};

using Workers = std::map<uint64_t, WorkerRecord>;

}  // namespace warpsweep

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Describes a registered worker. A record is cheap to copy.
struct WorkerRecord {
  uint64_t id = 0;
  uint64_t environment_id = 0;
  std::shared_ptr<const v1::RegisterRequest> info;
  std::string token;  // This is the name of the token that it has registered with.
  double last_seen = 0;
  bool draining = false;
  uint32_t farm_share = 0;  // It can count on so many compilers of compile-only workers.
  // The job that it serves, also between leases, and that job's owner. The job is 0 if it is idle.
  uint64_t job = 0;
  std::string owner;
  // Names the job of the worker's last leases, which it finishes before it moves to `job`.
  uint64_t lender = 0;
  // The worker may not have heard yet that these leases were accepted.
  std::vector<uint64_t> reported;

  std::optional<v1::Calibration> calibration;
  bool calibration_due = false;
  bool calibration_asked = false;
  // These are empty unless the worker's last calibration, or its last lease, has failed.
  std::string calibration_error;
  std::string lease_error;

  const v1::Environment& environment() const { return info->environment(); }
  bool replays() const { return info->has_coverage(); }

  // Returns everything that the worker's recording holds, or null unless the worker replays.
  std::shared_ptr<const v1::Plan> coverage() const {
    return replays() ? std::shared_ptr<const v1::Plan>(info, &info->coverage()) : nullptr;
  }
};

using Workers = std::map<uint64_t, WorkerRecord>;

}  // namespace warpsweep

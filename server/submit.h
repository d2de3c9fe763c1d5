#pragma once

#include <functional>

#include "db/sqlite.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// Stores a job for a request whose spec is normalised, or finds the one that it repeats or resumes.
// A job for which `is_active` holds is being run, and is not resumed.
v1::SubmitJobResponse StoreJob(db::Connection& db, const v1::SubmitJobRequest& request,
                               const std::function<bool(uint64_t)>& is_active);

}  // namespace warpsweep

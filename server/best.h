#pragma once

#include <string>
#include <vector>

#include "db/sqlite.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// Of the models that match, the answer is for one with measured figures if any has them, then for
// the first that `reference_gpus` names, and then for the one with most measurements.
v1::GetBestResponse GetBest(db::Connection& db, const v1::GetBestRequest& request,
                            const std::vector<std::string>& reference_gpus);

}  // namespace warpsweep

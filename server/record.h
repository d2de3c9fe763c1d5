#pragma once

#include <vector>

#include "db/sqlite.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// All that is stored of a search, in parts that each fit a message.
std::vector<v1::ExportRecordResponse> ExportRecord(db::Connection& db,
                                                   const v1::ExportRecordRequest& request);

}  // namespace warpsweep

#pragma once

#include "db/sqlite.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// The samples of one of a job's searches. A finalist's are those of its exact kernel.
v1::Recording ExportRecording(db::Connection& db, const v1::ExportRecordingRequest& request);

// Stores a recording as a finished job whose results are marked as imported. `lease` is an unused
// lease number.
v1::ImportRecordingResponse ImportRecording(db::Connection& db, const v1::Recording& recording,
                                            uint64_t lease);

}  // namespace warpsweep

#pragma once

#include "db/sqlite.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// Stores them all, marked as imported, or refuses them all.
v1::ImportWinnersResponse ImportWinners(db::Connection& db,
                                        const v1::ImportWinnersRequest& request);

}  // namespace warpsweep

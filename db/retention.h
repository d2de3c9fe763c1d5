#pragma once

#include <cstdint>

#include "db/sqlite.h"

namespace warpsweep::db {

// What a thinned search has among its notes.
inline constexpr const char* kThinnedNote =
    "it is older than the coordinator's --keep-samples, so only its winners, its best variants and "
    "some failures are left";

// Removes the raw samples of one search, if any was last reported on before `before` and its job is
// done or has failed. Its best results stay, as do all winners. Imported searches are left whole.
bool ThinOneSearch(Connection& db, int64_t before);

bool IsThinned(Connection& db, uint64_t search);

}  // namespace warpsweep::db

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/sqlite.h"
#include "warpsweep/v1/sweep_service.pb.h"

// Sweeps and their runs.
namespace warpsweep::db {

// Replaces one of the same name.
void SaveSweep(Connection& db, const v1::Sweep& sweep);
void RemoveSweep(Connection& db, const std::string& name);
// By name.
std::vector<v1::Sweep> Sweeps(Connection& db);

// Sets the id of a run that has none.
void SaveRun(Connection& db, v1::SweepRun& run);
// Those with an id below `before`, newest first. An empty name is any sweep's.
std::vector<v1::SweepRun> RunsBefore(Connection& db, const std::string& sweep, uint64_t before,
                                     size_t limit);
// The last before `run`, of its sweep, that had a worker.
std::optional<v1::SweepRun> LastRunWithCards(Connection& db, const v1::SweepRun& run);

}  // namespace warpsweep::db

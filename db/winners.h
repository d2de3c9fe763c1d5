#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "db/sqlite.h"
#include "warpsweep/v1/client_service.pb.h"

// What is published: overall winners and size bands.
namespace warpsweep::db {

// Models are never mixed, and a replayed or imported figure never displaces a measured one.
struct WinnerKey {
  std::string problem;  // Its ProblemName.
  std::string model;
  v1::Origin origin = v1::ORIGIN_UNSPECIFIED;
};

WinnerKey KeyOf(const v1::Problem& problem, const v1::Environment& environment);

// Makes an answer's result current for exactly its workloads, and its bands for the sizes that they
// span. Winners for other workloads, and bands at other sizes, stay.
void Publish(Connection& db, v1::Answer answer);

// The same, for a finished search. Bands between its sizes stay too, if it measured nothing near.
void Publish(Connection& db, uint64_t job, const v1::Plan& plan, const v1::Search& search);

// All that have a winner, the latest first.
std::vector<v1::Problem> WinnerProblems(Connection& db);

std::vector<WinnerKey> WinnerKeys(Connection& db, const std::string& problem);

// The current winner for exactly the plan's workloads.
std::optional<v1::Answer> FindWinner(Connection& db, const WinnerKey& key, const v1::Plan& plan);

// One for each set of workloads, the newest first.
std::vector<v1::Answer> CurrentWinners(Connection& db, const WinnerKey& key);

// By size. Each answer holds one band, and where that came from.
std::vector<v1::Answer> Bands(Connection& db, const WinnerKey& key);

std::optional<v1::Answer> FindBand(Connection& db, const WinnerKey& key, uint64_t min_elements);

// From the entry `from` back, for as long as `visit` gives true.
void ForEachPublished(Connection& db, const std::string& problem, uint64_t from,
                      const std::function<bool(const v1::HistoryEntry&)>& visit);

// A problem has at most one pin for each model.
void Pin(Connection& db, const v1::Answer& answer);
void Unpin(Connection& db, const std::string& problem, const std::string& model);
std::vector<v1::Answer> Pins(Connection& db, const std::string& problem);

}  // namespace warpsweep::db

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/gpu_names.h"
#include "db/sqlite.h"
#include "warpsweep/v1/job.pb.h"

// Stores jobs, searches and the environments that they ran in.
namespace warpsweep::db {

// Returns a number that no earlier call on this database returned.
uint64_t NewEpoch(Connection& db);

// Returns the environment's id. Equal environments get the same id.
uint64_t RegisterEnvironment(Connection& db, const v1::Environment& environment);

// Returns the latest environment of each model and origin, the most recent first.
std::vector<v1::Environment> Environments(Connection& db);

// Returns the models that have ever had a worker or a recording.
ModelNames KnownModels(Connection& db);

// Sets the job's id and creation time.
void AddJob(Connection& db, v1::Job& job, const std::string& fingerprint);

// Saves the job without its searches. Sets the finish time of a job that has ended.
void SaveJob(Connection& db, v1::Job& job);

// Loads the job with its searches. Throws kNotFound for an unknown id.
v1::Job LoadJob(Connection& db, uint64_t id);

// Returns the job ids below `id`, newest first. A job without a state is an import under way, and
// is left out.
std::vector<uint64_t> JobsBefore(Connection& db, uint64_t id, size_t limit);

std::vector<uint64_t> UnfinishedJobs(Connection& db);

// Visits the jobs after `id`, without their searches, and returns the id of the last job.
uint64_t ForEachJobAfter(Connection& db, uint64_t id,
                         const std::function<void(const v1::Job&)>& visit);

// Returns the newest job with this fingerprint, if any.
std::optional<v1::Job> LastJob(Connection& db, const std::string& fingerprint);

// Records the job and the spec that an idempotency key was first used with.
struct KeyUse {
  uint64_t job;
  std::string spec_sha256;
};

std::optional<KeyUse> FindKey(Connection& db, const std::string& key);
void AddKey(Connection& db, const std::string& key, const KeyUse& use);

// Returns the greatest id that a search has ever had.
uint64_t LastSearchId(Connection& db);

// The search's id must be new.
void AddSearch(Connection& db, uint64_t job, const v1::Search& search, const v1::Plan& plan);

// Holds a search in its stored form, which is far cheaper to make than a copy of the message.
struct SearchRow {
  explicit SearchRow(const v1::Search& search)
      : id(search.id()), evaluated(search.evaluated()), body(search.SerializeAsString()) {}

  uint64_t id;
  uint64_t evaluated;
  std::string body;
};

void SaveSearch(Connection& db, const SearchRow& search);
void SavePlan(Connection& db, uint64_t search, const v1::Plan& plan);
// Throws if the search has no plan.
v1::Plan LoadPlan(Connection& db, uint64_t search);

struct Relative {
  std::string problem;  // Holds the ProblemName of the search.
  v1::Search search;
};

// Returns the latest searches that have results for the plan's kernel, or for the same parameter
// names.
std::vector<Relative> RelatedSearches(Connection& db, const v1::Plan& plan);

// Returns the sorted names of all kernels that have a search.
std::vector<std::string> SearchedKernels(Connection& db);

// Counts the variants that all searches of a problem on a model have tried.
uint64_t CountEvaluated(Connection& db, const std::string& problem, const std::string& model);

}  // namespace warpsweep::db

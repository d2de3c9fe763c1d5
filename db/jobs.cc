#include "db/jobs.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "db/database.h"

namespace warpsweep::db {
namespace {

using google::protobuf::util::TimeUtil;

std::string ParameterNames(const v1::Plan& plan) {
  std::vector<std::string> names;
  for (const v1::Algorithm& algorithm : plan.space().algorithms()) {
    for (const v1::Parameter& parameter : algorithm.parameters()) names.push_back(parameter.name());
  }
  std::ranges::sort(names);
  return Join(names, ",");
}

}  // namespace

uint64_t NewEpoch(Connection& db) {
  return db.Run("INSERT INTO epochs (started) VALUES (?) RETURNING id", Now());
}

uint64_t RegisterEnvironment(Connection& db, const v1::Environment& environment) {
  return db.Run(
      "INSERT INTO environments (model, origin, registered, body) VALUES (?, ?, ?, ?) "
      "ON CONFLICT (body) DO UPDATE SET registered = excluded.registered RETURNING id",
      environment.gpu().model(), environment.origin(), Now(), environment);
}

std::vector<v1::Environment> Environments(Connection& db) {
  return db
      .Select(
          "SELECT body, max(registered) FROM environments GROUP BY model, origin ORDER BY 2 DESC")
      .All<v1::Environment>();
}

ModelNames KnownModels(Connection& db) {
  ModelNames models;
  Query query = db.Select("SELECT DISTINCT model FROM environments");
  while (query.Step()) models.insert(query.Text(0));
  return models;
}

void AddJob(Connection& db, v1::Job& job, const std::string& fingerprint) {
  *job.mutable_create_time() = TimeUtil::MicrosecondsToTimestamp(Now());
  job.set_id(db.Run("INSERT INTO jobs (state, fingerprint, body) VALUES (0, ?, x'') RETURNING id",
                    fingerprint));
  SaveJob(db, job);
}

void SaveJob(Connection& db, v1::Job& job) {
  job.clear_finish_time();
  if (HasEnded(job.state())) *job.mutable_finish_time() = TimeUtil::MicrosecondsToTimestamp(Now());
  v1::Job own = job;
  own.clear_searches();
  db.Run("UPDATE jobs SET state = ?, body = ? WHERE id = ?", job.state(), own, job.id());
}

v1::Job LoadJob(Connection& db, uint64_t id) {
  Query row = db.Select("SELECT body FROM jobs WHERE id = ? AND state != 0", id);
  if (!row.Step()) throw NotFound("there is no job {}; `warpsweep jobs` lists them", id);
  auto job = row.Parse<v1::Job>(0);
  Query searches = db.Select("SELECT body FROM searches WHERE job = ? ORDER BY id", id);
  while (searches.Step()) *job.add_searches() = searches.Parse<v1::Search>(0);
  return job;
}

std::vector<uint64_t> JobsBefore(Connection& db, uint64_t id, size_t limit) {
  return db
      .Select("SELECT id FROM jobs WHERE id < ? AND state != 0 ORDER BY id DESC LIMIT ?", id, limit)
      .Ids();
}

uint64_t ForEachJobAfter(Connection& db, uint64_t id,
                         const std::function<void(const v1::Job&)>& visit) {
  Query query = db.Select("SELECT id, body FROM jobs WHERE id > ? ORDER BY id", id);
  for (; query.Step(); id = query.Integer(0)) visit(query.Parse<v1::Job>(1));
  return id;
}

std::optional<v1::Job> LastJob(Connection& db, const std::string& fingerprint) {
  const uint64_t id =
      db.Run("SELECT max(id) FROM jobs WHERE fingerprint = ? AND state != 0", fingerprint);
  return id == 0 ? std::nullopt : std::optional(LoadJob(db, id));
}

std::vector<uint64_t> UnfinishedJobs(Connection& db) {
  return db
      .Select("SELECT id FROM jobs WHERE state IN (?, ?) ORDER BY id DESC", v1::JOB_STATE_QUEUED,
              v1::JOB_STATE_RUNNING)
      .Ids();
}

std::optional<KeyUse> FindKey(Connection& db, const std::string& key) {
  Query row = db.Select("SELECT job, spec_sha256 FROM idempotency_keys WHERE name = ?", key);
  return row.Step() ? std::optional(KeyUse{row.Integer(0), row.Text(1)}) : std::nullopt;
}

void AddKey(Connection& db, const std::string& key, const KeyUse& use) {
  db.Run("INSERT INTO idempotency_keys (name, job, spec_sha256) VALUES (?, ?, ?)", key, use.job,
         use.spec_sha256);
}

uint64_t LastSearchId(Connection& db) {
  return db.Run("SELECT seq FROM sqlite_sequence WHERE name = 'searches'");
}

void AddSearch(Connection& db, uint64_t job, const v1::Search& search, const v1::Plan& plan) {
  db.Run(
      "INSERT INTO searches (id, job, problem, model, evaluated, body) VALUES (?, ?, ?, ?, ?, ?)",
      search.id(), job, ProblemName(plan.problem()), search.environment().gpu().model(),
      search.evaluated(), search);
  SavePlan(db, search.id(), plan);
}

void SaveSearch(Connection& db, const SearchRow& search) {
  db.Run("UPDATE searches SET evaluated = ?, body = ? WHERE id = ?", search.evaluated,
         Bytes{search.body}, search.id);
}

void SavePlan(Connection& db, uint64_t search, const v1::Plan& plan) {
  db.Run("REPLACE INTO plans (search, kernel, parameters, body) VALUES (?, ?, ?, ?)", search,
         plan.problem().kernel(), ParameterNames(plan), plan);
}

v1::Plan LoadPlan(Connection& db, uint64_t search) {
  Query row = db.Select("SELECT body FROM plans WHERE search = ?", search);
  if (!row.Step()) throw Failed("{}: search {} has no plan", db.path(), search);
  return row.Parse<v1::Plan>(0);
}

std::vector<Relative> RelatedSearches(Connection& db, const v1::Plan& plan) {
  std::vector<Relative> relatives;
  Query query = db.Select(
      "SELECT problem, searches.body FROM searches JOIN plans ON plans.search = searches.id "
      "WHERE evaluated > 0 AND (kernel = ? OR parameters = ?) ORDER BY id DESC LIMIT 200",
      plan.problem().kernel(), ParameterNames(plan));
  while (query.Step()) relatives.push_back({query.Text(0), query.Parse<v1::Search>(1)});
  return relatives;
}

std::vector<std::string> SearchedKernels(Connection& db) {
  std::vector<std::string> kernels;
  Query query = db.Select("SELECT DISTINCT kernel FROM plans ORDER BY kernel");
  while (query.Step()) kernels.push_back(query.Text(0));
  return kernels;
}

uint64_t CountEvaluated(Connection& db, const std::string& problem, const std::string& model) {
  return db.Run("SELECT sum(evaluated) FROM searches WHERE problem = ? AND model = ?", problem,
                model);
}

}  // namespace warpsweep::db

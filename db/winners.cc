#include "db/winners.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/text.h"
#include "db/band_merge.h"
#include "db/database.h"

namespace warpsweep::db {
namespace {

std::string Scope(const std::vector<Workload>& workloads) {
  std::vector<std::string> names;
  names.reserve(workloads.size());
  for (const Workload& workload : workloads) names.push_back(WorkloadName(workload));
  std::ranges::sort(names);
  return Join(names, ";");
}

void Store(Connection& db, v1::Answer answer, bool sparse) {
  const WinnerKey key = KeyOf(answer.problem(), answer.environment());
  v1::Answer banded;
  banded.mutable_bands()->Swap(answer.mutable_bands());
  const auto& bands = banded.bands();
  answer.mutable_problem()->clear_source();
  *answer.mutable_publish_time() = google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(Now());
  const std::vector<Workload> workloads = WorkloadsOf(answer.result());
  db.Run(
      "UPDATE winners SET latest = 0 WHERE latest AND problem = ? AND model = ? AND origin = ? AND "
      "workloads = ?",
      key.problem, key.model, key.origin, Scope(workloads));
  db.Run(
      "INSERT INTO winners (problem, model, origin, workloads, latest, body, bands) VALUES (?, ?, "
      "?, ?, 1, ?, ?)",
      key.problem, key.model, key.origin, Scope(workloads), answer, banded);

  if (bands.empty()) return;
  answer.clear_result();
  answer.clear_shapes();
  std::vector<v1::Answer> fresh;
  for (const v1::Band& band : bands) *fresh.emplace_back(answer).add_bands() = band;
  const std::vector<v1::Answer> merged = MergeBands(Bands(db, key), fresh, sparse);
  db.Run("DELETE FROM bands WHERE problem = ? AND model = ? AND origin = ?", key.problem, key.model,
         key.origin);
  for (const v1::Answer& part : merged) {
    db.Run("INSERT INTO bands (problem, model, origin, min_elements, body) VALUES (?, ?, ?, ?, ?)",
           key.problem, key.model, key.origin, part.bands(0).min_elements(), part);
  }
}

}  // namespace

WinnerKey KeyOf(const v1::Problem& problem, const v1::Environment& environment) {
  return {ProblemName(problem), environment.gpu().model(), environment.origin()};
}

void Publish(Connection& db, v1::Answer answer) { Store(db, std::move(answer), false); }

void Publish(Connection& db, uint64_t job, const v1::Plan& plan, const v1::Search& search) {
  v1::Answer answer = AnswerOf(plan, search);
  answer.set_job_id(job);
  Store(db, std::move(answer), true);
}

std::vector<v1::Problem> WinnerProblems(Connection& db) {
  std::vector<v1::Problem> problems;
  Query query = db.Select(
      "SELECT body FROM winners WHERE id IN (SELECT max(id) FROM winners WHERE latest GROUP BY "
      "problem) "
      "ORDER BY id DESC");
  while (query.Step()) problems.push_back(query.Parse<v1::Answer>(0).problem());
  return problems;
}

std::vector<WinnerKey> WinnerKeys(Connection& db, const std::string& problem) {
  std::vector<WinnerKey> keys;
  Query query = db.Select(
      "SELECT DISTINCT model, origin FROM winners INDEXED BY winners_by_key WHERE latest AND "
      "problem = ? ORDER BY model, origin",
      problem);
  while (query.Step()) {
    keys.push_back({problem, query.Text(0), static_cast<v1::Origin>(query.Integer(1))});
  }
  return keys;
}

std::optional<v1::Answer> FindWinner(Connection& db, const WinnerKey& key, const v1::Plan& plan) {
  return db
      .Select(
          "SELECT body FROM winners WHERE latest AND problem = ? AND model = ? AND origin = ? AND "
          "workloads = ?",
          key.problem, key.model, key.origin, Scope(ToVector(plan.workloads())))
      .First<v1::Answer>();
}

std::vector<v1::Answer> CurrentWinners(Connection& db, const WinnerKey& key) {
  return db
      .Select(
          "SELECT body FROM winners INDEXED BY winners_by_key WHERE latest AND problem = ? AND "
          "model = ? AND origin = ? ORDER BY id DESC",
          key.problem, key.model, key.origin)
      .All<v1::Answer>();
}

std::vector<v1::Answer> Bands(Connection& db, const WinnerKey& key) {
  return db
      .Select(
          "SELECT body FROM bands WHERE problem = ? AND model = ? AND origin = ? "
          "ORDER BY min_elements",
          key.problem, key.model, key.origin)
      .All<v1::Answer>();
}

std::optional<v1::Answer> FindBand(Connection& db, const WinnerKey& key, uint64_t min_elements) {
  return db
      .Select(
          "SELECT body FROM bands WHERE problem = ? AND model = ? AND origin = ? AND min_elements "
          "= ?",
          key.problem, key.model, key.origin, min_elements)
      .First<v1::Answer>();
}

void ForEachPublished(Connection& db, const std::string& problem, uint64_t from,
                      const std::function<bool(const v1::HistoryEntry&)>& visit) {
  Query query = db.Select(
      "SELECT id, body, bands FROM winners WHERE problem = ? AND id <= ? ORDER BY id DESC", problem,
      from);
  for (v1::HistoryEntry entry; query.Step();) {
    entry.set_id(query.Integer(0));
    (*entry.mutable_answer() = query.Parse<v1::Answer>(1)).MergeFrom(query.Parse<v1::Answer>(2));
    if (!visit(entry)) return;
  }
}

void Pin(Connection& db, const v1::Answer& answer) {
  db.Run("REPLACE INTO pins (problem, model, body) VALUES (?, ?, ?)", ProblemName(answer.problem()),
         answer.environment().gpu().model(), answer);
}

void Unpin(Connection& db, const std::string& problem, const std::string& model) {
  db.Run("DELETE FROM pins WHERE problem = ? AND model = ?", problem, model);
}

std::vector<v1::Answer> Pins(Connection& db, const std::string& problem) {
  return db.Select("SELECT body FROM pins WHERE problem = ? ORDER BY model", problem)
      .All<v1::Answer>();
}

}  // namespace warpsweep::db

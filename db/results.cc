#include "db/results.h"

#include <google/protobuf/arena.h>

#include <algorithm>

#include "core/results/result.h"
#include "db/database.h"

namespace warpsweep::db {

void AddResult(Connection& db, uint64_t search, uint64_t lease, const v1::Measurement& measurement,
               const v1::Plan& plan) {
  std::optional<double> score;
  std::optional<double> peak;
  if (!measurement.has_failure()) {
    const std::vector<double> speedups = Speedups(measurement);
    score = WeightedMean(speedups, plan.weights());
    if (!measurement.draft()) peak = std::ranges::max(speedups);
  }
  // A draft is only kept until there is a result of the full build. Its row has no peak.
  db.Run(
      "INSERT INTO results (search, variant, lease, score, peak, body) VALUES (?1, ?2, ?3, ?4, ?5, "
      "?6) "
      "ON CONFLICT (search, variant) DO UPDATE SET lease = ?3, score = ?4, peak = ?5, body = ?6 "
      "WHERE NOT ?7",
      search, measurement.variant().name(), lease, score, peak, measurement,
      uint64_t{measurement.draft()});
}

void AddReport(Connection& db, uint64_t search, uint64_t environment,
               const v1::ReportRequest& report, const v1::Plan& plan) {
  // The report is built anew, since copying a screen's measurements costs as much as storing them.
  v1::ReportRequest rest;
  if (report.has_screen()) {
    rest.set_worker_id(report.worker_id());
    rest.set_lease_id(report.lease_id());
    *rest.mutable_usage() = report.usage();
    *rest.mutable_screen()->mutable_base() = report.screen().base();
  }
  db.Run("INSERT INTO reports (lease, search, environment, received, body) VALUES (?, ?, ?, ?, ?)",
         report.lease_id(), search, environment, Now(), report.has_screen() ? rest : report);
  for (const v1::Measurement& measurement : report.screen().measurements())
    AddResult(db, search, report.lease_id(), measurement, plan);
  for (const auto& [variant, failure] : report.confirm().failures()) {
    if (auto measurement = FindResult(db, search, variant)) {
      *measurement->mutable_failure() = failure;
      measurement->clear_draft();
      db.Run(
          "UPDATE results SET score = NULL, peak = NULL, body = ? WHERE search = ? AND variant = ?",
          *measurement, search, variant);
    }
  }
}

bool HasReport(Connection& db, uint64_t lease) {
  return db.Run("SELECT 1 FROM reports WHERE lease = ?", lease) != 0;
}

void ForEachReport(
    Connection& db, uint64_t search,
    const std::function<void(const v1::ReportRequest&, const v1::Environment&)>& visit) {
  Query query = db.Select(
      "SELECT reports.body, environments.body FROM reports "
      "JOIN environments ON environments.id = environment WHERE search = ? ORDER BY lease",
      search);
  while (query.Step()) visit(query.Parse<v1::ReportRequest>(0), query.Parse<v1::Environment>(1));
}

void ForEachResult(Connection& db, uint64_t search,
                   const std::function<void(const v1::Measurement&)>& visit) {
  // The subquery makes SQLite sort only the ids and not the bodies.
  Query query = db.Select(
      "SELECT body FROM results WHERE id IN (SELECT id FROM results WHERE search = ?) ORDER BY id",
      search);
  while (query.Step()) visit(query.Parse<v1::Measurement>(0));
}

std::vector<uint64_t> ResultIds(Connection& db, uint64_t search) {
  return db.Select("SELECT id FROM results WHERE search = ? ORDER BY id", search).Ids();
}

std::optional<v1::Measurement> LoadResult(Connection& db, uint64_t id) {
  return db.Select("SELECT body FROM results WHERE id = ?", id).First<v1::Measurement>();
}

std::vector<uint64_t> ReportLeases(Connection& db, uint64_t search) {
  return db.Select("SELECT lease FROM reports WHERE search = ? ORDER BY lease", search).Ids();
}

std::optional<v1::SearchRecord::Report> LoadReport(Connection& db, uint64_t lease) {
  Query row = db.Select(
      "SELECT reports.body, environments.body FROM reports "
      "JOIN environments ON environments.id = environment WHERE lease = ?",
      lease);
  if (!row.Step()) return std::nullopt;
  v1::SearchRecord::Report entry;
  *entry.mutable_report() = row.Parse<v1::ReportRequest>(0);
  *entry.mutable_gpu() = row.Parse<v1::Environment>(1).gpu();
  return entry;
}

void ForEachScore(Connection& db, uint64_t search, size_t limit,
                  const std::function<void(const v1::Variant&, double, int64_t)>& visit) {
  Query query = db.Select(
      "SELECT results.body, score, received FROM results JOIN reports USING (lease) "
      "WHERE id IN (SELECT id FROM results WHERE search = ?) AND (score IS NULL) = (peak IS NULL) "
      "ORDER BY id LIMIT ?",
      search, limit);
  // A variant's parameters are many small allocations, which one reused block spares.
  std::vector<char> block(1 << 14);
  while (query.Step()) {
    google::protobuf::Arena arena(block.data(), block.size());
    auto& variant = *google::protobuf::Arena::CreateMessage<v1::Variant>(&arena);
    query.ParseField(0, v1::Measurement::kVariantFieldNumber, variant);
    visit(variant, query.Real(1), static_cast<int64_t>(query.Integer(2)));
  }
}

std::optional<v1::Measurement> FindResult(Connection& db, uint64_t search,
                                          const std::string& variant) {
  return db.Select("SELECT body FROM results WHERE search = ? AND variant = ?", search, variant)
      .First<v1::Measurement>();
}

std::vector<v1::Measurement> ListResults(Connection& db, uint64_t search, bool failed,
                                         uint64_t offset, size_t limit) {
  return db
      .Select(failed ? "SELECT body FROM results WHERE search = ? AND score IS NULL "
                       "ORDER BY id LIMIT ? OFFSET ?"
                     : "SELECT body FROM results WHERE search = ? AND score IS NOT NULL "
                       "ORDER BY score DESC, id LIMIT ? OFFSET ?",
              search, limit, offset)
      .All<v1::Measurement>();
}

std::vector<v1::Measurement> SampleResults(Connection& db, uint64_t search, uint64_t total,
                                           size_t limit) {
  return db
      .Select(
          "SELECT body FROM results WHERE id IN ("
          "  SELECT id FROM results WHERE search = ?1 AND id % ?2 = 0"
          "  UNION SELECT * FROM (SELECT id FROM results WHERE search = ?1 ORDER BY score DESC "
          "LIMIT "
          "?3)"
          "  UNION SELECT * FROM (SELECT id FROM results WHERE search = ?1 ORDER BY peak DESC "
          "LIMIT ?3)"
          ") ORDER BY id",
          search, total / limit + 1, limit / 10)
      .All<v1::Measurement>();
}

}  // namespace warpsweep::db

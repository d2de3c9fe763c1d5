#include "server/results/recording_import.h"

#include <google/protobuf/util/message_differencer.h>

#include <map>

#include "core/error.h"
#include "core/hash.h"
#include "core/results/recording.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/wire.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/retention.h"
#include "db/winners.h"
#include "kernels/registry.h"
#include "server/results/recorded_winners.h"
#include "tunable/workloads.h"

// In this file, `recording` holds all of a recording but its rows.
namespace warpsweep {
namespace {

// Returns the current winner on the same workloads. If either file states no size, it is taken to
// have the other's size.
std::optional<v1::Answer> Rival(db::Connection& db, const db::WinnerKey& key,
                                const v1::Plan& plan) {
  std::vector<v1::Answer> all = db::CurrentWinners(db, key);
  if (plan.workloads_size() == 1 && !all.empty() && all[0].result().speedups_size() == 1) {
    Workload& theirs = *all[0].mutable_result()->mutable_speedups(0)->mutable_workload();
    if (theirs.fields().empty() || plan.workloads(0).fields().empty()) {
      theirs = plan.workloads(0);
      return all[0];
    }
  }
  return db::FindWinner(db, key, plan);
}

// Returns the winner of an earlier import, if this recording lacks it and has nothing as fast.
std::optional<v1::Answer> Unbeaten(Store& store, const v1::Recording& recording, RowSpool& rows,
                                   const v1::Plan& plan, const v1::Search& search) {
  auto earlier = store.Read([&](db::Connection& db) {
    return Rival(db, db::KeyOf(plan.problem(), search.environment()), plan);
  });
  if (!earlier) return std::nullopt;
  const v1::Result& result = earlier->result();
  // Only CUB's base has no values, and it is in every recording. Another tool's may be any variant.
  const auto& params = result.variant() == kBase ? earlier->base().params() : result.params();
  const auto same = [&](const v1::RecordedVariant& row) {
    return google::protobuf::util::MessageDifferencer::Equals(row.variant().params(), params);
  };
  bool recorded = params.fields().empty() || same(recording.base());
  if (!recorded)
    rows.ForEach([&](const v1::RecordedVariant& row) { recorded = recorded || same(row); });
  if (recorded) return std::nullopt;
  // Times are compared, since the two recordings may have different bases.
  std::map<std::string, double> seconds;
  for (const v1::Speedup& speedup : result.speedups())
    seconds[WorkloadName(speedup.workload())] = speedup.seconds();
  double score = 0;
  for (const v1::Speedup& speedup : search.winner().speedups())
    score += speedup.weight() * seconds[WorkloadName(speedup.workload())] / speedup.seconds();
  return score > 0 && score < 1 ? earlier : std::nullopt;
}

v1::Recording ReceiveRecording(const std::function<std::optional<v1::Recording>()>& next,
                               RowSpool& rows) {
  std::string head;
  Sha256Stream hash;
  size_t total = 0;
  while (std::optional<v1::Recording> part = next()) {
    const std::string bytes = part->SerializeAsString();
    total += bytes.size();
    if (total > RecordingImporter::kMaxBytes)
      throw BadInput("the recording is over the limit of {} MiB",
                     RecordingImporter::kMaxBytes >> 20);
    hash.Add(bytes);
    rows.Add(std::exchange(*part->mutable_rows(), {}));
    head += part->SerializeAsString();  // Messages merge when their bytes follow each other.
    if (part->ByteSizeLong() > 0) ParsedBytes(*v1::Recording::descriptor(), head);
  }
  v1::Recording recording;
  recording.ParseFromString(head);
  v1::Environment& environment = *recording.mutable_environment();
  environment.set_origin(v1::ORIGIN_IMPORTED);
  if (environment.recording_sha256().empty()) environment.set_recording_sha256(hash.Finish());
  return recording;
}

v1::Plan CheckRecording(const v1::Recording& recording, RowSpool& rows) {
  CoverageCheck check(recording);
  rows.ForEach([&](const v1::RecordedVariant& row) { check.Add(row); });
  v1::Plan plan = check.Finish();
  if (recording.environment().gpu().model().empty())
    throw BadInput("the recording names no GPU model");
  // The recording's winners would pass for the family's, so it must be one of the family's
  // problems.
  if (const Family* family = StoredFamily(plan.problem())) {
    SetShapeAxes(*family, plan);
    const auto given = [&](const OptionInfo& option) {
      return plan.problem().options().contains(option.name);
    };
    if (std::ranges::none_of(family->info().options, given)) {
      throw BadInput("another tool's kernel cannot take the name of the family {}; rename it",
                     Quote(plan.problem().kernel()));
    }
  }
  return plan;
}

// Adds the rows as the results of one report, whose job and search have been begun.
void StoreRows(Store& store, const v1::Recording& recording, RowSpool& rows, const v1::Plan& plan,
               uint64_t search) {
  v1::ReportRequest report;
  report.set_lease_id(store.NewNumber());
  *report.mutable_screen()->mutable_base() = recording.base().samples();
  store.Write([&](db::Connection& db) {
    db::AddReport(db, search, db::RegisterEnvironment(db, recording.environment()), report, plan);
  });
  std::vector<double> base;
  for (const v1::Samples& samples : recording.base().samples())
    base.push_back(TypicalTime(samples.gpu_seconds()));
  rows.ForEachBatch([&](const RowSpool::Rows& batch) {
    std::vector<v1::Measurement> measurements;
    for (const v1::RecordedVariant& row : batch) {
      v1::Measurement& measurement = measurements.emplace_back();
      *measurement.mutable_variant() = row.variant();
      measurement.set_policy(row.policy());
      if (row.has_failure()) {
        *measurement.mutable_failure() = row.failure();
      } else {
        *measurement.mutable_samples() = row.samples();
        measurement.mutable_base_seconds()->Assign(base.begin(), base.end());
      }
    }
    store.Write([&](db::Connection& db) {
      for (const v1::Measurement& measurement : measurements)
        db::AddResult(db, search, report.lease_id(), measurement, plan);
    });
  });
}

}  // namespace

v1::ImportRecordingResponse RecordingImporter::Import(
    const std::function<std::optional<v1::Recording>()>& next) {
  RowSpool rows(store_.readers().database());
  const v1::Recording recording = ReceiveRecording(next, rows);
  const absl::MutexLock turn(&turn_);
  const v1::Plan plan = CheckRecording(recording, rows);
  const std::string& sha256 = recording.environment().recording_sha256();
  const std::string fingerprint = "import " + sha256;
  v1::ImportRecordingResponse response;
  if (auto earlier =
          store_.Read([&](db::Connection& db) { return db::LastJob(db, fingerprint); })) {
    *response.mutable_job() = std::move(*earlier);
    return response;
  }

  v1::Search search;
  search.set_id(store_.NewSearchId());
  search.set_phase(v1::SEARCH_PHASE_DONE);
  *search.mutable_environment() = recording.environment();
  const v1::Search begun = search;  // With no results counted, the search gives no warm start.
  JudgeRecording(recording, rows, plan, search);
  if (const auto note = ObjectiveNote(recording)) search.add_notes(*note);
  const auto unbeaten = Unbeaten(store_, recording, rows, plan, search);
  if (unbeaten) {
    search.add_notes(
        fmt::format("the published winner stays, since {} is faster and not in this file",
                    unbeaten->result().variant()));
  }

  v1::Job& job = *response.mutable_job();
  *job.mutable_spec()->mutable_problem() = plan.problem();
  job.mutable_spec()->set_strategy(v1::STRATEGY_EXHAUSTIVE);
  job.mutable_spec()->set_recording_sha256(sha256);
  store_.Write([&](db::Connection& db) {
    db::AddJob(db, job, fingerprint);
    db::AddSearch(db, job.id(), begun, plan);
  });
  try {
    StoreRows(store_, recording, rows, plan, search.id());
    job.set_state(v1::JOB_STATE_DONE);
    store_.Write([&](db::Connection& db) {
      db::SaveJob(db, job);
      db::SaveSearch(db, db::SearchRow(search));
      if (!unbeaten) db::Publish(db, job.id(), plan, search);
    });
  } catch (const Error&) {
    store_.WriteInSteps([&](db::Connection& db) { return db::DropImport(db, job.id()); });
    throw;
  }
  *job.add_searches() = std::move(search);
  response.set_added(true);
  return response;
}

}  // namespace warpsweep

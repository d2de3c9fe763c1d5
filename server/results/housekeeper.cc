#include "server/results/housekeeper.h"

#include <spdlog/spdlog.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "db/blobs.h"
#include "db/jobs.h"
#include "db/retention.h"
#include "db/sweeps.h"
#include "os/pause.h"
#include "server/planning/load_tunable.h"

namespace warpsweep {
namespace {

constexpr double kRoundSeconds = 3600;
constexpr double kGlanceSeconds = 0.1;  // The thread looks at the clock this often.

}  // namespace

Housekeeper::Housekeeper(Store& store, const Clock& clock, double keep_seconds)
    : store_(store),
      clock_(clock),
      keep_seconds_(keep_seconds),
      started_(clock.Steady()),
      trusted_start_(absl::ToUnixMicros(clock.Wall())) {
  if (const int64_t last = store.Read(db::LastReportTime); last != 0)
    trusted_start_ = std::min(trusted_start_, last);
  thread_ =
      std::jthread([this, imports = store.Read(db::UnfinishedImports),
                    blobs = store.Read(db::UnnamedBlobs)](const std::stop_token& stop) mutable {
        const InterruptScope scope(stop);
        const double period =
            keep_seconds_ == 0 ? kRoundSeconds : std::min(keep_seconds_, kRoundSeconds);
        for (double due = 0; !stop.stop_requested(); Pause(kGlanceSeconds, stop)) {
          if (clock_.Steady() < due) continue;
          due = clock_.Steady() + period;
          try {
            for (const uint64_t job : std::exchange(imports, {}))
              store_.WriteInSteps([&](db::Connection& db) { return db::DropImport(db, job); });
            for (const uint64_t blob : std::exchange(blobs, {}))
              store_.WriteInSteps([&](db::Connection& db) { return db::DropBlob(db, blob); });
            ThinOldSearches();
            DropUnneededBlobs();
          } catch (const Error& error) {
            spdlog::error("old data cannot be removed: {}", error.what());
          } catch (const Interrupted&) {
            return;
          }
        }
      });
}

int64_t Housekeeper::Before(double age_seconds) const {
  const double passed = static_cast<double>(trusted_start_) + (clock_.Steady() - started_) * 1e6;
  const double now = std::min(passed, static_cast<double>(absl::ToUnixMicros(clock_.Wall())));
  return static_cast<int64_t>(std::max(0.0, now - age_seconds * 1e6));
}

void Housekeeper::ThinOldSearches() {
  while (keep_seconds_ != 0) {
    const uint64_t search = store_.Read(
        [&](db::Connection& db) { return db::SearchToThin(db, Before(keep_seconds_)); });
    if (search == 0) return;
    auto surplus = store_.Read([&](db::Connection& db) { return db::SurplusResults(db, search); });
    store_.WriteInSteps([&](db::Connection& db) { return db::Thin(db, search, surplus); });
  }
}

void Housekeeper::AddNeeded(const std::string& spec_sha256, std::set<std::string>& needed) {
  const auto is_here = [&](db::Connection& db) {
    return db::BlobSize(db, spec_sha256).has_value();
  };
  if (needed.contains(spec_sha256) || !store_.readers().Read(is_here)) return;
  for (const v1::SpecBlob& blob : LoadSpec(store_.readers(), spec_sha256).blobs())
    needed.insert(blob.sha256());
  needed.insert(spec_sha256);
}

void Housekeeper::DropUnneededBlobs() {
  const int64_t before = Before(kBlobGraceSeconds);
  std::vector<std::string> old =
      store_.Read([&](db::Connection& db) { return db::BlobsBefore(db, before); });
  std::erase_if(old, [&](const std::string& sha256) { return jobs_blobs_.contains(sha256); });
  if (old.empty()) return;
  std::set<std::string> of_jobs;
  const uint64_t last_job = store_.Read([&](db::Connection& db) {
    return db::ForEachJobAfter(db, last_job_, [&](const v1::Job& job) {
      of_jobs.insert(job.spec().problem().spec_sha256());
    });
  });
  for (const std::string& sha256 : of_jobs) AddNeeded(sha256, jobs_blobs_);
  last_job_ = last_job;
  std::set<std::string> sweeps_blobs;
  for (const v1::Sweep& sweep : store_.Read(db::Sweeps)) {
    for (const v1::JobSpec& job : sweep.jobs())
      AddNeeded(job.problem().spec_sha256(), sweeps_blobs);
  }
  for (const std::string& sha256 : old) {
    if (jobs_blobs_.contains(sha256) || sweeps_blobs.contains(sha256)) continue;
    uint64_t blob = 0;
    store_.Write([&](db::Connection& db) {
      // A job that has come meanwhile may need the blob, which the next round will see.
      if (db::ForEachJobAfter(db, last_job_, [](const v1::Job&) {}) == last_job_)
        blob = db::ReleaseBlob(db, sha256, before);
    });
    if (blob != 0) store_.WriteInSteps([&](db::Connection& db) { return db::DropBlob(db, blob); });
  }
}

}  // namespace warpsweep

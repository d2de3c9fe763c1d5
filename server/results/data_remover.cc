#include "server/results/data_remover.h"

#include <set>

#include "core/error.h"
#include "core/results/result.h"
#include "db/blobs.h"
#include "db/database.h"
#include "db/jobs.h"
#include "db/retention.h"
#include "db/sweeps.h"
#include "server/planning/load_tunable.h"

namespace warpsweep {
namespace {

constexpr size_t kRemovalsPerPoll = 1000;

// Returns the data files and the cubin of a job's spec.
std::set<std::string> DataOf(Readers& readers, const std::string& spec_sha256) {
  std::set<std::string> names;
  if (!readers.Read([&](db::Connection& db) { return db::BlobSize(db, spec_sha256); }))
    return names;
  const Spec spec = LoadSpec(readers, spec_sha256);
  for (const v1::SpecBlob& blob : spec.data_blobs()) names.insert(blob.sha256());
  if (spec.message().has_cubin()) names.insert(spec.message().cubin().sha256());
  return names;
}

// Throws if the files must stay.
void CheckUsers(Store& store, const std::set<std::string>& files, const v1::Token& caller) {
  // Maps each spec to an error for the case that it uses one of the files.
  std::map<std::string, Error> objections;
  const auto consider = [&](const v1::Job& job) {
    const std::string& spec = job.spec().problem().spec_sha256();
    if (files.contains(spec)) throw BadInput("blob {} is a job's spec, and no data file", spec);
    if (!HasEnded(job.state())) {
      objections.emplace(spec, BadInput("job {} needs the data; cancel it first", job.id()));
    } else if (caller.role() != v1::ROLE_ADMIN && job.owner() != caller.name()) {
      objections.emplace(
          spec,
          Error(Error::Kind::kDenied,
                fmt::format(
                    "job {} has used the data and is another's, so only an admin can remove it",
                    job.id())));
    }
  };
  store.Read([&](db::Connection& db) { return db::ForEachJobAfter(db, 0, consider); });
  for (const v1::Sweep& sweep : store.Read(db::Sweeps)) {
    for (const v1::JobSpec& job : sweep.jobs()) {
      objections.emplace(job.problem().spec_sha256(),
                         BadInput("sweep {} needs the data; remove it first", sweep.name()));
    }
  }
  for (const auto& [sha256, objection] : objections) {
    if (!store.readers().Read([&, &name = sha256](auto& db) { return db::BlobSize(db, name); }))
      continue;
    for (const v1::SpecBlob& blob : LoadSpec(store.readers(), sha256).blobs()) {
      if (files.contains(blob.sha256())) throw Error(objection);
    }
  }
}

}  // namespace

DataRemover::DataRemover(Store& store) : store_(store), last_(store.Read(db::LastRemoval)) {}

v1::RemoveDataResponse DataRemover::Remove(const v1::RemoveDataRequest& request,
                                           const v1::Token& caller) {
  std::set<std::string> files(request.blobs().begin(), request.blobs().end());
  if (request.job_id() != 0) {
    const v1::Job job =
        store_.Read([&](db::Connection& db) { return db::LoadJob(db, request.job_id()); });
    files.merge(DataOf(store_.readers(), job.spec().problem().spec_sha256()));
  }
  CheckUsers(store_, files, caller);
  v1::RemoveDataResponse response;
  for (const std::string& sha256 : files) {
    uint64_t blob = 0;
    uint64_t bytes = 0;
    store_.Write([&](db::Connection& db) {
      bytes = db::BlobSize(db, sha256).value_or(0);
      blob = db::ReleaseBlob(db, sha256, INT64_MAX);
      if (blob != 0) last_ = db::AddRemoval(db, sha256);
    });
    if (blob == 0) continue;
    store_.WriteInSteps([&](db::Connection& db) { return db::DropBlob(db, blob); });
    response.set_files(response.files() + 1);
    response.set_bytes(response.bytes() + bytes);
  }
  // The log holds the bytes too, until it is emptied.
  if (response.files() > 0)
    db::Open(store_.readers().database(), true)->RunScript("PRAGMA wal_checkpoint(TRUNCATE)");
  return response;
}

void DataRemover::Tell(uint64_t known, v1::PollResponse& response) const {
  response.set_removals(known);
  if (known >= last_) return;
  const auto read = [&](db::Connection& db) {
    return db::RemovalsAfter(db, known, kRemovalsPerPoll);
  };
  for (const auto& [number, sha256] : store_.readers().Read(read)) {
    response.add_removed_blobs(sha256);
    response.set_removals(number);
  }
}

}  // namespace warpsweep

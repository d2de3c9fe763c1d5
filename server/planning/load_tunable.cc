#include "server/planning/load_tunable.h"

#include "core/error.h"
#include "core/gpu_support.h"
#include "core/text.h"
#include "core/units.h"
#include "db/blobs.h"
#include "spec/limits.h"

namespace warpsweep {
namespace {

uint64_t UploadedSize(db::Connection& db, const std::string& sha256) {
  const std::optional<uint64_t> size = db::BlobSize(db, sha256);
  if (!size)
    throw BadInput(
        "blob {} is not here; submit the job again from its files, or send it with UploadBlob "
        "first",
        Quote(sha256));
  return *size;
}

}  // namespace

Spec LoadSpec(Readers& readers, const std::string& sha256) {
  Spec spec = SpecFromBlob(readers.Read([&](db::Connection& db) {
    if (UploadedSize(db, sha256) > spec::kMaxMessageBytes) {
      throw BadInput("the spec is larger than the limit of {} MiB", spec::kMaxMessageBytes >> 20);
    }
    std::string bytes;
    for (uint64_t cursor = 0; const auto chunk = db::NextChunk(db, sha256, cursor);)
      bytes += *chunk;
    return bytes;
  }));
  readers.Read([&](db::Connection& db) {
    for (const v1::SpecBlob& blob : spec.blobs()) {
      if (db::BlobSize(db, blob.sha256()).value_or(blob.size()) == blob.size()) continue;
      throw BadInput("blob {} does not have the {} bytes that the spec says", blob.sha256(),
                     blob.size());
    }
  });
  return spec;
}

void RequireBlobs(Readers& readers, const v1::JobSpec& job, const Tunable& tunable) {
  readers.Read([&](db::Connection& db) {
    for (const std::string& sha256 : tunable.Blobs(job.problem())) UploadedSize(db, sha256);
  });
}

TunablePtr LoadTunable(Readers& readers, const v1::JobSpec& job, JobUse use) {
  const std::string& sha256 = job.problem().spec_sha256();
  // The spec of a recording need not be here.
  if (sha256.empty() || !job.recording_sha256().empty()) return BuiltInTunable(job.problem());
  Spec spec = LoadSpec(readers, sha256);
  if (use == JobUse::kRun && !spec.runnable())
    throw BadInput("the spec has no kernel source, so it cannot run");
  return SpecTunable(std::move(spec));
}

v1::Plan PlanOn(const WorkerRecord& worker, const v1::JobSpec& job, const TunablePtr& of_job) {
  const TunablePtr there = worker.replays() ? RecordedTunable(worker.coverage(), of_job) : of_job;
  const v1::Environment& card = worker.environment();
  // Workers of release 0.1 register such cards, and every lease would fail on them.
  if (const std::string why = WhyUnsupported(card.gpu()); !why.empty() && !worker.replays())
    throw Failed("{}", why);
  return there->MakePlanWith(job, ArchNumber(card.gpu().arch()), CudaRelease(card.toolchain()));
}

TunablePtr TunableOfSearch(const TunablePtr& of_job, const v1::JobSpec& job,
                           const v1::Environment& environment,
                           std::shared_ptr<const v1::Plan> plan) {
  const bool measured = environment.origin() == v1::ORIGIN_MEASURED;
  return (measured ? of_job : RecordedTunable(std::move(plan), of_job))
      ->Narrow(job, environment.gpu());
}

}  // namespace warpsweep

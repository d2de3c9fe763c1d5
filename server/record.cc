#include "server/record.h"

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"
#include "db/jobs.h"
#include "db/results.h"
#include "proto/channel.h"
#include "server/own_kernels.h"
#include "server/results.h"

namespace warpsweep {
namespace {

void AddFiles(const v1::KernelSpec& spec, v1::SearchRecord& record) {
  const auto add = [&](const std::string& name, const std::string& sha256, uint64_t size) {
    v1::SearchRecord::File& file = *record.add_files();
    file.set_name(name);
    file.set_sha256(sha256);
    file.set_size(size);
  };
  for (const auto* files : {&spec.sources(), &spec.headers(), &spec.reference_sources()}) {
    for (const v1::SpecFile& file : *files)
      add(file.name(), Sha256(file.text()), file.text().size());
  }
  for (const v1::SpecBuffer& buffer : spec.buffers()) {
    const v1::SpecBlob& blob = buffer.fill().file();
    if (buffer.fill().has_file()) add("buffer " + buffer.name(), blob.sha256(), blob.size());
  }
  for (const v1::SpecComparison& comparison : spec.comparisons()) {
    const v1::SpecBlob& blob = comparison.expected().file();
    if (comparison.expected().has_file())
      add("expected " + comparison.buffer().text(), blob.sha256(), blob.size());
  }
  for (const v1::SpecText& option : spec.options()) record.add_options(option.text());
}

}  // namespace

std::vector<v1::ExportRecordResponse> ExportRecord(db::Connection& db,
                                                   const v1::ExportRecordRequest& request) {
  const v1::Job job = db::LoadJob(db, request.job_id());
  if (std::ranges::count(job.searches(), request.search_id(), &v1::Search::id) == 0) {
    throw NotFound("job {} has no search {}", job.id(), request.search_id());
  }
  RequireSamples(db, job.id(), request.search_id());
  std::vector<v1::ExportRecordResponse> parts(1);
  *parts[0].mutable_part()->mutable_plan() = db::LoadPlan(db, request.search_id());
  if (const auto own = LoadOwnSpec(db, job.spec()))
    AddFiles(own->message(), *parts[0].mutable_part());

  size_t bytes = 0;
  const auto part_for = [&](const google::protobuf::Message& entry) {
    if (bytes > kChunkBytes) {
      parts.emplace_back();
      bytes = 0;
    }
    bytes += entry.ByteSizeLong();
    return parts.back().mutable_part();
  };
  db::ForEachResult(db, request.search_id(), [&](const v1::Measurement& measurement) {
    *part_for(measurement)->add_measurements() = measurement;
  });
  db::ForEachReport(db, request.search_id(),
                    [&](const v1::ReportRequest& report, const v1::Environment& environment) {
                      v1::SearchRecord::Report& entry = *part_for(report)->add_reports();
                      *entry.mutable_gpu() = environment.gpu();
                      *entry.mutable_report() = report;
                    });
  return parts;
}

}  // namespace warpsweep

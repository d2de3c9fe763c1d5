#include "server/results/results.h"

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/retention.h"
#include "server/planning/bandwidth.h"
#include "server/planning/load_tunable.h"
#include "server/store/page.h"

namespace warpsweep {

const v1::Search& PickSearch(const v1::Job& job, const std::string& gpu) {
  if (const v1::Search* lead = LeadSearch(job, gpu)) return *lead;
  const ModelNames models = ModelsOf(job);
  if (models.empty()) throw BadInput("job {} has not started, so it has no results", job.id());
  throw BadInput("job {} did not run on {}; {}", job.id(), Quote(gpu),
                 Suggest(gpu, {models.begin(), models.end()}));
}

v1::FailedVariant ToFailedVariant(const v1::Measurement& measurement) {
  v1::FailedVariant failed;
  failed.set_variant(measurement.variant().name());
  *failed.mutable_params() = measurement.variant().params();
  failed.set_policy(measurement.policy());
  failed.set_status(measurement.failure().status());
  failed.set_reason(measurement.failure().reason());
  failed.set_draft(measurement.draft());
  failed.set_log(measurement.failure().log());
  return failed;
}

v1::ListResultsResponse ListResults(Readers& readers, const v1::ListResultsRequest& request) {
  const Page page(request.page_size(), request.page_token());
  const v1::Job job =
      readers.Read([&](db::Connection& db) { return db::LoadJob(db, request.job_id()); });
  v1::ListResultsResponse response;
  if (job.searches().empty()) return response;
  const v1::Search& search = PickSearch(job, request.gpu());
  *response.mutable_environment() = search.environment();
  const auto plan = std::make_shared<v1::Plan>();
  std::vector<v1::Measurement> measurements = readers.Read([&](db::Connection& db) {
    *plan = db::LoadPlan(db, search.id());
    if (page.token == 0 && db::IsThinned(db, search.id())) response.add_notes(db::kThinnedNote);
    return db::ListResults(db, search.id(), request.failed(), page.token, page.size + 1);
  });
  const Bandwidth bandwidth(
      plan->problem(),
      TunableOfSearch(LoadTunable(readers, job.spec()), job.spec(), search.environment(), plan),
      search.calibration());
  for (size_t i = 0, bytes = 0; i < measurements.size(); ++i) {
    if (i == page.size || bytes > Page::kMostBytes) {
      response.set_next_page_token(std::to_string(page.token + i));
      break;
    }
    if (request.failed()) {
      bytes += (*response.add_failures() = ToFailedVariant(measurements[i])).ByteSizeLong();
      continue;
    }
    v1::Result& result = *response.add_results() = ScreenedResult(*plan, measurements[i]);
    result.set_origin(search.environment().origin());
    bandwidth.Add(result);
    bytes += result.ByteSizeLong();
  }
  return response;
}

void SendInParts(Readers& readers, const std::vector<uint64_t>& ids,
                 const std::function<size_t(db::Connection&, uint64_t)>& add,
                 const std::function<bool()>& send) {
  constexpr size_t kPartBytes = size_t{128} << 10;
  for (size_t next = 0; next < ids.size();) {
    readers.Read([&](db::Connection& db) {
      for (size_t bytes = 0; next < ids.size() && bytes < kPartBytes; ++next)
        bytes += add(db, ids[next]);
    });
    if (!send()) throw Failed("the client has gone");
  }
}

void RequireSamples(db::Connection& db, uint64_t job, uint64_t search) {
  if (!db::IsThinned(db, search)) return;
  throw BadInput(
      "job {} is older than the coordinator's --keep-samples, so only its winners and best "
      "variants are left",
      job);
}

}  // namespace warpsweep

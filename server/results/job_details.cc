#include "server/results/job_details.h"

#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/space/space.h"
#include "db/jobs.h"
#include "db/results.h"
#include "server/results/results.h"

namespace warpsweep {
namespace {

constexpr size_t kMostScores = 1'000'000;
constexpr uint32_t kMostFailures = 100;

void AddScores(db::Connection& db, v1::DescribeJobResponse& page) {
  const Space space(page.plan().space());
  for (size_t a = 0; a < space.algorithms().size(); ++a) page.add_algorithms();
  std::optional<int64_t> first;
  v1::DescribeJobResponse::Step best;
  db::ForEachScore(db, page.search_id(), kMostScores,
                   [&](const v1::Variant& variant, double score, int64_t received) {
                     if (!first) first = received;
                     best.set_seconds(static_cast<double>(received - *first) / 1e6);
                     if (score > best.score()) {
                       best.set_score(score);
                       best.set_variant(variant.name());
                       *page.add_progress() = best;
                     }
                     const std::optional<Point> point = space.Find(variant);
                     if (!point) return;
                     auto& scores = *page.mutable_algorithms(static_cast<int>(point->algorithm));
                     scores.mutable_indexes()->Add(point->indexes.begin(), point->indexes.end());
                     scores.add_scores(static_cast<float>(score));
                   });
  if (best.score() > 0) *page.add_progress() = best;
}

void AddSamples(db::Connection& db, const v1::Search& search, v1::DescribeJobResponse& page) {
  std::map<std::string, v1::HeatReport*> heats;
  for (const Workload& workload : page.plan().workloads()) {
    v1::HeatReport& heat = *(heats[WorkloadName(workload)] = page.add_samples());
    *heat.mutable_workload() = workload;
    auto& shown = *heat.mutable_variants();
    for (const v1::Verified& verified : search.verified()) shown[verified.result().variant()];
    ForEachPlace(search, [&](const Place& place, const v1::Result& result) {
      if (search.has_winner() && place.Holds(workload)) shown[result.variant()];
    });
    shown.erase(kBase);
  }
  db::ForEachReport(db, search.id(), [&](const v1::ReportRequest& report, const v1::Environment&) {
    for (const v1::HeatReport& taken : report.confirm().heats()) {
      const auto heat = heats.find(WorkloadName(taken.workload()));
      if (heat == heats.end()) continue;
      Append(taken.base(), *heat->second->mutable_base());
      for (auto& [variant, samples] : *heat->second->mutable_variants()) {
        if (taken.variants().contains(variant)) Append(taken.variants().at(variant), samples);
      }
    }
  });
}

}  // namespace

v1::DescribeJobResponse DescribeJob(db::Connection& db, const v1::DescribeJobRequest& request) {
  v1::DescribeJobResponse page;
  const v1::Job& job = *page.mutable_job() = db::LoadJob(db, request.job_id());
  if (job.searches().empty()) return page;
  const v1::Search& search = PickSearch(job, request.gpu());
  page.set_search_id(search.id());
  *page.mutable_plan() = db::LoadPlan(db, search.id());
  for (v1::Algorithm& algorithm : *page.mutable_plan()->mutable_space()->mutable_algorithms())
    algorithm.clear_listed();
  AddScores(db, page);
  AddSamples(db, search, page);
  for (const v1::Measurement& failed : db::ListResults(db, search.id(), true, 0, kMostFailures))
    *page.add_failures() = ToFailedVariant(failed);
  return page;
}

}  // namespace warpsweep

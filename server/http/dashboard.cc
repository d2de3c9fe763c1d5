#include "server/http/dashboard.h"

#include <absl/strings/numbers.h>

#include "core/error.h"
#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/text.h"
#include "db/jobs.h"
#include "db/sweeps.h"
#include "db/winners.h"
#include "server/results/job_details.h"
#include "server/winners/best.h"
#include "web/page.h"

namespace warpsweep {
namespace {

constexpr size_t kJobs = 25;
constexpr size_t kRuns = 30;

HttpReply PageOrJson(const HttpRequest& request, const Json& data) {
  if (request.parameters.contains("json")) return {Compact(data), "application/json"};
  return {PageHtml(data, true), "text/html; charset=utf-8"};
}

uint64_t Number(const std::string& text) {
  uint64_t number = 0;
  if (!absl::SimpleAtoi(text, &number) || number > INT64_MAX)
    throw BadInput("{} is no job's number", Quote(text));
  return number;
}

// Gives the reference model's winner for each problem and architecture.
std::vector<v1::Answer> Winners(db::Connection& db,
                                const std::vector<std::string>& reference_gpus) {
  v1::ListWinnersRequest request;
  request.set_page_size(UINT32_MAX);

  std::vector<v1::Answer> answers;
  std::set<std::string> places;
  do {
    const v1::ListWinnersResponse page = ListWinners(db, request, reference_gpus);
    for (const v1::Answer& answer : page.answers()) {
      const v1::Gpu& gpu = answer.environment().gpu();
      if (places
              .insert(ProblemName(answer.problem()) + "\n" +
                      (gpu.arch().empty() ? gpu.model() : gpu.arch()))
              .second)
        answers.push_back(answer);
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return answers;
}

// A list needs no speedup vectors, which are most of a message.
void Shorten(v1::Result& result) { result.clear_speedups(); }

Json Overview(db::Connection& db, Scheduler& scheduler, uint64_t before,
              const std::vector<std::string>& reference_gpus) {
  Json data{{"page", "overview"}};
  for (const char* list : {"workers", "jobs", "winners", "sweeps", "runs"})
    data[list] = Json::array();
  for (const v1::Worker& worker : scheduler.ListAllWorkers())
    data["workers"].push_back(ToJson(worker));
  std::set<uint64_t, std::greater<>> ids;
  for (const uint64_t id : db::JobsBefore(db, before, kJobs)) ids.insert(id);
  data["older"] = ids.size() == kJobs ? *ids.rbegin() : 0;
  // The snapshot has begun, so a job that came after it waits for the next.
  const uint64_t newest = ids.empty() ? 0 : *ids.begin();
  for (const auto& [id, state] : scheduler.OpenJobs()) {
    if (before == INT64_MAX && id <= newest) ids.insert(id);
  }
  for (const uint64_t id : ids) {
    v1::Job job = db::LoadJob(db, id);
    scheduler.Amend(job);
    job.mutable_spec()->mutable_problem()->clear_source();
    job.mutable_spec()->clear_params();
    for (v1::Search& search : *job.mutable_searches()) {
      search.clear_bands();
      search.clear_shapes();
      search.clear_verified();
    }
    data["jobs"].push_back(ToJson(job));
  }
  for (v1::Answer& answer : Winners(db, reference_gpus)) {
    ChangeEachPlace(answer, [](const Place& /*place*/, v1::Result& result) { Shorten(result); });
    data["winners"].push_back(ToJson(answer));
  }
  for (v1::Sweep& sweep : db::Sweeps(db)) {
    sweep.clear_jobs();
    data["sweeps"].push_back(ToJson(sweep));
  }
  for (v1::SweepRun& run : db::RunsBefore(db, "", INT64_MAX, kRuns)) {
    run.clear_targets();
    run.clear_cards();
    data["runs"].push_back(ToJson(run));
  }
  return data;
}

}  // namespace

std::vector<Route> DashboardRoutes(const Backend& backend) {
  Readers& readers = *backend.readers;
  Scheduler& scheduler = backend.Writing().scheduler;
  const std::vector<std::string>& reference_gpus = backend.reference_gpus;
  const auto overview = [&](const HttpRequest& request) {
    const uint64_t before =
        request.Get("before").empty() ? INT64_MAX : Number(request.Get("before"));
    return PageOrJson(request, readers.Read([&](db::Connection& db) {
      return Overview(db, scheduler, before, reference_gpus);
    }));
  };
  const auto job = [&](const HttpRequest& request) {
    v1::DescribeJobRequest asked;
    asked.set_job_id(Number(request.Get("id")));
    asked.set_gpu(Printable(request.Get("gpu"), 256));
    auto page = readers.Read([&](db::Connection& db) { return DescribeJob(db, asked); });
    scheduler.Amend(*page.mutable_job());
    return PageOrJson(request, JobData(page));
  };
  const auto code = [&](const HttpRequest& request) {
    for (const v1::Answer& answer :
         readers.Read([&](db::Connection& db) { return Winners(db, reference_gpus); })) {
      if (ProblemName(answer.problem()) == request.Get("problem") &&
          answer.environment().gpu().model() == request.Get("gpu"))
        return HttpReply{CodeOf(answer)};
    }
    throw NotFound("there is no such winner");
  };
  return {{"/", overview}, {"/job", job}, {"/code", code}};
}

}  // namespace warpsweep

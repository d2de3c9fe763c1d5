#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/output.h"
#include "cli/render.h"
#include "cli/spec.h"
#include "cli/table.h"
#include "core/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/program.h"
#include "web/page.h"

namespace warpsweep {
namespace {

std::string FailuresText(const v1::ListResultsResponse& list) {
  std::string text;
  for (const v1::FailedVariant& failed : list.failures()) {
    text += fmt::format("{}  {}: {}\n", failed.variant(), Word(failed.status()), failed.reason());
    if (failed.log().empty()) continue;
    for (const std::string& line : Split(Trim(failed.log()), '\n')) text += "    " + line + "\n";
  }
  return text.empty() ? "No variant has failed.\n" : text;
}

std::string RankingText(const v1::ListResultsResponse& list) {
  if (list.results().empty()) return "No variant has worked so far.\n";
  std::vector<Row> rows{{"variant", "score"}};
  for (const v1::Speedup& s : list.results(0).speedups())
    rows[0].push_back(WorkloadName(s.workload()));
  for (const v1::Result& result : list.results()) {
    Row& row = rows.emplace_back(Row{result.variant(), fmt::format("{:.3f}", result.score())});
    for (const v1::Speedup& s : result.speedups())
      row.push_back(fmt::format("{:.3f}", s.speedup()));
    if (!result.disturbance().empty()) row.push_back(result.disturbance());
  }
  return SourceText(list.environment()) + "\n" + Table(rows) +
         "These are screening figures, and the best of them are optimistic. `warpsweep best` gives "
         "confirmed ones.\n";
}

}  // namespace

int Jobs(const Arguments& arguments) {
  const uint64_t limit = Limit(arguments, 50);
  const auto list =
      Session(arguments, Coordinator::Role::kRead)
          .List(v1::ListJobsRequest(), limit, [](auto& all) { return all.jobs_size(); });
  std::vector<Row> rows{
      {"job", "state", "problem", "created", "variants", "gpu", "origin", "score", "winner"}};
  for (const v1::Job& job : list.jobs()) {
    const v1::Search search = Summary(job);
    std::string gpu = search.environment().gpu().model();
    if (const size_t models = ModelsOf(job).size(); models > 1)
      gpu += fmt::format(" and {} more", models - 1);
    rows.push_back({std::to_string(job.id()), Word(job.state()), ProblemName(job.spec().problem()),
                    TimeText(job.create_time()), FormatCount(search.evaluated()), gpu,
                    search.id() == 0 ? "" : Word(search.environment().origin()),
                    search.has_winner() ? fmt::format("{:.3f}", search.winner().score()) : "",
                    search.winner().variant(),
                    job.state() == v1::JOB_STATE_CANCELLED
                        ? ""
                        : Printable(Split(job.message(), '\n').front(), 120)});
  }
  const std::string text = list.jobs().empty() ? "There are no jobs.\n" : Table(rows);
  Print(arguments.json ? JsonText(list) : text);
  return kExitDone;
}

int Watch(const Arguments& arguments) {
  const uint64_t id = JobNumber(arguments);
  Session session(arguments, Coordinator::Role::kRead);
  const v1::Job job = Follow(session, id);
  if (job.id() != 0 && HasEnded(job.state())) return PrintEnded(arguments, job);
  Say(fmt::format("Job {0} goes on; `warpsweep cancel {0}` stops it.", id));
  return kExitInterrupted;
}

int Cancel(const Arguments& arguments) {
  v1::GetJobRequest lookup;
  lookup.set_job_id(JobNumber(arguments));
  Session(arguments, Coordinator::Role::kRead).Call(lookup);  // An unknown job creates no database.
  v1::CancelJobRequest request;
  request.set_job_id(lookup.job_id());
  const v1::Job job = Session(arguments, Coordinator::Role::kEdit).Call(request).job();
  const char* outcome =
      job.state() == v1::JOB_STATE_CANCELLED ? "is cancelled" : "had already ended";
  Print(arguments.json ? JsonText(job) : fmt::format("Job {} {}.\n", job.id(), outcome));
  return kExitDone;
}

int Report(const Arguments& arguments) {
  CheckOutput(arguments.output);
  v1::DescribeJobRequest request;
  request.set_job_id(JobNumber(arguments));
  request.set_gpu(Printable(Trim(arguments.gpu), 256));
  Session session(arguments, Coordinator::Role::kRead);
  const v1::DescribeJobResponse job = session.Call(request);
  SayWhichModel(session, arguments);
  const std::string text = arguments.json ? JsonText(job) : PageHtml(JobData(job), false);
  WriteOutput(arguments, text, "bytes", text.size());
  return kExitDone;
}

int Top(const Arguments& arguments) {
  v1::ListResultsRequest request;
  request.set_job_id(JobNumber(arguments));
  request.set_gpu(Printable(arguments.gpu, 256));
  request.set_failed(arguments.failed);
  const uint64_t limit = Limit(arguments, 20);
  Session session(arguments, Coordinator::Role::kRead);
  const auto list = session.List(
      request, limit, [](auto& all) { return all.results_size() + all.failures_size(); });
  const std::string text = arguments.failed ? FailuresText(list) : RankingText(list);
  Print(arguments.json ? JsonText(list) : text);
  for (const std::string& note : list.notes()) Say("Note: " + note);
  SayWhichModel(session, arguments);
  return kExitDone;
}

}  // namespace warpsweep

#include "cli/client/follow.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/print/output.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/program.h"
#include "web/page.h"

namespace warpsweep {
namespace {

struct JobsOptions : ClientFlags {
  std::string limit;
};

struct OneJobOptions : ClientFlags {
  std::string job;
};

struct ReportOptions : ClientFlags, JobChoiceFlags {
  std::string output;
};

struct TopOptions : ClientFlags, JobChoiceFlags {
  std::string limit;
  bool failed = false;
};

std::string FailuresText(const v1::ListResultsResponse& list) {
  std::string text;
  for (const v1::FailedVariant& failed : list.failures()) {
    text += fmt::format("{}  {}{}: {}\n", OneLine(failed.variant()), Word(failed.status()),
                        failed.draft() ? " as a draft" : "", Hanging(failed.reason()));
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
      row.push_back(WasTried(s) ? fmt::format("{:.3f}", s.speedup()) : "-");
    if (result.draft()) row.emplace_back("draft");
    if (!result.disturbance().empty()) row.push_back(result.disturbance());
  }
  return SourceText(list.environment()) + "\n" + Table(rows) +
         "These are screening figures, and the best of them are optimistic. `warpsweep best` gives "
         "confirmed ones.\n";
}

int Jobs(const JobsOptions& arguments) {
  const uint64_t limit = Limit(arguments.limit, 50);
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

int Watch(const OneJobOptions& arguments) {
  return WatchToEnd(arguments, JobNumber(arguments.job));
}

int Cancel(const OneJobOptions& arguments) {
  v1::GetJobRequest lookup;
  lookup.set_job_id(JobNumber(arguments.job));
  Session(arguments, Coordinator::Role::kRead).Call(lookup);  // An unknown job creates no database.
  v1::CancelJobRequest request;
  request.set_job_id(lookup.job_id());
  const v1::Job job = Session(arguments, Coordinator::Role::kEdit).Call(request).job();
  const char* outcome =
      job.state() == v1::JOB_STATE_CANCELLED ? "is cancelled" : "had already ended";
  Print(arguments.json ? JsonText(job) : fmt::format("Job {} {}.\n", job.id(), outcome));
  return kExitDone;
}

int Report(const ReportOptions& arguments) {
  CheckOutput(arguments.output);
  v1::DescribeJobRequest request;
  request.set_job_id(JobNumber(arguments.job));
  request.set_gpu(Printable(Trim(arguments.gpu), 256));
  Session session(arguments, Coordinator::Role::kRead);
  const v1::DescribeJobResponse job = session.Call(request);
  SayWhichModel(session, arguments);
  const std::string text = arguments.json ? JsonText(job) : PageHtml(JobData(job), false);
  WriteOutput(arguments.json, arguments.output, text, "bytes", text.size());
  return kExitDone;
}

int Top(const TopOptions& arguments) {
  v1::ListResultsRequest request;
  request.set_job_id(JobNumber(arguments.job));
  request.set_gpu(Printable(arguments.gpu, 256));
  request.set_failed(arguments.failed);
  const uint64_t limit = Limit(arguments.limit, 20);
  Session session(arguments, Coordinator::Role::kRead);
  const auto list = session.List(
      request, limit, [](auto& all) { return all.results_size() + all.failures_size(); });
  const std::string text = arguments.failed ? FailuresText(list) : RankingText(list);
  Print(arguments.json ? JsonText(list) : text);
  for (const std::string& note : list.notes()) Say("Note: " + note);
  SayWhichModel(session, arguments);
  return kExitDone;
}

}  // namespace

void DeclareJobs(Commands& commands) {
  commands.Add({kJobsGroup, "jobs", "List jobs, newest first", "warpsweep jobs --limit 5"}, Jobs,
               [](Command& command, JobsOptions& o) {
                 command.Option("--limit", "N", o.limit, "How many; default: 50");
               });
  commands.Add({kJobsGroup, "watch", "Follow a job, and print its result", "warpsweep watch 3"},
               Watch, [](Command& command, OneJobOptions& o) { command.Job(o.job); });
  commands.Add(
      {kJobsGroup, "cancel", "Stop a job; running it again resumes it", "warpsweep cancel 3"},
      Cancel, [](Command& command, OneJobOptions& o) { command.Job(o.job); });
  commands.Add({kResultsGroup, "top", "List a job's screened variants, best first",
                "warpsweep top 3 --failed"},
               Top, [](Command& command, TopOptions& o) {
                 command.Job(o.job)
                     .Option("--limit", "N", o.limit, "How many; default: 20")
                     .Option("--gpu", "MODEL", o.gpu, "Which of the job's GPU models")
                     .Flag("--failed", o.failed,
                           "List the failed variants, with their reasons and logs");
               });
  commands.Add({kResultsGroup, "report", "Write a job's page as one offline file",
                "warpsweep report 3 -o scan.html"},
               Report, [](Command& command, ReportOptions& o) {
                 command.Job(o.job)
                     .Option("--gpu", "MODEL", o.gpu, "Which of the job's GPU models")
                     .Option("-o,--output", "FILE", o.output, "Default: standard output");
               });
}

}  // namespace warpsweep

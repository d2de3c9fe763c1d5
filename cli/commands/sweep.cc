#include <fmt/format.h>

#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/flags/sweep_file.h"
#include "cli/print/render.h"
#include "cli/print/sweep_report.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/clock.h"
#include "os/program.h"
#include "os/signals.h"

namespace warpsweep {
namespace {

struct AddSweepOptions : ClientFlags {
  std::string file;
};

struct SweepOptions : ClientFlags {
  std::string name;
};

struct ListSweepsOptions : SweepOptions {
  std::string limit;
};

struct SweepRunOptions : SweepOptions {
  std::string run;
  std::string format;
  bool watch = false;
};

constexpr double kLookSeconds = 0.2;
constexpr double kReconnectSeconds = 60;

template <typename Request>
Request Named(const SweepOptions& arguments) {
  Request request;
  request.set_name(Printable(Trim(arguments.name), 256));
  return request;
}

std::string ReportFormat(const SweepRunOptions& arguments) {
  std::string format = arguments.json ? "json" : Lower(Trim(arguments.format));
  if (format == "md") return "markdown";
  if (format.empty() || format == "text" || format == "markdown" || format == "json") return format;
  throw BadInput("unknown format {}; {}", Quote(arguments.format),
                 Suggest(format, {"text", "markdown", "json"}));
}

// Waits for the end of a run, and rides out a restart of the coordinator.
void Await(Session& session, v1::SweepRun& run) {
  CatchStopSignals();
  v1::GetSweepRunRequest request;
  request.set_name(run.sweep());
  request.set_run_id(run.id());
  for (double heard = SteadySeconds(); !HasEnded(run.state()) && !WaitForStop(kLookSeconds);) {
    try {
      run = session.Call(request).run();
      heard = SteadySeconds();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kFailed || SteadySeconds() - heard > kReconnectSeconds)
        throw;
    }
  }
}

int PrintRun(Session& session, const SweepRunOptions& arguments, v1::SweepRun run) {
  const std::string format = ReportFormat(arguments);
  if (arguments.watch) Await(session, run);
  Print(format == "json" ? JsonText(run) : RunText(run, format == "markdown"));
  if (!run.regressions().empty() || !run.failures().empty() ||
      (arguments.watch && run.state() == v1::JOB_STATE_CANCELLED))
    return kExitFailed;
  return StopRequested() ? kExitInterrupted : kExitDone;
}

v1::ListSweepsResponse AllSweeps(Session& session) {
  return session.List(v1::ListSweepsRequest(), UINT32_MAX,
                      [](auto& all) { return all.sweeps_size(); });
}

int ListRuns(Session& session, const ListSweepsOptions& arguments) {
  const auto list =
      session.List(Named<v1::ListSweepRunsRequest>(arguments), Limit(arguments.limit, 50),
                   [](auto& all) { return all.runs_size(); });
  if (list.runs().empty() && std::ranges::count(AllSweeps(session).sweeps(),
                                                Lower(Trim(arguments.name)), &v1::Sweep::name) == 0)
    throw NotFound("there is no sweep {}; `warpsweep sweep list` lists them",
                   Quote(arguments.name));
  std::vector<Row> rows{
      {"run", "state", "started", "regressions", "withdrawn", "new winners", "failed jobs"}};
  for (const v1::SweepRun& run : list.runs()) {
    rows.push_back({std::to_string(run.id()), Word(run.state()), TimeText(run.start_time()),
                    std::to_string(run.regressions_size()), std::to_string(run.withdrawn_size()),
                    std::to_string(run.new_winners_size()), std::to_string(run.failures_size())});
  }
  const std::string text = list.runs().empty()
                               ? fmt::format("Sweep {} has not run yet.\n", Quote(arguments.name))
                               : Table(rows);
  Print(arguments.json ? JsonText(list) : text);
  return kExitDone;
}

int AddSweep(const AddSweepOptions& arguments) {
  const LoadedSweep loaded = ReadSweep(arguments.file);
  for (const std::string& note : loaded.notes) Say("Note: " + note);
  Session session(arguments, Coordinator::Role::kEdit);
  for (const LoadedSpec& own : loaded.specs) Upload(session, own);
  v1::AddSweepRequest request;
  *request.mutable_sweep() = loaded.sweep;
  const v1::AddSweepResponse added = session.Call(request);
  Print(arguments.json
            ? JsonText(added)
            : fmt::format("Sweep {} is {}, with {} problem{}. Its next run is at {}.\n",
                          added.sweep().name(), added.replaced() ? "replaced" : "added",
                          added.sweep().jobs_size(), added.sweep().jobs_size() == 1 ? "" : "s",
                          TimeText(added.sweep().next_run_time())));
  if (session.embedded()) Say("No coordinator is running; sweeps run under `warpsweep serve`.");
  return kExitDone;
}

int ListSweeps(const ListSweepsOptions& arguments) {
  Session session(arguments, Coordinator::Role::kRead);
  if (!arguments.name.empty()) return ListRuns(session, arguments);
  const auto list = AllSweeps(session);
  std::vector<Row> rows{
      {"sweep", "schedule", "time zone", "window", "problems", "gpus", "next run"}};
  for (const v1::Sweep& sweep : list.sweeps()) {
    rows.push_back({sweep.name(), sweep.schedule(), sweep.time_zone(),
                    FormatDuration(sweep.window_seconds()), std::to_string(sweep.jobs_size()),
                    sweep.gpus().empty() ? "all" : Join(ToVector(sweep.gpus())),
                    TimeText(sweep.next_run_time())});
  }
  const std::string text = list.sweeps().empty() ? "There are no sweeps.\n" : Table(rows);
  Print(arguments.json ? JsonText(list) : text);
  return kExitDone;
}

int RunSweep(const SweepRunOptions& arguments) {
  const bool json = ReportFormat(arguments) == "json";
  if (RunningCoordinator(arguments).empty()) {
    throw BadInput(
        "no coordinator is running on {}; start one with `warpsweep serve`, or give --server",
        arguments.database);
  }
  Session session(arguments, Coordinator::Role::kEdit);
  const v1::SweepRun run = session.Call(Named<v1::RunSweepRequest>(arguments)).run();
  if (arguments.watch) return PrintRun(session, arguments, run);
  Print(json ? JsonText(run) : fmt::format("{}\n", run.id()));
  return kExitDone;
}

int ReportSweep(const SweepRunOptions& arguments) {
  auto request = Named<v1::GetSweepRunRequest>(arguments);
  if (!arguments.run.empty()) request.set_run_id(ParseWhole("a run", arguments.run, 1));
  Session session(arguments, Coordinator::Role::kRead);
  return PrintRun(session, arguments, session.Call(request).run());
}

int RemoveSweep(const SweepOptions& arguments) {
  RequireDatabase(arguments, "sweep");
  const v1::Sweep sweep = Session(arguments, Coordinator::Role::kEdit)
                              .Call(Named<v1::RemoveSweepRequest>(arguments))
                              .sweep();
  Print(arguments.json ? JsonText(sweep) : fmt::format("Sweep {} is removed.\n", sweep.name()));
  return kExitDone;
}

}  // namespace

void DeclareSweep(Commands& commands) {
  static constexpr const char* kSweepHelp = "As `sweep list` shows it";
  static constexpr const char* kFormats = "Of the report: text (default), markdown or json";
  Commands sweep = commands.AddParent(
      {kServiceGroup, "sweep", "Add, list, run, report on or remove scheduled sweeps"});
  sweep.Add({kSubcommands, "add", "Schedule a sweep, or replace the one of its name",
             "warpsweep sweep add nightly.toml"},
            AddSweep, [](Command& command, AddSweepOptions& o) {
              command.Option("file", "FILE", o.file, "A sweep file", true);
            });
  sweep.Add({kSubcommands, "list", "List the sweeps, or one sweep's runs",
             "warpsweep sweep list nightly"},
            ListSweeps, [](Command& command, ListSweepsOptions& o) {
              command.Option("name", "NAME", o.name, "List this one's runs, newest first")
                  .Option("--limit", "N", o.limit, "How many runs; default: 50");
            });
  sweep.Add({kSubcommands, "run", "Start a run now", "warpsweep sweep run nightly --watch"},
            RunSweep, [](Command& command, SweepRunOptions& o) {
              command.Option("name", "NAME", o.name, kSweepHelp, true)
                  .Flag("--watch", o.watch, "Wait for its end, and report as `sweep report` does")
                  .Option("--format", "FORMAT", o.format, kFormats);
            });
  sweep.Add({kSubcommands, "report",
             "Print a run's findings; exit with 1 on a regression or a failed job",
             "warpsweep sweep report nightly --format markdown"},
            ReportSweep, [](Command& command, SweepRunOptions& o) {
              command.Option("name", "NAME", o.name, kSweepHelp, true)
                  .Option("run", "RUN", o.run, "The run's number; default: the latest")
                  .Flag("--watch", o.watch, "Wait for its end")
                  .Option("--format", "FORMAT", o.format, kFormats);
            });
  sweep.Add(
      {kSubcommands, "remove", "End a sweep; its runs stay", "warpsweep sweep remove nightly"},
      RemoveSweep, [](Command& command, SweepOptions& o) {
        command.Option("name", "NAME", o.name, kSweepHelp, true);
      });
}

}  // namespace warpsweep

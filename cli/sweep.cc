#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/own_kernel.h"
#include "cli/render.h"
#include "cli/session.h"
#include "cli/spec.h"
#include "cli/sweep_file.h"
#include "cli/sweep_report.h"
#include "cli/table.h"
#include "core/error.h"
#include "core/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/clock.h"
#include "os/program.h"
#include "os/signals.h"

namespace warpsweep {
namespace {

constexpr double kLookSeconds = 0.2;
constexpr double kReconnectSeconds = 60;

template <typename Request>
Request Named(const Arguments& arguments) {
  Request request;
  request.set_name(Printable(Trim(arguments.name), 256));
  return request;
}

std::string ReportFormat(const Arguments& arguments) {
  std::string format = arguments.json ? "json" : Lower(Trim(arguments.format));
  if (format == "md") return "markdown";
  if (format.empty() || format == "text" || format == "markdown" || format == "json") return format;
  throw BadInput("unknown format {}; {}", Quote(arguments.format),
                 Suggest(format, {"text", "markdown", "json"}));
}

// It rides out a restart of the coordinator.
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

int PrintRun(Session& session, const Arguments& arguments, v1::SweepRun run) {
  const std::string format = ReportFormat(arguments);
  if (arguments.watch) Await(session, run);
  Print(format == "json" ? JsonText(run) : RunText(run, format == "markdown"));
  if (!run.regressions().empty() || (arguments.watch && run.state() == v1::JOB_STATE_CANCELLED))
    return kExitFailed;
  return StopRequested() ? kExitInterrupted : kExitDone;
}

v1::ListSweepsResponse AllSweeps(Session& session) {
  return session.List(v1::ListSweepsRequest(), UINT32_MAX,
                      [](auto& all) { return all.sweeps_size(); });
}

int ListRuns(Session& session, const Arguments& arguments) {
  const auto list = session.List(Named<v1::ListSweepRunsRequest>(arguments), Limit(arguments, 50),
                                 [](auto& all) { return all.runs_size(); });
  if (list.runs().empty() && std::ranges::count(AllSweeps(session).sweeps(),
                                                Lower(Trim(arguments.name)), &v1::Sweep::name) == 0)
    throw NotFound("there is no sweep {}; `warpsweep sweep list` lists them",
                   Quote(arguments.name));
  std::vector<Row> rows{{"run", "state", "started", "regressions", "withdrawn", "new winners"}};
  for (const v1::SweepRun& run : list.runs()) {
    rows.push_back({std::to_string(run.id()), Word(run.state()), TimeText(run.start_time()),
                    std::to_string(run.regressions_size()), std::to_string(run.withdrawn_size()),
                    std::to_string(run.new_winners_size())});
  }
  const std::string text = list.runs().empty()
                               ? fmt::format("Sweep {} has not run yet.\n", Quote(arguments.name))
                               : Table(rows);
  Print(arguments.json ? JsonText(list) : text);
  return kExitDone;
}

}  // namespace

int AddSweep(const Arguments& arguments) {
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

int ListSweeps(const Arguments& arguments) {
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

int RunSweep(const Arguments& arguments) {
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

int ReportSweep(const Arguments& arguments) {
  auto request = Named<v1::GetSweepRunRequest>(arguments);
  if (!arguments.run.empty()) request.set_run_id(ParseWhole("a run", arguments.run, 1));
  Session session(arguments, Coordinator::Role::kRead);
  return PrintRun(session, arguments, session.Call(request).run());
}

int RemoveSweep(const Arguments& arguments) {
  RequireDatabase(arguments, "sweep");
  const v1::Sweep sweep = Session(arguments, Coordinator::Role::kEdit)
                              .Call(Named<v1::RemoveSweepRequest>(arguments))
                              .sweep();
  Print(arguments.json ? JsonText(sweep) : fmt::format("Sweep {} is removed.\n", sweep.name()));
  return kExitDone;
}

}  // namespace warpsweep

#include <sys/wait.h>

#include <cmath>
#include <cstring>

#include "capture/folder.h"
#include "capture/record/program.h"
#include "capture/write_specs.h"
#include "cli/client/local_bench.h"
#include "cli/client/local_worker.h"
#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/capture_report.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/interrupt.h"
#include "core/text.h"
#include "core/units.h"
#include "os/program.h"
#include "os/signals.h"

namespace warpsweep {
namespace {

struct CaptureOptions : WorkerFlags {
  bool json = false;
  bool rank_only = false;
  std::vector<std::string> command;
  std::vector<std::string> kernels;
  std::vector<std::string> sources;
  std::vector<std::string> options;
  std::string compile_commands;
  std::string folder;
  std::string top;
  std::string launches;
  std::string skip;
};

struct ForgetOptions : ClientFlags {
  std::vector<std::string> specs;
  std::string job;
};

capture::Wishes WishesOf(const CaptureOptions& arguments) {
  capture::Wishes wishes{.capturing = !arguments.rank_only, .patterns = arguments.kernels};
  if (!arguments.top.empty()) wishes.top = ParseWhole("--top", arguments.top, 1, 100);
  if (!arguments.launches.empty())
    wishes.launches = ParseWhole("--launches", arguments.launches, 1, 16);
  if (!arguments.skip.empty()) wishes.skip = ParseWhole("--skip", arguments.skip, 0);
  return wishes;
}

// An earlier capture may hold specs that the user has edited, so it is never replaced.
std::filesystem::path ChooseFolder(const std::string& given) {
  std::filesystem::path folder =
      given.empty() ? "captured" : std::filesystem::path(given).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  for (int number = 2; given.empty() && std::filesystem::exists(folder); ++number)
    folder = fmt::format("captured-{}", number);
  if (std::filesystem::exists(folder) &&
      !(std::filesystem::is_directory(folder) && std::filesystem::is_empty(folder)))
    throw BadInput("{} exists already; remove it, or name another folder with -o",
                   Quote(folder.string()));
  return folder;
}

// Says what is missing, and how the program has ended.
void AddOutcome(const capture::Observations& seen, const capture::Wishes& wishes, int status,
                v1::Capture& captured) {
  captured.set_exit_code(capture::ExitCodeOf(status));
  if (WIFSIGNALED(status)) {
    captured.add_notes(
        fmt::format("the program was ended by signal {} ({}); this covers what it did before",
                    WTERMSIG(status), strsignal(WTERMSIG(status))));
  }
  const auto ranked = seen.tally.Ranked();
  if (ranked.empty()) {
    captured.add_notes(seen.processes == 0
                           ? "the program did not use CUDA, or cleared its environment first"
                           : "the program ran no kernel");
  } else if (std::ranges::none_of(ranked, &capture::Tally::Kernel::matches)) {
    captured.add_notes("no kernel's name has " + OneLine(Join(wishes.patterns, " or "), 400));
  }
  if (!seen.disk_error.empty())
    captured.add_notes("nothing is captured, since its data could not be written: " +
                       seen.disk_error);
}

// Returns whether the folder has been written.
bool Publish(const capture::Observations& seen, const capture::Wishes& wishes,
             capture::DataStore& store, capture::SourceFinder& finder, capture::Bench& bench,
             const std::filesystem::path& draft, const std::filesystem::path& folder,
             v1::Capture& captured) {
  const auto announce = [](const std::string& kernel) { Say("Replaying " + kernel); };
  const auto has_spec = [](const v1::CapturedKernel& kernel) { return !kernel.spec().empty(); };
  v1::Capture written = captured;
  try {
    store.KeepOnly(
        capture::WriteSpecs(seen, wishes.launches, finder, bench, draft, announce, written));
    if (std::ranges::any_of(written.kernels(), has_spec)) {
      capture::WriteManifest(written, draft);
      std::filesystem::rename(draft, folder);
    }
  } catch (const std::runtime_error& error) {
    captured.add_notes("nothing is captured: " + OneLine(error.what(), 800));
    return false;
  }
  captured = std::move(written);
  for (v1::CapturedKernel& kernel : *captured.mutable_kernels()) {
    if (has_spec(kernel)) kernel.set_spec(folder / kernel.spec());
  }
  return std::ranges::any_of(captured.kernels(), has_spec);
}

// Returns the program's wait status.
int RunAndCapture(const CaptureOptions& arguments) {
  const capture::Wishes wishes = WishesOf(arguments);
  const std::filesystem::path folder = wishes.capturing ? ChooseFolder(arguments.folder) : "";
  // The capture is made beside its place, and renamed once it is whole.
  const TempFolder draft(wishes.capturing ? std::filesystem::absolute(folder).parent_path()
                                          : std::filesystem::temp_directory_path());
  capture::DataStore store(draft.path());
  LocalBench bench(arguments);
  capture::SourceFinder finder({{arguments.sources.begin(), arguments.sources.end()},
                                arguments.compile_commands,
                                arguments.options,
                                arguments.command.front()},
                               draft.path(), bench);
  std::optional<capture::UserProgram> program(std::in_place);
  capture::Recorder recorder(wishes, store);
  const int status = program->Run(arguments.command, recorder.Variables(), arguments.json);
  const auto idle = [&] { return recorder.idle(); };
  if (!program->Await(idle, 2)) {
    Say("The program has left processes that use CUDA. Waiting for them; Ctrl-C goes on without.");
    program->Await(idle, HUGE_VAL);
  }
  const capture::Observations seen = recorder.Finish();
  CatchStopSignals();
  program.reset();

  v1::Capture captured = capture::Rank(seen);
  AddOutcome(seen, wishes, status, captured);
  const bool written = wishes.capturing && seen.disk_error.empty() &&
                       Publish(seen, wishes, store, finder, bench, draft.path(), folder, captured);
  if (arguments.json) Print(JsonText(captured));
  // Standard output is the program's, and so the report goes beside it.
  for (const std::string& line : Split(CaptureText(captured), '\n')) {
    if (!line.empty() && !arguments.json) Say(line);
  }
  if (written) Say(fmt::format("`warpsweep tune {}` tunes the captured kernels.", folder.string()));
  return status;
}

int CaptureProgram(const CaptureOptions& arguments) {
  if (arguments.command.empty())
    throw BadInput("capture needs a program, as in `warpsweep capture -- ./app`");
  CheckWorkerOptions(arguments, {});
  try {
    const int status = RunAndCapture(arguments);
    capture::PassOnSignal(status);
    return capture::ExitCodeOf(status);
  } catch (const Interrupted&) {
    Say("warpsweep: it was stopped, and nothing is captured");
    return kExitInterrupted;
  }
}

int Forget(const ForgetOptions& arguments) {
  if (arguments.specs.empty() && arguments.job.empty())
    throw BadInput("forget needs a capture, a spec or --job, as in `warpsweep forget captured`");
  v1::RemoveDataRequest request;
  if (!arguments.job.empty()) request.set_job_id(JobNumber(arguments.job));
  const auto add = [&](const std::string& path) {
    const Spec spec = ReadSpec(path).spec;
    for (const v1::SpecBlob& blob : spec.data_blobs()) request.add_blobs(blob.sha256());
    if (spec.message().has_cubin()) request.add_blobs(spec.message().cubin().sha256());
  };
  for (const std::string& path : arguments.specs) {
    const std::optional<v1::Capture> captured = capture::ReadManifest(path);
    if (!captured) add(path);
    for (int k = 0; captured && k < captured->kernels_size(); ++k) {
      if (!captured->kernels(k).spec().empty()) add(captured->kernels(k).spec());
    }
  }
  RequireDatabase(arguments, "data to remove");
  const v1::RemoveDataResponse removed = Session(arguments, Coordinator::Role::kEdit).Call(request);
  Print(arguments.json ? JsonText(removed)
                       : fmt::format("Removed {} data files of {} bytes. Workers delete their "
                                     "copies when they next call.\n",
                                     removed.files(), FormatCount(removed.bytes())));
  return kExitDone;
}

}  // namespace

void DeclareCapture(Commands& commands) {
  commands.Add(
      {kJobsGroup, "capture", "Run a program, and write specs for its busiest kernels",
       "warpsweep capture -o captured -- ./app input.bin"},
      CaptureProgram, [](Command& command, CaptureOptions& o) {
        command.Positionals("program", o.command, "The program and its arguments, after --")
            .Option("-o,--output", "FOLDER", o.folder,
                    "A new folder for the specs and their data; default: captured")
            .Repeated("--kernel", "PATTERN", o.kernels,
                      "Capture kernels whose names have this; * is any text")
            .Option("--top", "N", o.top, "Capture at most so many kernels; default: 5")
            .Option("--launches", "N", o.launches,
                    "Keep at most so many shapes of each; default: 3")
            .Option("--skip", "N", o.skip, "Let at least so many launches of each shape pass first")
            .Flag("--rank-only", o.rank_only, "Only show where the GPU time goes")
            .Repeated("--source", "PATH", o.sources, "A kernel's file, or a folder to search")
            .Option("--compile-commands", "PATH", o.compile_commands,
                    "The build's compile_commands.json; default: one near the program")
            .Repeated("--options", "TEXT", o.options,
                      "nvcc's options for the sources, as in --options='-O3 -DN=4'")
            .Flag("--json", o.json, "Print JSON, and send the program's output to standard error")
            .Compilers(o);
      });
  commands.Add({kServiceGroup, "forget",
                "Delete a capture's or a spec's data from a coordinator and its workers",
                "warpsweep forget captured --server localhost:7421"},
               Forget, [](Command& command, ForgetOptions& o) {
                 command.Positionals("spec", o.specs, "Captures' folders, or specs")
                     .Option("--job", "JOB", o.job, "The data of this job's spec");
               });
}

}  // namespace warpsweep

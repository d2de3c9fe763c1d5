#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "formats/file.h"
#include "formats/tuners/ktt_reader.h"
#include "formats/winners/winners_file.h"
#include "kernels/registry.h"
#include "os/program.h"

namespace warpsweep {
namespace {

struct ImportOptions : ClientFlags, RecordingFlags {};

int ImportWinners(const ImportOptions& arguments, const std::vector<v1::Answer>& answers) {
  if (!(arguments.kernel + arguments.base + arguments.gpu + arguments.arch).empty()) {
    throw BadInput("{} holds winners, so --kernel, --base, --gpu and --arch do not apply",
                   arguments.recording);
  }
  v1::ImportWinnersRequest request;
  request.mutable_answers()->Assign(answers.begin(), answers.end());
  const auto response = Session(arguments, Coordinator::Role::kEdit).Call(request);
  Print(arguments.json
            ? JsonText(response)
            : fmt::format(
                  "Imported {} winners; {} were there already, or lose to another of the file.\n",
                  response.added(), answers.size() - response.added()));
  return kExitDone;
}

int Import(const ImportOptions& arguments) {
  if (NamesFile(arguments.kernel))
    throw BadInput("--kernel {} would be taken for a file; give a plain name",
                   Quote(arguments.kernel));
  std::string text = ReadTextFile(arguments.recording);  // Once, since it may be a pipe.
  // LoadRecording has better advice for KTT's XML than that it is not JSON.
  if (const auto answers = IsKttXml(text) ? std::nullopt : ParseWinners(text, arguments.recording))
    return ImportWinners(arguments, *answers);
  v1::Recording recording = LoadRecording(arguments, std::exchange(text, {}));
  if (!arguments.kernel.empty() && KindOf(recording.problem()) != KernelKind::kRecorded) {
    throw BadInput("{} is a recording of {}, and --kernel names only another tool's kernel",
                   arguments.recording, ProblemName(recording.problem()));
  }
  const auto imported = Session(arguments, Coordinator::Role::kEdit).Import(std::move(recording));
  if (!imported.added())
    Say(fmt::format("Job {} already holds this recording.", imported.job().id()));
  Print(arguments.json ? JsonText(imported.job()) : JobText(imported.job()));
  return kExitDone;
}

}  // namespace

void DeclareImport(Commands& commands) {
  commands.Add(
      {kResultsGroup, "import", "Store winners, or a recording, Kernel Tuner cache, T4 or KTT file",
       "warpsweep import convolution-A100.json.gz"},
      Import, [](Command& command, ImportOptions& o) {
        command.Option("file", "FILE", o.recording, "Plain or gzip", true)
            .Option("--kernel", "NAME", o.kernel, "The name to store another tool's kernel under")
            .RecordingNames(o);
      });
}

}  // namespace warpsweep

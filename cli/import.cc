#include "cli/commands.h"
#include "cli/render.h"
#include "cli/session.h"
#include "cli/spec.h"
#include "cli/table.h"
#include "core/error.h"
#include "formats/winners/winners_file.h"
#include "os/program.h"

namespace warpsweep {
namespace {

int ImportWinners(const Arguments& arguments, const std::vector<v1::Answer>& answers) {
  if (!(arguments.kernel + arguments.base + arguments.gpu + arguments.arch).empty()) {
    throw BadInput("{} holds winners, so --kernel, --base, --gpu and --arch do not apply",
                   arguments.recording);
  }
  v1::ImportWinnersRequest request;
  request.mutable_answers()->Assign(answers.begin(), answers.end());
  const auto response = Session(arguments, Coordinator::Role::kEdit).Call(request);
  Print(arguments.json ? JsonText(response)
                       : fmt::format("Imported {} winners; {} were there already.\n",
                                     response.added(), answers.size() - response.added()));
  return kExitDone;
}

}  // namespace

int Import(const Arguments& arguments) {
  if (const auto answers = ReadWinners(arguments.recording))
    return ImportWinners(arguments, *answers);
  v1::Recording recording = LoadRecording(arguments);
  const auto imported = Session(arguments, Coordinator::Role::kEdit).Import(std::move(recording));
  if (!imported.added())
    Say(fmt::format("Job {} already holds this recording.", imported.job().id()));
  Print(arguments.json ? JsonText(imported.job()) : JobText(imported.job()));
  return kExitDone;
}

}  // namespace warpsweep

#include <filesystem>

#include "cli/commands.h"
#include "cli/render.h"
#include "cli/session.h"
#include "cli/spec.h"
#include "cli/table.h"
#include "core/text.h"
#include "formats/file.h"
#include "formats/recording_file.h"
#include "os/program.h"

namespace warpsweep {

int Export(const Arguments& arguments) {
  if (Lower(Trim(arguments.format)) != "recording") {
    throw BadInput("unknown format {}; {}", Quote(arguments.format),
                   Suggest(arguments.format, {"recording"}));
  }
  if (std::error_code no; std::filesystem::equivalent(arguments.output, arguments.database, no)) {
    throw BadInput("{} is the database; name another file with -o", arguments.output);
  }
  v1::ExportRecordingRequest request;
  request.set_job_id(JobNumber(arguments));
  request.set_gpu(Printable(arguments.gpu, 256));
  const v1::Recording recording = Session(arguments, Coordinator::Role::kRead).Call(request);
  if (arguments.output.empty() || arguments.output == "-") {
    Print(FormatRecording(recording));
    return kExitDone;
  }
  WriteTextFile(arguments.output, FormatRecording(recording));
  google::protobuf::Struct summary;
  (*summary.mutable_fields())["file"].set_string_value(Printable(arguments.output, SIZE_MAX));
  (*summary.mutable_fields())["variants"].set_number_value(recording.rows_size());
  if (arguments.json) Print(JsonText(summary));
  Say(fmt::format("Wrote {} variants to {}", recording.rows_size(), arguments.output));
  return kExitDone;
}

int Import(const Arguments& arguments) {
  v1::Recording recording = LoadRecording(arguments);
  const auto imported = Session(arguments, Coordinator::Role::kEdit).Import(std::move(recording));
  if (!imported.added())
    Say(fmt::format("Job {} already holds this recording.", imported.job().id()));
  Print(arguments.json ? JsonText(imported.job()) : JobText(imported.job()));
  return kExitDone;
}

}  // namespace warpsweep

#include <algorithm>
#include <map>

#include "cli/client/follow.h"
#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/commands/winner_choice.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/output.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/results/result.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/file.h"
#include "formats/record.h"
#include "formats/recording_file.h"
#include "formats/spec/writers/header_writer.h"
#include "formats/spec/writers/patch_writer.h"
#include "formats/spec/writers/result_writers.h"
#include "formats/winners/cccl_json.h"
#include "formats/winners/csv.h"
#include "formats/winners/cub_header.h"
#include "formats/winners/winners_file.h"
#include "os/paths.h"
#include "os/program.h"

namespace warpsweep {
namespace {

struct ExportOptions : WinnerChoiceFlags {
  std::string name_space;
  std::string job;
  std::string size;
  std::string output;
  std::string winners;
  bool launch = false;
  bool nearest = false;
};

struct Exported {
  std::string text;
  const char* what;
  size_t count;
};

using Writer = Exported (*)(const ExportOptions&);

Exported CubHeader(const ExportOptions& arguments) {
  const std::string name = arguments.name_space.empty() ? "warpsweep_tuned" : arguments.name_space;
  const std::vector<v1::Answer> chosen = CubHeaderWinners(arguments);
  return {FormatCubHeader(chosen, name), "winners", chosen.size()};
}

Exported OwnHeader(const ExportOptions& arguments) {
  std::optional<LoadedSpec> own;
  if (arguments.launch) {
    if (arguments.kernels.size() != 1 || !NamesFile(arguments.kernels[0]))
      throw BadInput("--launch copies a spec's source into the header; name that one spec's file");
    own = ReadSpec(arguments.kernels[0]);
  }
  const std::vector<v1::Answer> chosen = OwnHeaderWinners(arguments);
  const HeaderOptions options{arguments.name_space, arguments.nearest, own ? &own->spec : nullptr};
  return {chosen.empty() ? "" : FormatHeader(chosen, options), "winners", chosen.size()};
}

Exported CapturePatch(ExportOptions arguments, const v1::Capture& captured) {
  std::vector<PatchOrder> orders;
  size_t winners = 0;
  for (const v1::CapturedKernel& kernel : captured.kernels()) {
    if (kernel.spec().empty()) continue;
    arguments.kernels = {kernel.spec()};
    orders.push_back(
        {ReadSpec(kernel.spec()), OwnWinners(arguments), ToVector(kernel.launch_sites())});
    winners += orders.back().answers.size();
    if (orders.back().answers.empty())
      Say(fmt::format("Note: {} has not been tuned since it or its source last changed",
                      kernel.spec()));
  }
  const SourcePatch patch = MakePatch(orders, std::filesystem::current_path());
  for (const std::string& note : patch.notes) Say("Note: " + note);
  return {patch.text, "winners", winners};
}

Exported OwnPatch(const ExportOptions& arguments) {
  const std::string named = arguments.kernels.size() == 1 ? arguments.kernels[0] : "";
  if (const auto captured = ReadCapture(named)) return CapturePatch(arguments, *captured);
  if (!NamesFile(named))
    throw BadInput(
        "format patch changes a spec's sources; name that one spec's file, or a capture");
  const LoadedSpec own = ReadSpec(arguments.kernels[0]);
  const std::vector<v1::Answer> chosen = OwnWinners(arguments);
  if (chosen.empty()) return {"", "winners", 0};
  const SourcePatch patch = MakePatch(own, chosen, std::filesystem::current_path());
  for (const std::string& note : patch.notes) Say("Note: " + note);
  return {patch.text, "winners", chosen.size()};
}

template <auto Load, auto Format>
Exported AllWinners(const ExportOptions& arguments) {
  const std::vector<v1::Answer> answers = Load(arguments);
  return {answers.empty() ? "" : Format(answers), "winners", answers.size()};
}

v1::Recording FetchRecording(const ExportOptions& arguments) {
  v1::ExportRecordingRequest request;
  request.set_job_id(JobNumber(arguments.job));
  request.set_gpu(Printable(arguments.gpu, 256));
  Session session(arguments, Coordinator::Role::kRead);
  v1::Recording recording = session.Call(request);
  const v1::Job job = SayWhichModel(session, {arguments.job, arguments.gpu});
  if (const v1::Search* search = LeadSearch(job, arguments.gpu);
      search != nullptr && search->drafts() > 0) {
    Say(
        fmt::format("Note: {} drafts are left out, since this format cannot mark them; --format "
                    "record has them",
                    search->drafts()));
  }
  return recording;
}

Exported Recording(const ExportOptions& arguments) {
  const v1::Recording recording = FetchRecording(arguments);
  return {FormatRecording(recording), "variants", static_cast<size_t>(recording.rows_size())};
}

template <auto Format>
Exported OneWorkload(const ExportOptions& arguments) {
  const v1::Recording recording = FetchRecording(arguments);
  std::optional<size_t> workload;
  if (!arguments.size.empty()) {
    const auto found =
        std::ranges::find(recording.workloads(), ParseSize(arguments.size), Elements);
    if (found == recording.workloads().end())
      throw BadInput("job {} has no size {}", arguments.job, Quote(arguments.size));
    workload = found - recording.workloads().begin();
  }
  return {Format(recording, workload), "variants", static_cast<size_t>(recording.rows_size())};
}

Exported Record(const ExportOptions& arguments) {
  Session session(arguments, Coordinator::Role::kRead);
  v1::GetJobRequest lookup;
  lookup.set_job_id(JobNumber(arguments.job));
  v1::Job job = session.Call(lookup).job();
  const ModelNames named = ModelsNamed(arguments.gpu, ModelsOf(job));
  for (v1::Search& search : std::exchange(*job.mutable_searches(), {})) {
    if (named.contains(search.environment().gpu().model())) *job.add_searches() = std::move(search);
  }
  if (job.searches().empty() && !arguments.gpu.empty())
    throw BadInput("job {} did not run on {}", job.id(), Quote(arguments.gpu));
  RecordWriter writer(job);
  for (int s = 0; s < job.searches_size(); ++s) {
    v1::ExportRecordRequest request;
    request.set_job_id(job.id());
    request.set_search_id(job.searches(s).id());
    session.Export(request, [&](v1::SearchRecord part) { writer.Add(s, std::move(part)); });
  }
  return {writer.Finish(), "searches", static_cast<size_t>(job.searches_size())};
}

Exported ResultsCsv(const ExportOptions& arguments) {
  v1::ListResultsRequest request;
  request.set_job_id(JobNumber(arguments.job));
  request.set_gpu(Printable(arguments.gpu, 256));
  Session session(arguments, Coordinator::Role::kRead);
  const auto count = [](const auto& all) { return all.results_size() + all.failures_size(); };
  v1::ListResultsResponse list = session.List(request, UINT32_MAX, count);
  for (const std::string& note : list.notes()) Say("Note: " + note);
  SayWhichModel(session, {arguments.job, arguments.gpu});
  request.set_failed(true);
  *list.mutable_failures() = session.List(request, UINT32_MAX, count).failures();
  return {FormatResultsCsv(list), "variants", static_cast<size_t>(count(list))};
}

Writer FindWriter(const ExportOptions& a) {
  const std::map<std::string, Writer> of_winners{
      {"cub", CubHeader},
      {"header", OwnHeader},
      {"patch", OwnPatch},
      {"wisdom", AllWinners<OwnWinners, FormatWisdom>},
      {"cccl-json", AllWinners<CcclWinners, FormatCcclJson>},
      {"csv", AllWinners<Winners, FormatWinnersCsv>},
      {"winners", AllWinners<FileWinners, FormatWinners>}};
  const std::map<std::string, Writer> of_job{{"record", Record},
                                             {"recording", Recording},
                                             {"csv", ResultsCsv},
                                             {"t4", OneWorkload<FormatT4>},
                                             {"kernel-tuner", OneWorkload<FormatKernelTunerCache>}};
  const auto& [usable, other] =
      a.job.empty() ? std::tie(of_winners, of_job) : std::tie(of_job, of_winners);
  const std::string format = Lower(Trim(a.format));
  if (!a.job.empty() &&
      !(a.kernels.empty() && a.types.empty() && a.archs.empty() && a.options.empty() &&
        (a.offset + a.source + a.origin + a.winners).empty() && !a.include_imported)) {
    throw BadInput("--job says what to export, so leave out the kernel and what chooses winners");
  }
  if (!a.size.empty() && format != "t4" && format != "kernel-tuner")
    throw BadInput("only the formats t4 and kernel-tuner take --size");
  if ((a.launch || a.nearest) && format != "header")
    throw BadInput("only the format header takes --launch and --nearest");
  if (!a.name_space.empty()) {
    if (format != "cub" && format != "header")
      throw BadInput("only the formats cub and header take --namespace");
    CheckNamespace(a.name_space);
  }
  if (usable.contains(format)) return usable.at(format);
  if (other.contains(format)) {
    throw BadInput("format {} is of {}", format,
                   a.job.empty() ? "a job; add --job" : "winners; name a kernel in place of --job");
  }
  std::vector<std::string> names;
  for (const auto& [name, writer] : usable) names.push_back(name);
  throw BadInput("unknown format {}; {}", Quote(a.format), Suggest(format, names));
}

// The winners go through a database that lasts for this command, so they are checked as any import
// is.
Exported FromWinnersFile(Writer writer, ExportOptions arguments) {
  const auto answers = ParseWinners(ReadTextFile(arguments.winners), arguments.winners);
  if (!answers)
    throw BadInput("{} holds no winners; `warpsweep export --format winners` writes such a file",
                   arguments.winners);
  const TempFolder folder;
  arguments.server.clear();
  arguments.database = folder.path() / "winners.db";
  arguments.origin = Word(v1::ORIGIN_IMPORTED);
  v1::ImportWinnersRequest request;
  request.mutable_answers()->Assign(answers->begin(), answers->end());
  Session(arguments, Coordinator::Role::kEdit).Call(request);
  return writer(arguments);
}

int Export(const ExportOptions& arguments) {
  CheckOutput(arguments.output);
  const Writer writer = FindWriter(arguments);
  const Exported exported =
      arguments.winners.empty() ? writer(arguments) : FromWinnersFile(writer, arguments);
  if (exported.count == 0) {
    Say(fmt::format("warpsweep: there are no such {} to export", exported.what));
    return kExitNoAnswer;
  }
  WriteOutput(arguments.json, arguments.output, exported.text, exported.what, exported.count);
  return kExitDone;
}

}  // namespace

void DeclareExport(Commands& commands) {
  commands.Add(
      {kResultsGroup, "export", "Write winners as code or data, or a job's measurements",
       "warpsweep export scan reduce --type i32,f32 --format cub -o tuned.cuh"},
      Export, [](Command& command, ExportOptions& o) {
        command
            .Positionals("kernel", o.kernels,
                         "Names, specs or a capture's folder; default: all that have winners")
            .Option("--format", "FORMAT", o.format,
                    "Of winners: cub, header, patch, wisdom, cccl-json, csv or winners. Of a job: "
                    "record, recording, csv, t4 or kernel-tuner",
                    true)
            .Repeated("--type", "LIST", o.types, "Item types; default: all")
            .Option("--offset", "BYTES", o.offset, "The size of offsets; default: both")
            .Option("--source", "FILE", o.source, "Your own Item and Op, as it was tuned")
            .Repeated("--set", "NAME=LIST", o.options, "Values of another option; default: all")
            .Repeated("--arch", "LIST", o.archs, "Architectures, such as sm_90; default: all")
            .Option("--gpu", "MODEL", o.gpu, "A GPU model; default: each architecture's reference")
            .Origin(o.origin)
            .Flag("--include-imported", o.include_imported,
                  "Let imported winners into a cub header")
            .Option("--namespace", "NAME", o.name_space,
                    "Of a header; default: warpsweep_tuned for cub, else KERNEL_tuning")
            .Flag("--launch", o.launch,
                  "Put the variants' code and a Launch function into a header")
            .Flag("--nearest", o.nearest, "Let a header give other shapes the nearest one's winner")
            .Option("--winners", "FILE", o.winners,
                    "Read a winners file, and no database or server")
            .Option("--job", "JOB", o.job, "Write this job's measurements in place of winners")
            .Option("--size", "N", o.size,
                    "The workload of t4 and kernel-tuner; default: the largest")
            .Option("-o,--output", "FILE", o.output,
                    "Gzip if it ends in .gz; default: standard output");
      });
}

}  // namespace warpsweep

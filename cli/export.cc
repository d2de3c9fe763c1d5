#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "cli/commands.h"
#include "cli/own_kernel.h"
#include "cli/render.h"
#include "cli/session.h"
#include "cli/spec.h"
#include "cli/table.h"
#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "core/workload.h"
#include "formats/file.h"
#include "formats/record.h"
#include "formats/recording_file.h"
#include "formats/spec/header_writer.h"
#include "formats/spec/result_writers.h"
#include "formats/winners/cccl_json.h"
#include "formats/winners/csv.h"
#include "formats/winners/cub_header.h"
#include "formats/winners/winners_file.h"
#include "os/program.h"

namespace warpsweep {
namespace {

struct Exported {
  std::string text;
  const char* what;
  size_t count;
};

using Writer = Exported (*)(const Arguments&);

std::vector<v1::Answer> Winners(const Arguments& arguments) {
  v1::ListWinnersRequest request;
  std::set<std::string> specs;  // A file means that very version of its kernel, and no family.
  for (const std::string& list : arguments.kernels) {
    if (const auto own = ReadOwnKernel(list)) {
      specs.insert(ProblemName(own->spec.problem()));
      continue;
    }
    for (const std::string& kernel : Split(list, ',')) request.add_kernels(Printable(kernel, 256));
  }
  Arguments filter = arguments;
  filter.type = Join(arguments.types, ",");
  *request.mutable_options() = MakeProblem(filter, std::nullopt).options();
  for (const std::string& list : arguments.archs) {
    for (const std::string& arch : Split(list, ',')) {
      if (Lower(arch) != "all") request.add_archs(ParseArch(arch));
    }
  }
  request.set_gpu(Printable(Trim(arguments.gpu), 256));
  request.set_origin(ParseOrigin(arguments));
  const auto count = [](const auto& all) { return all.answers_size(); };
  Session session(arguments, Coordinator::Role::kRead);
  std::vector<v1::Answer> answers;
  if (specs.empty() || !request.kernels().empty())
    answers = ToVector(session.List(request, UINT32_MAX, count).answers());
  if (specs.empty()) return answers;
  request.clear_kernels();
  const v1::ListWinnersResponse all = session.List(request, UINT32_MAX, count);
  std::ranges::copy_if(all.answers(), std::back_inserter(answers), [&](const v1::Answer& answer) {
    return specs.contains(ProblemName(answer.problem()));
  });
  return answers;
}

// Another tool's kernel has no options, whatever it is called.
std::vector<v1::Answer> CubWinners(const Arguments& arguments) {
  std::vector<v1::Answer> answers = Winners(arguments);
  std::erase_if(answers, [](const v1::Answer& answer) {
    return !answer.problem().options().contains("offset") ||
           ArchNumber(answer.environment().gpu().arch()) == 0;
  });
  return answers;
}

Exported CubHeader(const Arguments& arguments) {
  CheckNamespace(arguments.name_space);
  const bool imported = arguments.include_imported || ParseOrigin(arguments) == v1::ORIGIN_IMPORTED;
  std::vector<v1::Answer> chosen;
  std::set<std::string> covered;
  for (v1::Answer& answer : CubWinners(arguments)) {
    const std::string place =
        ProblemName(answer.problem()) + " on " + answer.environment().gpu().arch();
    if (covered.contains(place)) continue;
    if (!imported && answer.environment().origin() == v1::ORIGIN_IMPORTED) {
      Say(fmt::format("The imported winner of {} is left out; --include-imported takes it", place));
      continue;
    }
    if (answer.stale())
      Say(fmt::format("The winner of {} is stale; `warpsweep best` says why", place));
    covered.insert(place);
    chosen.push_back(std::move(answer));
  }
  return {FormatCubHeader(chosen, arguments.name_space), "winners", chosen.size()};
}

// Of one kernel whose base has values: its latest version, and each model's most trusted answer.
std::vector<v1::Answer> OwnWinners(const Arguments& arguments) {
  std::vector<v1::Answer> answers = Winners(arguments);
  const bool of_cub = !answers.empty() && !arguments.kernels.empty();
  std::erase_if(answers,
                [](const v1::Answer& answer) { return answer.base().params().fields().empty(); });
  if (answers.empty() && of_cub)
    throw BadInput("format {} is for your own kernels; CUB's take --format cub", arguments.format);
  if (answers.empty()) return {};
  const v1::Problem latest = std::ranges::max_element(answers, {}, [](const v1::Answer& a) {
                               return a.job_id();
                             })->problem();
  std::set<std::string> models;
  std::vector<v1::Answer> chosen;
  for (const v1::Answer& answer : answers) {
    if (answer.problem().kernel() != latest.kernel()) {
      throw BadInput("format {} holds one kernel; name one, such as {}", arguments.format,
                     latest.kernel());
    }
    if (ProblemName(answer.problem()) == ProblemName(latest) &&
        models.insert(answer.environment().gpu().model()).second)
      chosen.push_back(answer);
  }
  return chosen;
}

template <auto Load, auto Format>
Exported AllWinners(const Arguments& arguments) {
  const std::vector<v1::Answer> answers = Load(arguments);
  return {answers.empty() ? "" : Format(answers), "winners", answers.size()};
}

v1::Recording FetchRecording(const Arguments& arguments) {
  v1::ExportRecordingRequest request;
  request.set_job_id(JobNumber(arguments));
  request.set_gpu(Printable(arguments.gpu, 256));
  return Session(arguments, Coordinator::Role::kRead).Call(request);
}

Exported Recording(const Arguments& arguments) {
  const v1::Recording recording = FetchRecording(arguments);
  return {FormatRecording(recording), "variants", static_cast<size_t>(recording.rows_size())};
}

template <auto Format>
Exported OneWorkload(const Arguments& arguments) {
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

Exported Record(const Arguments& arguments) {
  Session session(arguments, Coordinator::Role::kRead);
  v1::GetJobRequest lookup;
  lookup.set_job_id(JobNumber(arguments));
  v1::Job job = session.Call(lookup).job();
  std::vector<v1::SearchRecord> records;
  for (v1::Search& search : std::exchange(*job.mutable_searches(), {})) {
    if (!arguments.gpu.empty() && !NamesModel(arguments.gpu, search.environment().gpu().model()))
      continue;
    v1::ExportRecordRequest request;
    request.set_job_id(job.id());
    request.set_search_id(search.id());
    records.push_back(session.Call(request));
    *job.add_searches() = std::move(search);
  }
  return {FormatRecord(job, records), "searches", records.size()};
}

Exported ResultsCsv(const Arguments& arguments) {
  v1::ListResultsRequest request;
  request.set_job_id(JobNumber(arguments));
  request.set_gpu(Printable(arguments.gpu, 256));
  Session session(arguments, Coordinator::Role::kRead);
  const auto count = [](const auto& all) { return all.results_size() + all.failures_size(); };
  v1::ListResultsResponse list = session.List(request, UINT32_MAX, count);
  request.set_failed(true);
  *list.mutable_failures() = session.List(request, UINT32_MAX, count).failures();
  return {FormatResultsCsv(list), "variants", static_cast<size_t>(count(list))};
}

Writer FindWriter(const Arguments& a) {
  const std::map<std::string, Writer> of_winners{
      {"cub", CubHeader},
      {"header", AllWinners<OwnWinners, FormatHeader>},
      {"wisdom", AllWinners<OwnWinners, FormatWisdom>},
      {"cccl-json", AllWinners<CubWinners, FormatCcclJson>},
      {"csv", AllWinners<Winners, FormatWinnersCsv>},
      {"winners", AllWinners<CubWinners, FormatWinners>}};
  const std::map<std::string, Writer> of_job{{"record", Record},
                                             {"recording", Recording},
                                             {"csv", ResultsCsv},
                                             {"t4", OneWorkload<FormatT4>},
                                             {"kernel-tuner", OneWorkload<FormatKernelTunerCache>}};
  const auto& [usable, other] =
      a.job.empty() ? std::tie(of_winners, of_job) : std::tie(of_job, of_winners);
  const std::string format = Lower(Trim(a.format));
  if (!a.job.empty() &&
      !(a.kernels.empty() && a.types.empty() && a.archs.empty() && a.options.empty())) {
    throw BadInput("--job says what to export, so leave out the kernel, --type, --set and --arch");
  }
  if (!a.size.empty() && format != "t4" && format != "kernel-tuner")
    throw BadInput("only the formats t4 and kernel-tuner take --size");
  if (usable.contains(format)) return usable.at(format);
  if (other.contains(format)) {
    throw BadInput("format {} is of {}", format,
                   a.job.empty() ? "a job; add --job" : "winners; name a kernel in place of --job");
  }
  std::vector<std::string> names;
  for (const auto& [name, writer] : usable) names.push_back(name);
  throw BadInput("unknown format {}; {}", Quote(a.format), Suggest(format, names));
}

}  // namespace

int Export(const Arguments& arguments) {
  if (std::error_code no; std::filesystem::equivalent(arguments.output, arguments.database, no)) {
    throw BadInput("{} is the database; name another file with -o", arguments.output);
  }
  const Exported exported = FindWriter(arguments)(arguments);
  if (exported.count == 0) {
    Say(fmt::format("warpsweep: there are no such {} to export", exported.what));
    return kExitNoAnswer;
  }
  if (arguments.output.empty() || arguments.output == "-") {
    // Line ends are a format's own, but no other control character reaches a terminal.
    std::fputs(isatty(STDOUT_FILENO) != 0 ? Printable(exported.text, SIZE_MAX).c_str()
                                          : exported.text.c_str(),
               stdout);
    return kExitDone;
  }
  WriteTextFile(arguments.output, exported.text);
  google::protobuf::Struct summary;
  (*summary.mutable_fields())["file"].set_string_value(Printable(arguments.output, SIZE_MAX));
  (*summary.mutable_fields())[exported.what].set_number_value(static_cast<double>(exported.count));
  if (arguments.json) Print(JsonText(summary));
  Say(fmt::format("Wrote {} ({}: {})", arguments.output, exported.what, exported.count));
  return kExitDone;
}

}  // namespace warpsweep

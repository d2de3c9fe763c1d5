#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/space/shapes.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "core/units.h"
#include "os/program.h"

namespace warpsweep {
namespace {

struct BestOptions : ClientFlags, ProblemFlags {
  std::string arch;
  std::string gpu;
  std::string size;
  std::string origin;
  std::vector<std::string> at;
  bool nearest = false;
};

std::string BestText(const v1::GetBestRequest& request, const v1::GetBestResponse& best) {
  const v1::Answer& answer = best.answer();
  std::string text = fmt::format(
      "{}\n{}\nPublished {} ago{}{}{}\n", OneLine(ProblemName(best.problem())),
      SourceText(answer.environment()), FormatDuration(std::max(1.0, answer.age_seconds())),
      answer.job_id() == 0 ? "" : fmt::format(" by job {}", answer.job_id()),
      answer.pinned() ? ", PINNED" : "", answer.stale() ? ", and STALE" : "");
  if (best.match() == v1::MATCH_ARCHITECTURE && !request.gpu().empty()) {
    text +=
        fmt::format("There is no result for {}; this is for another model of its architecture\n",
                    Quote(request.gpu()));
  }
  const uint64_t size = std::max(request.size(), Elements(request.at()));
  const Workload place = size == 0 ? answer.shape() : WithSize(answer.shape(), size);
  const std::string label =
      place.fields().empty() ? "Winner" : "Winner at " + OneLine(WorkloadName(place));
  text += "\n" + ResultText(label, answer.result()) + BandsText(answer.bands()) +
          (answer.has_shape() ? "" : ShapesText(answer.shapes())) +
          NotesText(answer.notes(), answer.warnings());
  std::vector<Row> rows;
  for (const v1::Answer& other : best.others()) {
    rows.push_back({SourceText(other.environment()), fmt::format("{:.3f}", other.result().score()),
                    other.result().variant(), other.stale() ? "stale" : ""});
  }
  return rows.empty() ? text : text + "\nOther models:\n" + Table(rows, 2);
}

int Best(const BestOptions& arguments) {
  v1::GetBestRequest request;
  *request.mutable_problem() = StoredProblem(arguments);
  request.set_arch(Printable(arguments.arch, 64));
  request.set_gpu(Printable(Trim(arguments.gpu), 256));
  request.set_origin(ParseOrigin(arguments.origin));
  if (!arguments.size.empty()) request.set_size(ParseSize(arguments.size));
  if (!arguments.at.empty()) *request.mutable_at() = ParseShape(arguments.at);
  request.set_nearest(arguments.nearest);
  const v1::GetBestResponse best = Session(arguments, Coordinator::Role::kRead).Call(request);
  if (best.has_answer() && !CommonAxes({request.at()}).empty() && !best.answer().has_shape())
    throw BadInput("the coordinator is too old to know shapes; upgrade it");
  if (arguments.json) Print(JsonText(best));
  if (!best.has_answer()) {
    Say("warpsweep: " + best.message());
    return kExitNoAnswer;
  }
  if (!arguments.json) Print(BestText(request, best));
  return kExitDone;
}

}  // namespace

void DeclareBest(Commands& commands) {
  commands.Add({kResultsGroup, "best", "Print the published winner",
                "warpsweep best scan --type i32 --arch sm_90 --size 2^28"},
               Best, [](Command& command, BestOptions& o) {
                 command.Problem(o)
                     .Option("--arch", "ARCH", o.arch, "An architecture, such as sm_90")
                     .Model(o.gpu)
                     .Option("--size", "N", o.size,
                             "Answer for this many elements, from the size bands")
                     .Repeated("--at", "NAME=VALUE,...", o.at,
                               "Answer for this shape, such as M=4096,N=1024")
                     .Flag("--nearest", o.nearest,
                           "If it was not tuned, answer for the nearest shape that was")
                     .Origin(o.origin);
               });
}

}  // namespace warpsweep

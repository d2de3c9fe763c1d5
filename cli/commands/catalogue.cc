#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/space/space.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "core/units.h"
#include "os/program.h"
#include "tunable/describe.h"

namespace warpsweep {
namespace {

struct SpaceOptions : ClientFlags, JobFlags {};

std::string SpaceText(const v1::DescribeSpaceResponse& described) {
  const v1::Plan& plan = described.plan();
  const Space space(plan.space());
  std::string text = OneLine(ProblemName(plan.problem())) + "\n";
  for (const Algorithm& algorithm : space.algorithms()) {
    if (!algorithm.name.empty()) text += algorithm.name + ":\n";
    std::vector<Row> rows;
    for (const Parameter& p : algorithm.parameters) {
      rows.push_back({p.name, FormatRange(p.values), FormatCount(p.values.size()) + " values",
                      p.runtime ? "run-time" : ""});
    }
    text += Table(rows, 2);
  }
  std::vector<std::string> names;
  std::ranges::transform(plan.workloads(), std::back_inserter(names), WorkloadName);
  text += fmt::format("workloads: {}\n{} variants", Join(names), FormatCount(described.size()));
  if (described.has_valid()) text += fmt::format(", {} valid", FormatCount(described.valid()));
  if (described.has_distinct())
    text += fmt::format(", {} distinct", FormatCount(described.distinct()));
  return text + "\n" + NotesText(described.notes());
}

std::string KernelText(const v1::Kernel& kernel) {
  std::vector<Row> rows;
  for (const v1::Kernel::Option& option : kernel.options()) {
    rows.push_back({"--set " + option.name(), option.values(0),
                    option.values_size() > 1 ? "one of " + Join(ToVector(option.values())) : ""});
  }
  for (const v1::Kernel::Range& p : kernel.parameters()) {
    rows.push_back({"--param " + (p.algorithm().empty() ? "" : p.algorithm() + ".") + p.name(),
                    p.range(), (p.optional() ? "optional: " : "") + p.description()});
  }
  for (const v1::Kernel::Range& axis : kernel.axes())
    rows.push_back({"--axis " + axis.name(), axis.range(), axis.description()});
  return fmt::format("{}: {}\n{}", kernel.name(), kernel.description(), Table(rows, 2));
}

// Checks what counting does not need.
void CheckRest(const std::string& path, const LoadedSpec& own, v1::DescribeSpaceResponse& space) {
  try {
    ReadSpec(path);
  } catch (const Error& error) {
    if (!ServesOnlyAsSpace(own, error)) throw;
    space.add_notes(Printable(fmt::format("it cannot run as it is: {}", error.what()), 2000));
  }
}

int ShowSpace(const SpaceOptions& arguments) {
  v1::DescribeSpaceRequest request;
  const auto own = ReadOwnKernel(arguments.kernel, SpecUse::kSpaceOnly);
  *request.mutable_spec() = MakeJobSpec(arguments, own);
  auto described = own ? DescribeSpace(request.spec(), *SpecTunable(own->spec))
                       : Session(arguments, Coordinator::Role::kRead).Call(request);
  if (own) CheckRest(arguments.kernel, *own, described);
  Print(arguments.json ? JsonText(described) : SpaceText(described));
  return kExitDone;
}

int Kernels(const ClientFlags& arguments) {
  const auto list = Session(arguments, Coordinator::Role::kRead).Call(v1::ListKernelsRequest());
  std::vector<std::string> texts;
  std::ranges::transform(list.kernels(), std::back_inserter(texts), KernelText);
  Print(arguments.json ? JsonText(list) : Join(texts, "\n"));
  return kExitDone;
}

}  // namespace

void DeclareCatalogue(Commands& commands) {
  commands.Add({kResultsGroup, "space", "Count the variants of a kernel, a spec or a T1 file",
                "warpsweep space reduce --type f32 --param ipt=8:16:2"},
               ShowSpace, [](Command& command, SpaceOptions& o) {
                 command.Problem(o).Ranges(o).Option("--arch", "ARCH", o.arch,
                                                     "Include the algorithms of this architecture");
               });
  commands.Add({kResultsGroup, "kernels", "List the built-in kernels", "warpsweep kernels"},
               Kernels);
}

}  // namespace warpsweep

#include <algorithm>

#include "cli/client/local_worker.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/paths.h"
#include "os/program.h"
#include "warpsweep/v1/check.pb.h"

namespace warpsweep {
namespace {

struct CheckOptions : ClientFlags, JobFlags, WorkerFlags {
  bool all = false;
};

constexpr size_t kSpreadVariants = 8;
constexpr size_t kMostCheckedVariants = 65536;

std::vector<v1::Variant> VariantsToCheck(const Spec& spec, bool all) {
  if (!all) return spec.Spread(kSpreadVariants);
  if (auto variants = spec.ListValid(kMostCheckedVariants)) return *variants;
  throw BadInput("--all takes at most {} variants; narrow the space with --param",
                 FormatCount(kMostCheckedVariants));
}

v1::SpecCheck RunCheck(const CheckOptions& arguments, const LoadedSpec& own) {
  const v1::JobSpec job = MakeJobSpec(arguments, own);
  const Spec spec = own.spec.WithRanges({job.params().begin(), job.params().end()});
  const TempFolder blobs;
  v1::SpecCheckRequest request;
  request.set_blob_folder(blobs.path());
  request.set_spec_sha256(spec.problem().spec_sha256());
  if (!arguments.arch.empty()) request.set_arch(ArchNumber(ParseArch(arguments.arch)));
  for (const v1::Variant& variant : VariantsToCheck(spec, arguments.all))
    *request.add_variants() = variant;
  PlaceBlobs(spec, own.blobs, blobs.path());
  v1::SpecCheck check;
  AskWorker(arguments, "check", request, check);
  const auto failed = [](const v1::CheckedVariant& variant) { return variant.has_failure(); };
  if (check.error().empty() && !check.variants().empty() &&
      std::ranges::all_of(check.variants(), failed))
    check.set_error("every variant fails; the first: " + check.variants(0).failure().reason());
  return check;
}

std::string SpecCheckText(const Spec& spec, const v1::SpecCheck& check) {
  if (!check.has_base()) return "";
  std::vector<Row> rows{{"variant", "registers", "code", ""}};
  size_t failures = 0;
  const auto add = [&](const v1::CheckedVariant& variant) {
    if (variant.has_failure()) ++failures;
    rows.push_back({variant.variant(),
                    variant.registers() == 0 ? "" : std::to_string(variant.registers()),
                    variant.code_sha256().substr(0, 8), variant.failure().reason()});
  };
  add(check.base());
  std::ranges::for_each(check.variants(), add);
  return fmt::format(
      "{} for {}: {} compiled the base and {} variants, of which {} failed{}\n\n{}{}",
      OneLine(spec.message().name()), check.arch(), check.compiler(), check.variants_size(),
      failures,
      check.proof_compiler().empty() || check.proof_compiler() == check.compiler()
          ? ""
          : "; " + check.proof_compiler() + " will build the finalists",
      Table(rows, 2), NotesText(check.notes()));
}

int CheckOwnKernel(const CheckOptions& arguments) {
  CheckWorkerOptions(arguments, {});
  const std::optional<LoadedSpec> own = ReadOwnKernel(arguments.kernel);
  if (!own) throw BadInput("{} is no spec; name a .toml or a T1 file", Quote(arguments.kernel));
  const v1::SpecCheck check = RunCheck(arguments, *own);
  Print(arguments.json ? JsonText(check) : SpecCheckText(own->spec, check));
  if (check.error().empty()) return kExitDone;
  Say("warpsweep: " + check.error());
  return kExitBadInput;
}

}  // namespace

void DeclareCheck(Commands& commands) {
  commands.Add({kJobsGroup, "check", "Compile a spec and check its arguments, with no GPU",
                "warpsweep check saxpy.toml --arch sm_90"},
               CheckOwnKernel, [](Command& command, CheckOptions& o) {
                 command.Option("spec", "SPEC", o.kernel, "Your own spec or T1 file", true)
                     .Option("--arch", "ARCH", o.arch,
                             "What to compile for; default: this machine's GPU, or sm_90")
                     .Flag("--all", o.all, "Compile every variant; default: a spread of 8")
                     .Repeated("--param", "NAME=RANGE", o.params, "Replaces a parameter's range")
                     .Compilers(o);
               });
}

}  // namespace warpsweep

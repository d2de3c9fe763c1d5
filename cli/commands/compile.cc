#include <absl/strings/escaping.h>

#include <algorithm>

#include "cli/client/local_worker.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/text.h"
#include "core/units.h"
#include "os/paths.h"
#include "os/program.h"
#include "tunable/job.h"
#include "warpsweep/v1/compiled.pb.h"

namespace warpsweep {
namespace {

struct CompileOptions : ClientFlags, JobFlags, WorkerFlags {
  std::vector<std::string> variants;
  std::string folder;
  std::string sm_count;
};

const v1::SpecLaunch& OnlyLaunch(const v1::KernelSpec& message) {
  if (message.phases_size() != 1 || message.phases(0).steps_size() != 1 ||
      !message.phases(0).steps(0).has_launch() || message.phases(0).steps(0).has_condition()) {
    throw BadInput(
        "{}: its cubins could not be launched alone, since it is more than one kernel's launch; a "
        "launcher or several steps can be tuned, and exported with `export --format header`",
        message.where());
  }
  return message.phases(0).steps(0).launch();
}

// Returns the axis that an expression names, directly or through scalars.
std::string AxisNamedBy(const v1::KernelSpec& message, const std::string& text) {
  const auto scalar = std::ranges::find(message.scalars(), Trim(text), &v1::SpecDefinition::name);
  if (scalar != message.scalars().end()) return AxisNamedBy(message, scalar->value().text());
  return std::ranges::count(message.axes(), Trim(text), &v1::SpecAxis::name) > 0 ? Trim(text) : "";
}

v1::CompiledLaunch LaunchOf(const Spec& spec, const v1::Variant& variant,
                            const Workload& workload) {
  const v1::SpecLaunch& written = OnlyLaunch(spec.message());
  const spec::Program program = spec.Flatten(variant, workload);
  const auto& flat = std::get<spec::Launch>(program.phases.front().steps.front());
  if (flat.carveout) {
    throw BadInput("{} asks for a carve-out, which a cubin's launch does not hold; tune without it",
                   variant.name());
  }
  v1::CompiledLaunch launch;
  *launch.mutable_variant() = variant;
  *launch.mutable_workload() = workload;
  launch.set_code_key(spec.CodeKey(workload));
  launch.mutable_grid()->Assign(flat.grid.begin(), flat.grid.end());
  launch.mutable_block()->Assign(flat.block.begin(), flat.block.end());
  if (flat.cluster) launch.mutable_cluster()->Assign(flat.cluster->begin(), flat.cluster->end());
  launch.set_shared_bytes(flat.shared_bytes);
  launch.set_cooperative(flat.cooperative);
  for (int a = 0; const spec::Argument& value : flat.arguments) {
    const v1::SpecText& text = written.arguments(a++).value();
    v1::LaunchArgument& argument = *launch.add_arguments();
    argument.set_label(text.text());
    if (value.kind == spec::Argument::Kind::kAddress)
      argument.set_buffer_type(Describe(program.buffers[value.buffer].type).name);
    if (value.kind != spec::Argument::Kind::kScalar) continue;
    argument.set_axis(AxisNamedBy(spec.message(), text.text()));
    if (spec.ReadsParameters(text)) argument.set_tuned_value(absl::BytesToHexString(value.bytes));
  }
  return launch;
}

v1::CompiledSpec ListLaunches(const CompileOptions& arguments, const LoadedSpec& own,
                              const Spec& spec) {
  const v1::JobSpec job = MakeJobSpec(arguments, own);
  const TunablePtr tunable = SpecTunable(spec);
  v1::CompiledSpec compiled;
  compiled.set_alignment(spec.message().alignment() == 0 ? 256 : spec.message().alignment());
  for (const std::filesystem::path& file : own.files) compiled.add_files(file);
  for (const std::string& name :
       arguments.variants.empty() ? std::vector<std::string>{kBase} : arguments.variants) {
    const v1::Variant variant = name == kBase ? spec.base() : tunable->ParseVariant({}, name);
    for (const Workload& workload : tunable->Workloads(job)) {
      if (spec.Allows(variant, workload))
        *compiled.add_launches() = LaunchOf(spec, variant, workload);
    }
  }
  return compiled;
}

std::string LaunchesText(const v1::CompiledSpec& compiled) {
  const auto sides = [](const auto& all) {
    return fmt::format("{}x{}x{}", all[0], all[1], all[2]);
  };
  std::vector<Row> rows{{"variant", "workload", "grid", "block", "cubin"}};
  for (const v1::CompiledLaunch& launch : compiled.launches()) {
    rows.push_back({launch.variant().name(), WorkloadName(launch.workload()), sides(launch.grid()),
                    sides(launch.block()), launch.code().file()});
  }
  return Table(rows, 2);
}

int CompileOwnKernel(const CompileOptions& arguments) {
  CheckWorkerOptions(arguments, {});
  const std::optional<LoadedSpec> own = ReadOwnKernel(arguments.kernel);
  if (!own) throw BadInput("{} is no spec; name a .toml or a T1 file", Quote(arguments.kernel));
  v1::CompileSpecRequest request;
  if (!arguments.sm_count.empty())
    request.set_sm_count(ParseWhole("--sm-count", arguments.sm_count, 1, 65536));
  v1::CompiledSpec compiled =
      ListLaunches(arguments, *own, own->spec.OnCard(static_cast<int>(request.sm_count())));
  if (!arguments.folder.empty()) {
    if (arguments.arch.empty()) throw BadInput("cubins are for one architecture; add --arch sm_90");
    const TempFolder blobs;
    request.set_blob_folder(blobs.path());
    request.set_spec_sha256(own->spec.problem().spec_sha256());
    request.set_arch(ArchNumber(ParseArch(arguments.arch)));
    request.set_output_folder(arguments.folder);
    *request.mutable_compiled() = compiled;
    PlaceBlobs(own->spec, own->blobs, blobs.path());
    if (std::error_code error; std::filesystem::create_directories(arguments.folder, error), error)
      throw BadInput("cannot make the folder {}: {}", Quote(arguments.folder), error.message());
    AskWorker(arguments, "cubins", request, compiled);
    if (!compiled.error().empty()) throw BadInput("{}", compiled.error());
  }
  Print(arguments.json ? JsonText(compiled) : LaunchesText(compiled));
  return kExitDone;
}

}  // namespace

void DeclareCompile(Commands& commands) {
  commands.Add(
      {kJobsGroup, "compile", "Write a spec's variants as cubins, and say how to launch them",
       "warpsweep compile saxpy.toml block_size_x_192.items_8 --arch sm_90 -o cubins"},
      CompileOwnKernel, [](Command& command, CompileOptions& o) {
        command.Option("spec", "SPEC", o.kernel, "Your own spec or T1 file", true)
            .Positionals("variant", o.variants, "Names such as tpb_256.ipt_4; default: base")
            .Option("-o,--output", "FOLDER", o.folder, "For the cubins; without it, none is built")
            .Option("--arch", "ARCH", o.arch, "What to compile for, such as sm_90")
            .Option("--sm-count", "N", o.sm_count, "The card's SMs, if the spec uses sm_count")
            .Repeated("--sizes", "LIST", o.sizes, "Element counts; default: the spec's")
            .Repeated("--axis", "NAME=LIST", o.axes, "Values of another axis; default: the spec's")
            .Compilers(o);
      });
}

}  // namespace warpsweep

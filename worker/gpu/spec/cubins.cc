#include "worker/gpu/spec/cubins.h"

#include <absl/strings/escaping.h>

#include <future>

#include "core/hash.h"
#include "core/text.h"
#include "os/paths.h"
#include "spec/binding.h"
#include "worker/gpu/spec/build.h"
#include "worker/gpu/spec/files.h"

namespace warpsweep {
namespace {

std::string TypeName(uint32_t kind, uint64_t bytes) {
  const auto type = spec::TypeOfSlot(static_cast<spec::SlotKind>(kind), bytes);
  return type ? Describe(*type).name : "";
}

v1::ParameterLayout LayoutOf(const link::Slot& slot) {
  v1::ParameterLayout layout;
  const auto kind = static_cast<spec::SlotKind>(slot.kind());
  layout.set_type(TypeName(slot.kind(), slot.bytes()));
  if (kind == spec::SlotKind::kPointer || kind == spec::SlotKind::kStream) {
    layout.set_type("pointer");
  } else if (layout.type().empty()) {
    layout.set_type(kind == spec::SlotKind::kTensorMap ? "tensor_map" : "struct");
  }
  layout.set_bytes(slot.bytes());
  layout.set_pointee(TypeName(slot.pointee_kind(), slot.pointee_bytes()));
  layout.set_read_only(slot.pointee_const());
  layout.set_initial(absl::BytesToHexString(slot.initial()));
  layout.set_offset(slot.offset());
  return layout;
}

v1::CompiledCode WriteCode(const Spec& spec, const Program& program,
                           const std::filesystem::path& folder) {
  if (const auto& failure = program.failure) {
    throw BadInput("{} does not compile: {}", program.variant.name(),
                   failure->log().empty() ? failure->reason() : failure->log());
  }
  link::Launchable launchable;
  launchable.ParseFromString(program.handle);
  const link::Kernel& kernel = launchable.kernel();
  const std::optional<std::string> cubin = ReadBytes(kernel.binary_path());
  if (!cubin) throw Failed("{} has left the compile cache", kernel.binary_path());
  const std::vector<spec::Callee> callees = spec.Compile(program.variant).callees;
  const auto main = static_cast<int>(
      std::get<spec::Launch>(spec.Flatten(program.variant, spec.compiles_for()).phases[0].steps[0])
          .callee);
  v1::CompiledCode code;
  code.set_file(Sha256(*cubin) + ".cubin");
  ReplaceFile(folder / code.file(), *cubin);
  code.set_kernel(kernel.lowered(main));
  code.mutable_symbols()->Assign(kernel.lowered().begin() + std::ssize(callees),
                                 kernel.lowered().end());
  code.set_compiler(program.compiler);
  const link::Signature& signature = kernel.signatures(main);
  for (const link::Slot& slot : signature.parameters()) *code.add_parameters() = LayoutOf(slot);
  for (int m = 0; const spec::Callee::Member& member : callees[main].members) {
    v1::ParameterLayout& parameter =
        code.mutable_parameters()->at(static_cast<int>(member.argument));
    (*parameter.add_members() = LayoutOf(signature.members(m++))).set_path(member.path);
  }
  return code;
}

void AddCode(CompilePool& pool, const v1::CompileSpecRequest& request, v1::CompiledSpec& compiled) {
  const Spec spec = SpecFromBlob(ReadBlob(request.blob_folder(), request.spec_sha256()))
                        .OnCard(static_cast<int>(request.sm_count()));
  std::map<std::string, std::vector<v1::CompiledLaunch*>> by_code_key;
  for (v1::CompiledLaunch& launch : *compiled.mutable_launches())
    by_code_key[launch.code_key()].push_back(&launch);
  const auto add = [&](const std::vector<v1::CompiledLaunch*>& launches) {
    std::map<std::string, v1::CompiledCode> codes;
    SpecBuilder::Order order{.builder = v1::BUILDER_NVCC, .programs = pool.size()};
    for (const v1::CompiledLaunch* launch : launches) {
      if (codes.try_emplace(launch->variant().name()).second)
        order.variants.push_back(launch->variant());
    }
    SpecBuilder builder(pool, spec.CompilingFor(launches.front()->workload()),
                        static_cast<int>(request.arch()), request.blob_folder());
    for (const Program& program : builder.Build(order))
      codes[program.variant.name()] = WriteCode(builder.spec(), program, request.output_folder());
    for (v1::CompiledLaunch* launch : launches)
      *launch->mutable_code() = codes.at(launch->variant().name());
  };
  std::vector<std::future<void>> builds;
  builds.reserve(by_code_key.size());
  for (const auto& [key, launches] : by_code_key)
    builds.push_back(std::async(std::launch::async, add, std::cref(launches)));
  for (std::future<void>& build : builds) build.get();
}

}  // namespace

v1::CompiledSpec WriteCubins(CompilePool& pool, const v1::CompileSpecRequest& request) {
  v1::CompiledSpec compiled = request.compiled();
  *compiled.mutable_toolchain() = pool.Toolchain(static_cast<int>(request.arch()));
  const Toolkit toolkit = FindToolkit();
  compiled.add_compilers(toolkit.nvrtc);
  if (pool.has_nvcc()) compiled.add_compilers(toolkit.nvcc);
  try {
    AddCode(pool, request, compiled);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kBadInput) throw;
    compiled.set_error(Printable(error.what(), 16384));
  }
  return compiled;
}

}  // namespace warpsweep

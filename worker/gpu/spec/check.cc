#include "worker/gpu/spec/check.h"

#include <spdlog/spdlog.h>

#include <array>

#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "worker/gpu/run/runner_client.h"
#include "worker/gpu/spec/files.h"
#include "worker/gpu/spec/shaped_build.h"

namespace warpsweep {
namespace {

// This many variants are compiled at once for each compiler, which bounds memory and threads.
constexpr size_t kVariantsPerCompiler = 16;

constexpr std::array kLikelyArchs{90, 100, 103, 110, 120, 121, 89, 86, 80, 75};

v1::CheckedVariant ToChecked(const Program& program) {
  v1::CheckedVariant checked;
  checked.set_variant(program.variant.name());
  link::Launchable launchable;
  launchable.ParseFromString(program.handle);
  checked.set_code_sha256(launchable.kernel().code_sha256());
  checked.set_registers(launchable.kernel().registers());
  if (program.failure) *checked.mutable_failure() = *program.failure;
  return checked;
}

void AddNotes(const std::vector<std::string>& notes, v1::SpecCheck& check) {
  for (const std::string& note : notes) AddOnce(note, *check.mutable_notes());
}

int ArchFor(const Spec& spec, const v1::SpecCheckRequest& request) {
  if (request.arch() != 0) return static_cast<int>(request.arch());
  try {
    const int arch = ArchNumber(ProbeGpus(ProgramPath()).gpus().at(0).arch());
    if (spec.Target(arch)) return arch;
  } catch (const Error& error) {
    spdlog::debug("there is no GPU to compile for: {}", error.what());
  }
  const auto* suited =
      std::ranges::find_if(kLikelyArchs, [&](int arch) { return spec.Target(arch).has_value(); });
  return suited == kLikelyArchs.end() ? kLikelyArchs.front() : *suited;
}

void Check(CompilePool& pool, const v1::SpecCheckRequest& request, v1::SpecCheck& check) {
  const Spec spec = SpecFromBlob(ReadBlob(request.blob_folder(), request.spec_sha256()));
  AddNotes(spec.Notes(), check);
  ShapedBuilder builder(pool, spec, ArchFor(spec, request), request.blob_folder());
  check.set_arch(builder.target());
  SpecBuilder::Order order{{spec.base()}, spec.Workloads(), v1::BUILDER_NVCC, pool.size()};
  auto proof = std::async(std::launch::async,
                          [&, order] { return builder.Build(order, order.workloads).front(); });
  auto reference = std::async(std::launch::async, [&] { builder.References(spec.Workloads()); });
  order.builder = v1::BUILDER_UNSPECIFIED;
  const std::vector<v1::Variant> variants = ToVector(request.variants());
  std::span<const v1::Variant> left = variants;
  do {
    const auto now = left.first(std::min(left.size(), kVariantsPerCompiler * pool.size()));
    left = left.subspan(now.size());
    order.variants.assign(now.begin(), now.end());
    order.variants.push_back(spec.base());
    std::vector<Program> programs = builder.Build(order, order.workloads);
    check.set_compiler(programs.back().compiler);
    *check.mutable_base() = ToChecked(programs.back());
    AddNotes(programs.back().notes, check);
    programs.pop_back();
    for (const Program& program : programs) *check.add_variants() = ToChecked(program);
  } while (!left.empty());
  const Program proved = proof.get();
  check.set_proof_compiler(proved.compiler);
  AddNotes(proved.warnings, check);
  reference.get();
}

}  // namespace

v1::SpecCheck CheckSpec(CompilePool& pool, const v1::SpecCheckRequest& request) {
  v1::SpecCheck check;
  try {
    Check(pool, request, check);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kBadInput) throw;
    check.set_error(Printable(error.what(), 16384));
  }
  return check;
}

}  // namespace warpsweep

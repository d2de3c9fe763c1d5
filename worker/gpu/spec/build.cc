#include "worker/gpu/spec/build.h"

#include <algorithm>
#include <array>
#include <future>
#include <map>

#include "core/error.h"
#include "core/hash.h"
#include "core/result.h"
#include "core/text.h"

namespace warpsweep {
namespace {

// NVRTC has no standard library, though kernels written for nvcc include it. These are its headers
// and libcu++'s counterparts; what needs none is built in.
constexpr std::array<std::array<const char*, 2>, 25> kStandIns{{
    {"assert.h", ""},          {"cuda.h", "cstdint"},   {"float.h", "cfloat"},
    {"inttypes.h", "cstdint"}, {"limits.h", "climits"}, {"math.h", ""},
    {"stdbool.h", ""},         {"stddef.h", ""},        {"stdint.h", "cstdint"},
    {"stdio.h", ""},           {"stdlib.h", ""},        {"string.h", ""},
    {"array", "array"},        {"cassert", ""},         {"cfloat", "cfloat"},
    {"climits", "climits"},    {"cmath", "cmath"},      {"cstddef", "cstddef"},
    {"cstdint", "cstdint"},    {"cstdio", ""},          {"cstdlib", "cstdlib"},
    {"cstring", "cstring"},    {"limits", "limits"},    {"type_traits", "type_traits"},
    {"utility", "utility"},
}};

void AddStandIns(Source& source) {
  std::string all = source.text;
  for (const auto& [name, text] : source.headers) all += text;
  for (const auto& [name, counterpart] : kStandIns) {
    if (all.find(fmt::format("<{}>", name)) == std::string::npos &&
        all.find(fmt::format("\"{}\"", name)) == std::string::npos)
      continue;
    std::string text;
    if (*counterpart != 0) text = fmt::format("#include <cuda/std/{}>\n", counterpart);
    if (*counterpart != 0 && !std::string_view(name).ends_with(".h"))
      text += "namespace std { using namespace cuda::std; }\n";
    source.headers.emplace(name, text);
  }
}

Compiled CompileOwn(CompilePool& pool, const Spec& spec, int arch, spec::Compilation compilation,
                    const std::stop_token& stop) {
  const std::optional<std::string> target = spec.Target(arch);
  if (!target) throw Failed("the kernel needs {}", spec.message().arch().text());
  Source source{.name = spec.message().name(),
                .text = std::move(compilation.source),
                .options = std::move(compilation.options),
                .by_user = true,
                .arch_specific = target->ends_with('a'),
                .file = compilation.name};
  for (const v1::SpecFile& header : spec.headers()) source.headers[header.name()] = header.text();
  AddStandIns(source);
  Symbols symbols = std::move(compilation.kernels);
  symbols.insert(symbols.end(), compilation.symbols.begin(), compilation.symbols.end());
  return pool.Compile(source, arch, {symbols}, stop).front();
}

}  // namespace

std::vector<Program> BuildOwnPrograms(CompilePool& pool, const Spec& spec, int arch,
                                      const std::vector<v1::Variant>& variants,
                                      const std::vector<Workload>& workloads,
                                      const std::stop_token& stop) {
  struct Unit {
    std::shared_future<Compiled> compiled;
    bool charged = false;
  };
  std::map<std::string, Unit> units;  // Variants that differ only at run time share one.
  std::vector<Program> programs;
  std::vector<Unit*> unit_of;
  for (const v1::Variant& variant : variants) {
    // Run-time parameters change the launches, so each variant has its own check.
    Program& program = programs.emplace_back(Program{.variant = variant, .kernel = variant.name()});
    Unit*& unit = unit_of.emplace_back();
    auto status = v1::VARIANT_STATUS_LAUNCH_FAILED;
    try {
      for (const Workload& workload : workloads)
        program.behaviour += fmt::format(" {:x}", spec.Flatten(variant, workload).shape);
      status = v1::VARIANT_STATUS_COMPILE_FAILED;
      spec::Compilation compilation = spec.Compile(variant);
      unit = &units[Sha256(compilation.source) + Join(compilation.options) +
                    Join(compilation.kernels)];
      if (unit->compiled.valid()) continue;
      unit->compiled = std::async(std::launch::async, CompileOwn, std::ref(pool), spec, arch,
                                  std::move(compilation), stop);
    } catch (const Error& error) {
      program.failure = MakeFailure(status, error.what());
    }
  }
  for (size_t i = 0; i < programs.size(); ++i) {
    Program& program = programs[i];
    const std::string shapes = std::exchange(program.behaviour, "");
    if (program.failure) continue;
    const Compiled& compiled = unit_of[i]->compiled.get();
    program.failure = compiled.failure;
    if (!std::exchange(unit_of[i]->charged, true)) program.compile_seconds = compiled.seconds;
    if (!compiled.kernel.code_sha256().empty())
      program.behaviour = compiled.kernel.code_sha256() + shapes;
    link::Launchable launchable;
    *launchable.mutable_kernel() = compiled.kernel;
    *launchable.mutable_variant() = program.variant;
    program.handle = launchable.SerializeAsString();
  }
  return programs;
}

link::Kernel BuildReference(CompilePool& pool, const Spec& spec, int arch,
                            const std::stop_token& stop) {
  const Compiled compiled = CompileOwn(pool, spec, arch, spec.CompileReference(), stop);
  if (!compiled.failure) return compiled.kernel;
  // Mostly they share a source, and its error is then the base's too.
  throw Failed("the {} does not compile:\n{}",
               spec.message().reference_sources().empty() ? "source" : "reference",
               compiled.failure->log());
}

}  // namespace warpsweep

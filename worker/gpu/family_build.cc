#include "worker/gpu/family_build.h"

#include <fmt/format.h>

#include <future>
#include <map>

#include "core/error.h"
#include "core/results/result.h"
#include "kernels/registry.h"
#include "spec/binary/elf_file.h"

namespace warpsweep {
namespace {

Source WithAuthor(Source source, const v1::Problem& problem) {
  source.by_user = !problem.source().empty();
  return source;
}

// The first `together` units share a program, and only they can be drafts. The rest are dealt among
// the compilers. All go at once.
std::vector<Compiled> CompileUnits(CompilePool& pool, const Source& source, int arch,
                                   const std::vector<Symbols>& units, size_t together,
                                   const std::stop_token& stop) {
  std::map<size_t, std::vector<size_t>> programs;
  for (size_t i = 0; i < units.size(); ++i)
    programs[i < together ? SIZE_MAX : i % pool.size()].push_back(i);
  std::vector<Compiled> compiled(units.size());
  std::vector<std::future<void>> futures;
  for (const auto& program : programs) {
    futures.push_back(std::async(std::launch::async, [&, &indexes = program.second] {
      std::vector<Symbols> own;
      for (const size_t i : indexes) own.push_back(units[i]);
      Source part = source;
      part.draft = source.draft && indexes.front() < together;
      std::vector<Compiled> results = pool.Compile(part, arch, own, stop);
      for (size_t i = 0; i < indexes.size(); ++i) compiled[indexes[i]] = std::move(results[i]);
    }));
  }
  for (auto& future : futures) future.get();
  return compiled;
}

}  // namespace

std::vector<Program> BuildPrograms(CompilePool& pool, const v1::Problem& problem, int arch,
                                   const std::vector<v1::Variant>& variants, bool exact,
                                   const std::stop_token& stop, bool drafts) {
  const Family& family = GetFamily(problem);
  const v1::Problem normal = family.Normalize(problem);
  Source source = WithAuthor(family.SourceOf(normal), normal);
  source.by_nvcc = source.by_nvcc || exact;
  source.draft = drafts && !source.by_nvcc;
  std::vector<Program> programs;
  std::vector<Policy> policies;
  std::vector<Symbols> units;
  std::map<std::string, size_t> unit_of;
  for (const v1::Variant& variant : variants) {
    Program& program = programs.emplace_back(Program{.variant = variant});
    const std::optional<Policy> resolved = family.Resolve(normal, variant);
    Policy& policy = policies.emplace_back(resolved.value_or(Policy{}));
    if (!resolved) {
      program.failure = MakeFailure(v1::VARIANT_STATUS_COMPILE_FAILED, "CUB has no such kernel");
      continue;
    }
    if (exact) policy.settings.clear();
    program.policy = policy.text;
    const std::string& selector = exact ? policy.selector : policy.search_selector;
    program.draft = source.draft && variant.name() != kBase;
    program.kernel = (exact ? "exact " : program.draft ? "draft " : "") + selector;
    if (unit_of.emplace(program.kernel, units.size()).second) {
      units.push_back(family.KernelSymbols(normal, selector));
    }
  }

  // Every lease waits for the base, so it does not wait for slower kernels.
  const bool ends_with_base = !variants.empty() && variants.back().name() == kBase;
  const size_t together = exact ? 0 : units.size() - (ends_with_base ? 1 : 0);
  std::vector<Compiled> compiled = CompileUnits(pool, source, arch, units, together, stop);
  for (size_t i = 0; i < programs.size(); ++i) {
    Program& program = programs[i];
    if (program.failure) continue;
    Compiled& unit = compiled[unit_of.at(program.kernel)];
    program.failure = unit.failure;
    program.compile_seconds = std::exchange(unit.seconds, 0);
    if (!unit.kernel.code_sha256().empty()) {
      program.behaviour = fmt::format("{} {} {}", unit.kernel.code_sha256(), policies[i].shape,
                                      fmt::join(policies[i].settings, ","));
    }
    link::Launchable launchable;
    *launchable.mutable_kernel() = unit.kernel;
    launchable.mutable_settings()->Add(policies[i].settings.begin(), policies[i].settings.end());
    program.handle = launchable.SerializeAsString();
  }
  return programs;
}

link::Kernel BuildSupport(CompilePool& pool, const v1::Problem& problem, int arch,
                          const std::stop_token& stop) {
  const Family& family = GetFamily(problem);
  const v1::Problem normal = family.Normalize(problem);
  Compiled support = pool.Compile(WithAuthor(family.SupportSourceOf(normal), normal), arch,
                                  {family.SupportSymbols(normal, arch)}, stop)
                         .front();
  if (support.failure) {
    throw Failed("the reference does not compile: {}\n{}", support.failure->reason(),
                 support.failure->log());
  }
  return support.kernel;
}

google::protobuf::Struct DefaultValues(CompilePool& pool, const v1::Problem& problem, int arch,
                                       const std::stop_token& stop) {
  const Family& family = GetFamily(problem);
  const v1::Problem normal = family.Normalize(problem);
  const Compiled survey =
      pool.Compile(WithAuthor(family.SurveyOf(normal, arch), normal), arch,
                   {{std::string("&warpsweep::survey::") + kSurveySymbol}}, stop)
          .front();
  // A fault in a user's source is reported with the variants, which have the compiler's whole log.
  if (survey.failure && !normal.source().empty()) return {};
  if (survey.failure) throw Failed("CUB's default cannot be read: {}", survey.failure->reason());
  const std::string cubin = ReadBytes(survey.kernel.binary_path()).value_or("");
  const ElfFile binary(cubin);
  const std::string_view array = binary.Contents(*binary.FindSymbol(kSurveySymbol));
  google::protobuf::Struct values;
  size_t place = 0;
  for (const AlgorithmInfo& algorithm : family.Algorithms(normal)) {
    for (const ParameterInfo& parameter : algorithm.parameters) {
      const auto value = ElfFile::Read<int>(array, sizeof(int) * place++);
      if (value != kUnknownValue)
        (*values.mutable_fields())[parameter.name].set_number_value(value);
    }
  }
  return values;
}

}  // namespace warpsweep

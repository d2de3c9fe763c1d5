#include "formats/winners/cub_header.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "kernels/registry.h"
#include "kernels/variant_name.h"

namespace warpsweep {
namespace {

constexpr const char* kHead =
    R"(// CUB tunings, written by `warpsweep export --format cub`. Each namespace below has:
//
//   selector<>  the overall winner, for cuda::execution::tune
//   run(...)    CUB's call with the winner for that number of items and the current device's
//               model; its last argument is an optional environment, such as a cuda::stream_ref
//
// Where there are segments, `count` is the total of their items, `offsets` has one entry more than
// there are segments, and `longest` may promise that no segment is longer.
//
// Both fall back to CUB's default on any other architecture. Speedups are over that default.
#pragma once

#include <cub/version.cuh>

#if CUB_VERSION / 100 != 3005 && !defined(WARPSWEEP_ANY_CUB_VERSION)
#error "These tunings need CUB 3.5, whose cub::detail they use. Tune and export them again."
#else

)";

constexpr const char* kProblem = R"(
// {problem}
namespace {name} {{

{preamble}
template <{head}>
struct choice {{
  __host__ __device__ constexpr {policy} operator()(cuda::compute_capability cc) const {{
    {policy} policy = {fallback}{{}}(cc);
{policies}    return policy;
  }}
}};

template <{selector_head}>
using selector = choice<0{arguments}>;

{find_model}// The choice for a number of items. -1 is CUB's default. Model 0 is each architecture's reference.
__host__ __device__ constexpr int choose([[maybe_unused]] cuda::compute_capability cc,
                                         [[maybe_unused]] std::uint64_t count,
                                         [[maybe_unused]] int model = 0{inputs}) {{
{bands}  return -1;
}}

template <{generics}class Env = cuda::std::execution::env<>>
cudaError_t run({parameters}, const Env& env = {{}}) {{
  [[maybe_unused]] const auto items = static_cast<offset>(count);
  if (count > std::uint64_t{{cuda::std::numeric_limits<offset>::max()}}) return cudaErrorInvalidValue;
  cuda::compute_capability cc{{}};
  if (const cudaError_t error = cub::detail::ptx_compute_cap(cc)) return error;
  [[maybe_unused]] const int number = choose(cc, count{model});
  const auto call = [&](auto chosen) {{
    const cuda::std::execution::env tuned{{cuda::execution::tune(chosen), {requirements}env}};
    return {call};
  }};
{cases}  return call(choice<-1>{{}});
}}

}}  // namespace {name}
)";

constexpr const char* kFindModel =
    R"(// Numbers the GPU models that have winners of their own. The driver is asked once for each device.
inline int current_model() {{
  static std::atomic<int> known[256];
  int device = 0;
  if (cudaGetDevice(&device) != cudaSuccess || device >= 256) return 0;
  if (const int stored = known[device].load(std::memory_order_relaxed)) return stored - 1;
  cudaDeviceProp found;
  if (cudaGetDeviceProperties(&found, device) != cudaSuccess) return 0;
  int model = 0;
{}  known[device].store(model + 1, std::memory_order_relaxed);
  return model;
}}

)";

// Imported text must not end a comment, nor join the next line to it.
std::string Comment(const std::string& text) {
  return "    // " +
         absl::StrReplaceAll(Printable(text, 1000), {{"\n", " "}, {"\\", "/"}, {"??", "?"}}) + "\n";
}

std::string Describe(const v1::Result& result) {
  std::string text =
      Comment(fmt::format("{}: score {:.3f}, min {:.3f}, mean {:.3f}, max {:.3f}", result.variant(),
                          result.score(), result.min(), result.mean(), result.max()));
  std::string line;
  for (const v1::Speedup& speedup : result.speedups()) {
    const std::string part =
        fmt::format("  {}: {:.3f}", WorkloadName(speedup.workload()), speedup.speedup());
    if (line.size() + part.size() > 92) text += Comment(std::exchange(line, ""));
    line += part;
  }
  return line.empty() ? text : text + Comment(line);
}

std::string Describe(const v1::Answer& answer) {
  const v1::Environment& environment = answer.environment();
  std::string text = Comment(
      fmt::format("{}, {}: {}{}", environment.gpu().arch(), environment.gpu().model(),
                  Word(environment.origin()),
                  environment.provenance().empty() ? "" : " from " + environment.provenance()));
  if (const v1::Toolchain& tools = environment.toolchain(); !tools.nvrtc().empty()) {
    text += Comment(fmt::format(
        "Driver {}, {}, CCCL {}", tools.driver(),
        tools.nvcc().empty() ? "NVRTC " + tools.nvrtc() : "nvcc " + tools.nvcc(), tools.cccl()));
  }
  return text;
}

// Returns a name such as "scan_i32", followed by any option that is not the default.
std::string Identifier(const Family& family, const v1::Problem& problem) {
  std::vector<std::string> parts{absl::StrReplaceAll(problem.kernel(), {{"-", "_"}})};
  for (const OptionInfo& option : family.info().options) {
    const std::string& value = problem.options().at(option.name);
    const bool needed = option.name == "type" || (option.name == "op" && IsKnownByOp(family));
    if (!needed && (value == option.values.front() || value == "custom")) continue;
    const std::string prefix = option.name == "offset"              ? "o"
                               : absl::ascii_isdigit(value.front()) ? option.name
                                                                    : "";
    parts.push_back(value == "true" ? option.name : prefix + value);
  }
  if (problem.options().contains("source"))
    parts.push_back(problem.options().at("source").substr(0, 8));
  return Join(parts, "_");
}

// Collects the parts of one problem's code that depend on its winners.
class Choices {
 public:
  Choices(const Family& family, const v1::Problem& problem, bool blind_on_host)
      : family_(family), problem_(problem), blind_(blind_on_host) {
    if (!blind_) return;
    variants_[0] = {kBase};
    policies_ =
        Comment("CUB cannot launch a policy that depends on `cc`, so only `run` has the winners.");
  }

  void Add(const v1::Answer& answer) {
    const int arch = ArchNumber(answer.environment().gpu().arch());
    const std::string here =
        fmt::format("cc == cuda::compute_capability{{{}, {}}}", arch / 10, arch % 10);
    policies_ += "\n" + Describe(answer);
    if (!family_.info().hazard.empty()) policies_ += Comment(family_.info().hazard + ".");
    // Choice 0 is the reference model's overall winner. Architectures share the other numbers,
    // since each number is compiled for them all.
    std::vector<std::string>& variants = variants_[blind_ ? 0 : arch];
    const bool reference = archs_.insert(arch).second;
    if (variants.empty()) {
      variants.push_back(answer.result().variant());
      AddPolicy(answer.result(), "overall", here, 0);
    } else if (!reference) {
      models_ += fmt::format("  if (std::strcmp(found.name, {}) == 0) model = {};\n",
                             StringLiteral(answer.environment().gpu().model()), ++last_model_);
    }
    const std::string when = reference ? here : fmt::format("model == {} && {}", last_model_, here);
    std::string& lines = reference ? bands_ : bands_by_model_;
    for (const auto& [winner, condition] : Cases(answer))
      lines += AddBands(winner, when + condition, blind_ ? "true" : here, variants);
    if (!reference) lines += fmt::format("  if ({}) return -1;\n", when);
  }

  const std::string& policies() const { return policies_; }
  std::string bands() const { return bands_by_model_ + bands_; }
  std::string find_model() const { return models_.empty() ? "" : fmt::format(kFindModel, models_); }

  std::string cases() const {
    std::string text;
    for (const size_t number : used_)
      text += fmt::format("  if (number == {0}) return call(choice<{0}>{{}});\n", number);
    return text;
  }

 private:
  // Returns what an answer has for each shape, with the condition under which that serves a call.
  std::vector<std::pair<v1::ShapeWinner, std::string>> Cases(const v1::Answer& answer) const {
    const std::vector<std::string> axes = family_.ShapeAxes();
    const std::vector<v1::ShapeWinner> winners =
        axes.empty() ? std::vector<v1::ShapeWinner>() : WinnersByShape(answer, axes);
    std::vector<std::pair<v1::ShapeWinner, std::string>> cases;
    if (winners.empty()) {
      v1::ShapeWinner& all = cases.emplace_back().first;
      *all.mutable_result() = answer.result();
      *all.mutable_bands() = answer.bands();
      return cases;
    }
    std::vector<Shape> shapes;
    for (const v1::ShapeWinner& winner : winners) shapes.push_back(winner.shape());
    for (const ShapeCase& each : family_.info().shape_code->cases(shapes))
      cases.emplace_back(winners[each.shape], " && " + each.condition);
    return cases;
  }

  // Adds the policies of a winner's bands to `variants`, and returns the lines that choose them.
  std::string AddBands(const v1::ShapeWinner& winner, const std::string& when,
                       const std::string& here, std::vector<std::string>& variants) {
    std::vector<v1::Band> bands = ToVector(winner.bands());
    if (bands.empty()) *bands.emplace_back().mutable_result() = winner.result();
    std::string lines;
    for (const v1::Band& band : bands) {
      const std::string& variant = band.result().variant();
      if (variant == kBase) continue;
      const auto number =
          static_cast<size_t>(std::ranges::find(variants, variant) - variants.begin());
      std::string range;
      std::string where = "overall";
      if (!winner.bands().empty()) {
        range = fmt::format(" && count >= {}", band.min_elements());
        const bool open = &band == &bands.back() && family_.GoesOnBeyond(band.max_elements());
        if (!open) range += fmt::format(" && count <= {}", band.max_elements());
        where = fmt::format("from {} to {} items", FormatSize(band.min_elements()),
                            FormatSize(band.max_elements()));
      }
      if (winner.has_shape()) where += " at " + WorkloadName(winner.shape());
      // The overall winner of the reference model is described already.
      if (number != 0 || !range.empty())
        AddPolicy(band.result(), where, number == variants.size() ? here : "", number);
      if (number == variants.size()) variants.push_back(variant);
      lines += fmt::format("  if ({}{}) return {};\n", when, range, number);
      used_.insert(number);
    }
    return lines;
  }

  // Without a `condition`, this only describes another use of an earlier policy.
  void AddPolicy(const v1::Result& result, const std::string& where, const std::string& condition,
                 size_t number) {
    if (result.variant() == kBase) {
      policies_ += Comment("Overall, nothing is proven to beat the default.");
      return;
    }
    policies_ += Comment(fmt::format("Choice {}, {}:", number, where)) + Describe(result);
    if (condition.empty()) return;
    policies_ += fmt::format("    if (Choice == {} && {}) {{\n", number, condition);
    for (const std::string& line :
         family_.PolicyCode(problem_, ParseVariant(family_, problem_, result.variant()))) {
      policies_ += "      " + line + "\n";
    }
    policies_ += "    }\n";
  }

  const Family& family_;
  const v1::Problem& problem_;
  const bool blind_;
  std::set<int> archs_;
  std::string policies_;
  std::string bands_;
  std::string bands_by_model_;
  std::string models_;
  int last_model_ = 0;
  std::map<int, std::vector<std::string>> variants_;  // Holds each architecture's choices.
  std::set<size_t> used_;
};

std::string ProblemCode(std::span<const v1::Answer> answers, std::set<std::string>& includes) {
  const Family& family = GetFamily(answers.front().problem());
  const v1::Problem problem = family.Normalize(answers.front().problem());
  const CubApi api = family.Api(problem);
  includes.insert(api.includes.begin(), api.includes.end());
  Choices choices(family, problem, api.blind_on_host);
  for (const v1::Answer& answer : answers) choices.Add(answer);
  const auto more = [](const std::string& text) { return text.empty() ? "" : ", " + text; };
  const ShapeCode shape = family.info().shape_code != nullptr ? *family.info().shape_code
                                                              : ShapeCode{"", "", "", nullptr};
  using fmt::arg;
  return fmt::format(
      kProblem, arg("problem", ProblemName(problem)), arg("name", Identifier(family, problem)),
      arg("generics", api.generics), arg("inputs", more(shape.inputs)),
      arg("preamble", api.preamble), arg("head", "int Choice" + more(api.template_head)),
      arg("selector_head", api.template_head.empty() ? "class = void" : api.template_head),
      arg("arguments", more(api.template_arguments)), arg("policy", api.policy_type),
      arg("fallback", api.default_selector), arg("policies", choices.policies()),
      arg("find_model", choices.find_model()),
      arg("model", (choices.find_model().empty() ? ", 0" : ", current_model()") +
                       std::string(more(shape.arguments))),
      arg("bands", choices.bands()), arg("cases", choices.cases()),
      arg("parameters", api.parameters + ", std::uint64_t count" + more(api.extra_parameters) +
                            more(shape.parameters)),
      arg("requirements",
          api.requirements.empty()
              ? ""
              : fmt::format("\n        cuda::execution::require({}), ", api.requirements)),
      arg("call", api.call));
}

}  // namespace

bool FitsCubHeader(const v1::Answer& answer) {
  return KindOf(answer.problem()) == KernelKind::kFamily &&
         ArchNumber(answer.environment().gpu().arch()) != 0;
}

std::string FormatCubHeader(const std::vector<v1::Answer>& answers, const std::string& name) {
  CheckNamespace(name);
  std::set<std::string> includes{"atomic",
                                 "cstdint",
                                 "cstring",
                                 "cuda/execution.tune.h",
                                 "cuda/execution.require.h",
                                 "cuda/std/execution",
                                 "cuda/std/limits"};
  std::string body;
  for (auto first = answers.begin(); first != answers.end();) {
    const auto end = std::find_if(first, answers.end(), [&](const v1::Answer& answer) {
      return ProblemName(answer.problem()) != ProblemName(first->problem());
    });
    body += ProblemCode({first, end}, includes);
    first = end;
  }
  std::string text = kHead;
  for (const std::string& include : includes) text += fmt::format("#include <{}>\n", include);
  return text +
         fmt::format("\nnamespace {0} {{\n{1}\n}}  // namespace {0}\n\n#endif\n", name, body);
}

}  // namespace warpsweep

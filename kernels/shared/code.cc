#include "kernels/shared/code.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "kernels/shared/policy.h"

namespace warpsweep::declared {
namespace {

using fmt::arg;

constexpr const char* kReference = R"({includes}
namespace warpsweep::declared {{

{aliases}
{data}
__global__ void Fill(Data d) {{
{fills}}}

__global__ void Inspect(Data d, Findings* findings, Count round) {{
  Count balance = 0;
{checks}  Settle(findings, balance);
}}

}}  // namespace warpsweep::declared
)";

constexpr const char* kLauncher = R"({includes}
namespace warpsweep::declared {{

{aliases}{preamble}
{data}
struct Algorithm {{
  using Arguments = Data;
  using Policy = {policy};
  using Fallback = {fallback};

  template <class Env, class... Tuning>
  static cudaError_t Run(const Data& d, const Env& env, const Tuning&... tuning) {{
    const auto items = static_cast<offset>(d.count);
{names}    const cuda::std::execution::env tuned{{tuning..., {requirements}env}};
    return {call};
  }}
}};

}}  // namespace warpsweep::declared
)";

// CUB's headers need the first include. Variants differ only in template arguments, so that the
// precompiled header of these includes serves them all.
constexpr const char* kDefaultCode = R"(#include <cuda_device_runtime_api.h>
{includes}{own_type}
namespace warpsweep {{

{aliases}{preamble}
using Default = {fallback};
{selectors}
}}  // namespace warpsweep
)";

constexpr const char* kOwnType = R"cuda(#line 1 "source"
{}

#line 1 "warpsweep's checks of the source"
static_assert(sizeof(Item) == {}, "--set bytes must be sizeof(Item)");
static_assert(alignof(Item) <= 16, "Item may be aligned to 16 bytes at most");
static_assert(cuda::std::is_empty_v<Op>, "Op must have no data members");
)cuda";

constexpr const char* kSurvey = R"(
namespace warpsweep::survey {{

constexpr cuda::compute_capability cc{{{major}, {minor}}};
constexpr auto policy = Default{{}}(cc);
extern "C" {{ __device__ int {symbol}[] = {{{values}}}; }}

}}  // namespace warpsweep::survey
)";

std::string Include(const std::string& path) {
  return fmt::format("#include \"kernels/{}.cuh\"\n", path);
}

// Returns the toolkit's headers that declare the aliases' types.
std::vector<std::string> TypeHeaders(const Declaration& declaration) {
  std::vector<std::string> headers;
  for (const Alias& alias : declaration.aliases) {
    if (*alias.type.header != 0 && std::ranges::count(headers, alias.type.header) == 0)
      headers.emplace_back(alias.type.header);
  }
  return headers;
}

// NVRTC lacks <cstdint>, so its sources spell integers as C does.
std::string AliasCode(const Declaration& declaration, bool by_nvrtc, bool with_cub) {
  std::string code;
  for (const auto& [name, type] : declaration.aliases) {
    const bool plain = type.bytes > 0 ? by_nvrtc : !with_cub;
    code += fmt::format("using {} = {};\n", name, plain ? type.c_name : type.std_name);
  }
  return code;
}

// DataOf must keep this layout, in which every member takes 8 bytes.
std::string DataCode(const Declaration& declaration) {
  std::string code = "struct Data {\n  Count count;\n";
  for (const Scalar& scalar : declaration.scalars)
    code += fmt::format("  Count {};\n", scalar.name);
  for (const Buffer& buffer : declaration.buffers)
    code += fmt::format("  {0}* {1};\n  Count {1}_size;\n", buffer.type, buffer.name);
  return code + "};\n";
}

std::string Parameter(const Buffer& buffer) {
  return fmt::format("{}{}* {}", buffer.output() ? "" : "const ", buffer.type, buffer.name);
}

}  // namespace

int ItemBytes(const Declaration& declaration, const Buffer& buffer) {
  const auto alias = std::ranges::find(declaration.aliases, buffer.type, &Alias::name);
  if (alias == declaration.aliases.end()) throw Failed("{} is no alias", buffer.type);
  return alias->type.bytes;
}

std::string ReferenceCode(const Declaration& declaration, const std::string& folder) {
  const std::vector<Buffer>& buffers = declaration.buffers;
  const auto loop = [](const std::string& buffer) {
    return fmt::format("for (Count i = ThreadIndex(); i < d.{}_size; i += GridSize())\n", buffer);
  };
  std::string fills;
  std::string checks;
  const auto check = [&](size_t round, const std::string& buffer, const std::string& checker) {
    checks += fmt::format(
        "  if (round == {}) {}    if (!{}(d, i, balance)) return Blame(findings, {}, i);\n", round,
        loop(buffer), checker, std::ranges::find(buffers, buffer, &Buffer::name) - buffers.begin());
  };
  for (const Buffer& buffer : buffers) {
    if (!buffer.output()) {
      fills += fmt::format("  {}    d.{}[i] = static_cast<{}>({}(d, i));\n", loop(buffer.name),
                           buffer.name, buffer.type, buffer.generator);
    }
    if (!buffer.checker.empty()) check(0, buffer.name, buffer.checker);
  }
  for (size_t r = 0; const Round& round : declaration.rounds)
    check(++r, round.buffer, round.checker);
  return fmt::format(kReference, arg("includes", Include(folder + "/device")),
                     arg("aliases", AliasCode(declaration, true, false)),
                     arg("data", DataCode(declaration)), arg("fills", fills),
                     arg("checks", checks));
}

std::string LauncherCode(const Declaration& declaration, const std::string& folder) {
  std::string includes = fmt::format("#include <cub/device/{}>\n", declaration.header);
  if (std::ranges::any_of(declaration.knobs, [](const Knob& knob) { return knob.info.runtime; }))
    includes += Include("shared/device/settings");
  includes += Include(folder + "/device") + Include("shared/device/launcher");
  std::string names;
  for (const Buffer& buffer : declaration.buffers) {
    if (buffer.passed) names += fmt::format("    {} = d.{};\n", Parameter(buffer), buffer.name);
  }
  for (const Argument& argument : declaration.arguments) {
    names += fmt::format("    const {} {} = {};\n", argument.generic ? "auto" : argument.type,
                         argument.name, argument.value);
  }
  const std::string& required = declaration.requirements;
  return fmt::format(
      kLauncher, arg("includes", includes), arg("aliases", AliasCode(declaration, false, true)),
      arg("preamble", declaration.preamble), arg("data", DataCode(declaration)),
      arg("policy", declaration.policy), arg("fallback", declaration.fallback), arg("names", names),
      arg("requirements", required.empty() ? "" : "cuda::execution::require(" + required + "), "),
      arg("call", declaration.call));
}

std::string QuickCode(const Declaration& declaration, const std::string& folder,
                      const std::string& own_type) {
  std::string includes;
  for (const std::string& header : TypeHeaders(declaration))
    includes += fmt::format("#include <{}>\n", header);
  const int item_bytes = declaration.aliases.front().type.bytes;
  return fmt::format(
      kDefaultCode,
      arg("includes", includes + Include(folder + "/kernels") + Include("shared/device/selectors")),
      arg("own_type", own_type.empty() ? "" : fmt::format(kOwnType, own_type, item_bytes)),
      arg("aliases", AliasCode(declaration, true, true)), arg("preamble", declaration.preamble),
      arg("fallback", declaration.fallback), arg("selectors", SelectorTemplates(declaration)));
}

std::string TuningCode(const Declaration& declaration) {
  return fmt::format(kDefaultCode,
                     arg("includes", fmt::format("#include <cub/device/dispatch/tuning/{}>\n",
                                                 declaration.tuning)),
                     arg("own_type", ""), arg("aliases", AliasCode(declaration, true, true)),
                     arg("preamble", declaration.preamble), arg("fallback", declaration.fallback),
                     arg("selectors", ""));
}

std::string SurveyCode(const Declaration& declaration, int arch) {
  return fmt::format(kSurvey, arg("major", arch / 10), arg("minor", arch % 10),
                     arg("symbol", kSurveySymbol),
                     arg("values", Join(ReadBack(declaration), ",\n  ")));
}

CubApi ApiOf(const Declaration& declaration) {
  const Exported& exported = declaration.exported;
  CubApi api{
      .includes = TypeHeaders(declaration),
      .template_head = exported.template_head,
      .template_arguments = exported.template_arguments,
      .policy_type = declaration.policy,
      .default_selector = declaration.fallback,
      .preamble = AliasCode(declaration, false, true) + declaration.preamble + exported.preamble,
      .requirements = declaration.requirements,
      .call = declaration.call,
      .blind_on_host = declaration.blind_on_host};
  api.includes.insert(api.includes.end(), {"cub/device/" + declaration.header, "cuda/functional"});
  std::vector<std::string> parameters;
  for (const Buffer& buffer : declaration.buffers) {
    if (buffer.passed) parameters.push_back(Parameter(buffer));
  }
  api.parameters = Join(parameters);
  parameters.clear();
  for (const Argument& argument : declaration.arguments) {
    parameters.push_back(argument.type + " " + argument.name);
    if (argument.generic) api.generics += fmt::format("class {}, ", argument.type);
  }
  api.extra_parameters = Join(parameters);
  return api;
}

std::vector<uint64_t> DataOf(const Declaration& declaration, const Workload& workload,
                             const std::vector<void*>& addresses) {
  std::vector<uint64_t> words{Elements(workload)};
  for (const Scalar& scalar : declaration.scalars) words.push_back(scalar.value(workload));
  for (size_t b = 0; b < addresses.size(); ++b) {
    words.push_back(reinterpret_cast<uintptr_t>(addresses[b]));
    words.push_back(declaration.buffers[b].Items(workload));
  }
  return words;
}

}  // namespace warpsweep::declared

#include "kernels/shared/policy.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace warpsweep::declared {
namespace {

constexpr const char* kLean = "warpsweep::Lean<";
constexpr const char* kDefault = "warpsweep::Default";

// Without a selector, the call is CUB's default whatever is declared.
constexpr const char* kUntuned = "WARPSWEEP_UNTUNED";

constexpr const char* kSelectorTemplate = R"(
template <{parameters}>
struct Tuned{name} {{
  __host__ __device__ constexpr {policy} operator()(cuda::compute_capability cc) const {{
    {policy} policy = Default{{}}(cc);
    {statements}
    return policy;
  }}
}};
)";

// Holds what a variant does to one knob's fields.
struct Turn {
  const Knob* knob;
  bool applies;
  int value;  // This is the effective value, or 0 if the knob does not apply.

  // A run-time value is always set, since all its values must give the same kernel.
  bool sets() const { return applies || knob->info.runtime; }

  std::string Code(const Field& field, bool searching = false) const {
    if (searching && knob->info.runtime) return "warpsweep::kAtRunTime";
    return field.choices.empty() ? std::to_string(value * field.scale) : field.choices.at(value);
  }

  std::string Word() const {
    if (!knob->words.empty()) return knob->words.at(value);
    const std::string code = Code(knob->fields.front());
    return code.substr(code.rfind(':') + 1);
  }
};

const Method& MethodOf(const Declaration& declaration, const v1::Variant& variant) {
  const auto method = std::ranges::find(declaration.methods, variant.algorithm(), &Method::name);
  return method == declaration.methods.end() ? declaration.methods.front() : *method;
}

std::vector<Turn> TurnsOf(const Declaration& declaration, const v1::Variant& variant) {
  const Values values(variant);
  const std::string& method = MethodOf(declaration, variant).name;
  std::vector<Turn> turns;
  for (const Knob& knob : declaration.knobs) {
    if (knob.method != method) continue;
    const int given =
        knob.info.optional ? values[knob.info.name] : IntParam(variant, knob.info.name);
    turns.push_back({&knob, true, given});
  }
  // The rules may rely on every parameter being there, which IntParam has now checked.
  for (Turn& turn : turns) {
    turn.applies = !turn.knob->applies || turn.knob->applies(values);
    if (turn.knob->effective) turn.value = turn.knob->effective(values);
    if (!turn.applies) turn.value = 0;
  }
  return turns;
}

std::vector<std::string> Statements(const Declaration& declaration, const Method& method,
                                    const std::vector<Turn>& turns, bool searching) {
  std::vector<std::string> statements = method.statements;
  for (const Turn& turn : turns) {
    if (!turn.sets()) continue;
    for (const Field& field : turn.knob->fields) {
      statements.push_back(fmt::format("policy.{}{} = {};", declaration.part, field.path,
                                       turn.Code(field, searching)));
    }
  }
  statements.insert(statements.end(), declaration.statements.begin(), declaration.statements.end());
  return statements;
}

std::string Selector(const Declaration& declaration, const Method& method,
                     const std::vector<Turn>& turns, bool searching) {
  if (!declaration.quick)
    return "WARPSWEEP_TUNED(" + Join(Statements(declaration, method, turns, searching), " ") + ")";
  std::vector<std::string> arguments;
  for (const Turn& turn : turns) {
    for (const Field& field : turn.knob->fields)
      arguments.push_back(turn.sets() ? turn.Code(field, searching) : "warpsweep::kKeep");
  }
  return fmt::format("warpsweep::Tuned{}<{}>", method.name, Join(arguments));
}

std::string Text(const Method& method, const std::vector<Turn>& turns, const Values& values) {
  std::string text = method.text;
  for (const Turn& turn : turns) {
    const ParameterInfo& info = turn.knob->info;
    const bool named = absl::StrReplaceAll({{"{" + info.name + "}", turn.Word()}}, &text) > 0;
    if (named || !turn.applies || (info.optional && values[info.name] == 0)) continue;
    text += (text.empty() ? "" : ", ") + turn.knob->fields.front().path + " " + turn.Word();
  }
  return text;
}

uint64_t TileItems(const std::vector<Turn>& turns) {
  const auto first = [&](std::string_view name) -> uint64_t {
    for (const Turn& turn : turns) {
      const Field& field = turn.knob->fields.front();
      if (turn.applies && field.path.ends_with(name)) return int64_t{turn.value} * field.scale;
    }
    return 0;
  };
  return first("threads_per_block") * first("items_per_thread");
}

std::string ValueIn(const Declaration& declaration, const Knob& knob) {
  if (!knob.nominal.empty()) return knob.nominal;
  const Field& field = knob.fields.front();
  const std::string path = "policy." + declaration.part + field.path;
  if (field.choices.empty()) return fmt::format("static_cast<int>({}) / {}", path, field.scale);
  std::string code;
  for (size_t i = 0; i < field.choices.size(); ++i)
    code += fmt::format("{} == {} ? {} : ", path, field.choices[i], i);
  return code + std::to_string(kUnknownValue);
}

}  // namespace

std::optional<Policy> PolicyOf(const Declaration& declaration, const v1::Variant& variant) {
  const std::optional<Quick>& quick = declaration.quick;
  if (variant.name() == kBase) {
    const std::string selector = quick ? kDefault : kUntuned;
    return Policy{"CUB's default", selector, quick && quick->lean ? LeanBase() : selector};
  }
  const Values values(variant);
  const Method& method = MethodOf(declaration, variant);
  const std::vector<Turn> turns = TurnsOf(declaration, variant);
  const auto is_multiple = [](const Turn& turn) { return turn.value % turn.knob->multiple == 0; };
  if (!std::ranges::all_of(turns, is_multiple) || (declaration.legal && !declaration.legal(values)))
    return std::nullopt;
  Policy policy{Text(method, turns, values), Selector(declaration, method, turns, false)};
  for (const Turn& turn : turns) {
    if (turn.knob->info.runtime) {
      policy.settings.push_back(turn.value);
    } else if (turn.knob->fields.front().choices.empty()) {
      policy.shape += std::to_string(turn.value) + " ";
    }
  }
  policy.tile = TileItems(turns);
  policy.search_selector =
      policy.settings.empty() ? policy.selector : Selector(declaration, method, turns, true);
  if (quick && quick->lean && quick->lean(values))
    policy.search_selector = kLean + policy.search_selector + ">";
  return policy;
}

bool IsLean(const std::string& selector) { return selector.starts_with(kLean); }

std::string LeanBase() { return fmt::format("{}{}>", kLean, kDefault); }

std::vector<std::string> ExportedStatements(const Declaration& declaration,
                                            const v1::Variant& variant) {
  const Method& method = MethodOf(declaration, variant);
  std::vector<std::string> statements =
      Statements(declaration, method, TurnsOf(declaration, variant), false);
  if (method.guard.empty()) return statements;
  statements.insert(statements.begin(), "const auto usual = policy;");
  statements.push_back(fmt::format("if (!{}) policy = usual;", method.guard));
  return statements;
}

std::string SelectorTemplates(const Declaration& declaration) {
  std::string code;
  for (const Method& method : declaration.methods) {
    std::vector<std::string> parameters;
    std::vector<std::string> statements = method.statements;
    for (const Knob& knob : declaration.knobs) {
      if (knob.method != method.name) continue;
      for (const Field& field : knob.fields) {
        statements.push_back(
            fmt::format("Set(policy.{}{}, V{});", declaration.part, field.path, parameters.size()));
        parameters.push_back(fmt::format("auto V{}", parameters.size()));
      }
    }
    std::ranges::copy(declaration.statements, std::back_inserter(statements));
    code += fmt::format(kSelectorTemplate, fmt::arg("parameters", Join(parameters)),
                        fmt::arg("name", method.name), fmt::arg("policy", declaration.policy),
                        fmt::arg("statements", Join(statements, "\n    ")));
  }
  return code;
}

std::vector<std::string> ReadBack(const Declaration& declaration) {
  std::vector<std::string> values;
  for (const Method& method : declaration.methods) {
    for (const Knob& knob : declaration.knobs) {
      if (knob.method != method.name) continue;
      // An optional parameter of 0 stands for CUB's own choice.
      const std::string value = knob.info.optional ? "0" : ValueIn(declaration, knob);
      values.push_back(method.used.empty()
                           ? value
                           : fmt::format("{} ? ({}) : {}", method.used, value, kUnknownValue));
    }
  }
  return values;
}

}  // namespace warpsweep::declared

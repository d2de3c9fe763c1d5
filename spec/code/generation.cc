// These methods of Code write a variant's translation units.

#include <algorithm>
#include <cmath>

#include "spec/code/code.h"
#include "spec/code/code_text.h"
#include "spec/code/kernel_sites.h"

namespace warpsweep::spec {
namespace {

std::string Literal(const Object& value) {
  if (value.kind() == Object::Kind::kBool) return value.IsTrue() ? "true" : "false";
  const std::string text = value.ToString();
  if (value.IsNumber() ? !std::isfinite(value.AsFloat()) : !IsPlainCode(value.AsString())) {
    throw BadInput("{} cannot stand in code; give a finite number or a plain name", Quote(text));
  }
  return text;
}

// Blanks the lines that say "#pragma unroll NAME" with one of the names.
std::string WithoutPragmas(std::string_view text, const std::set<std::string>& names) {
  if (names.empty()) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    std::string squeezed(line.substr(0, std::min(line.find("//"), size_t{400})));
    std::erase_if(squeezed, [](char c) { return c <= ' ' || c == '(' || c == ')'; });
    constexpr std::string_view kPragma = "#pragmaunroll";
    if (!squeezed.starts_with(kPragma) || !names.contains(squeezed.substr(kPragma.size()))) {
      out += line;
    }
    out += '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return out;
}

}  // namespace

std::string Code::Substitute(std::string_view callee, Slots slots) const {
  std::string name;
  ForEachPart(callee, [&](std::string_view part, bool /*word*/) {
    const auto axis =
        std::ranges::find(axes_in_names_, part,
                          [&](uint32_t slot) -> std::string_view { return scope_.names()[slot]; });
    if (axis != axes_in_names_.end() && name.find('<') != std::string::npos) {
      name += Literal(slots[*axis]);
      return;
    }
    const auto& parameters = message_.parameters();
    const auto named = std::ranges::find_if(
        parameters, [&](const auto& p) { return part == p.name() || part == Identifier(p); });
    name += named == parameters.end() ? part : Literal(slots[named - parameters.begin()]);
  });
  if (!IsPlainCode(name)) throw BadInput("{} is no kernel's name; shorten it", Quote(name));
  return name;
}

Literals Code::Evaluate(std::vector<Object>& slots, Budget& budget) const {
  scope_.Derive(std::vector(needs_.begin(), needs_.end()), slots, budget);
  Literals values;
  for (int i = 0; i < message_.parameters_size(); ++i) {
    if (defined_[i]) values[Identifier(message_.parameters(i))] = Literal(slots[i]);
  }
  for (size_t i = 0; i < macros_.size(); ++i) {
    const Object value = macros_[i].Evaluate(slots, budget);
    values[message_.macros(static_cast<int>(i)).name()] =
        At(macros_[i].label(), [&] { return Literal(value); });
  }
  return values;
}

Literals Code::Definitions(std::vector<Object> slots) const {
  Budget budget(kMaxEvaluationSteps);
  return Evaluate(slots, budget);
}

std::vector<std::string> Code::Notes(std::vector<Object> base_slots) const {
  const Literals base = Definitions(std::move(base_slots));
  std::vector<std::string> notes = replacements_.value().Notes(base);
  for (const MacroOption& macro : options_.macros) {
    if (macro.value && base.contains(macro.head) && macro.head != "NDEBUG")
      notes.push_back(fmt::format("the option -D{} is replaced by the spec's values", macro.head));
  }
  return notes;
}

// Returns the lines that go before a unit's sources.
std::string Code::Preamble(const Files& unit, const Literals& values) const {
  const Replacements& replacements = replacements_.value();
  // Without the first pragma, the definitions would be part of the precompiled header. The second
  // silences NVRTC's claim that #line prevents one, which is not so after the first.
  std::string text = "#pragma nv_hdrstop\n#pragma nv_diag_suppress 20283\n";
  text += "#line 1 \"warpsweep parameters\"\n";
  // Where the macro is of no use, a reference in the source is the base's own program.
  if (reference_ && (words_.contains(kReferenceMacro) || pastes_))
    text += fmt::format("#define {} 1\n", kReferenceMacro);
  for (const MacroOption& macro : options_.macros) {
    if (values.contains(macro.head)) text += fmt::format("#undef {}\n", macro.head);
  }
  const auto define = [&](const std::string& name, bool macro) {
    if (!values.contains(name) || replacements.Defines(unit, name)) return;
    text += macro || replacements.HasConstant(name)
                ? fmt::format("#define {} {}\n", name, values.at(name))
                : fmt::format("constexpr auto {} = {};\n", name, values.at(name));
  };
  for (int i = 0; i < message_.parameters_size(); ++i) {
    const v1::SpecParameter& parameter = message_.parameters(i);
    if (defined_[i]) define(Identifier(parameter), parameter.kind() == v1::PARAMETER_KIND_MACRO);
  }
  for (const v1::SpecDefinition& macro : message_.macros()) define(macro.name(), true);
  for (const std::string& name : options_.includes) text += fmt::format("#include \"{}\"\n", name);
  return text;
}

std::string Code::Text(const Files& unit, size_t prefix, const Literals& values) const {
  std::set<std::string> not_unrolled;
  for (const v1::SpecParameter& parameter : message_.parameters()) {
    if (parameter.kind() != v1::PARAMETER_KIND_UNROLL) continue;
    const std::string& value = values.at(Identifier(parameter));
    if (value == "0" || value == "0.0" || value == "false")
      not_unrolled.insert(Identifier(parameter));
  }
  std::string text = unit[0]->text().substr(0, prefix);
  auto line = std::ranges::count(text, '\n') + 1;
  text += Preamble(unit, values);
  for (const v1::SpecFile* file : unit) {
    const std::string whole = replacements_.value().Apply(*file, values);
    text += fmt::format(
        "#line {} \"{}\"\n{}\n\n", std::exchange(line, 1), file->name(),
        WithoutPragmas(std::string_view(whole).substr(std::exchange(prefix, 0)), not_unrolled));
  }
  return text;
}

void Code::Bound(Slots slots, Budget& budget, Compilation& out) const {
  for (const auto& [name, bounds] : launch_bounds_) {
    std::vector<std::string> numbers;
    for (const Expression& bound : bounds)
      numbers.push_back(std::to_string(bound.Whole(slots, budget, "a launch bound", 0, 1024)));
    if (numbers.front() == "0") continue;
    const std::string& arguments = out.launch_bounds[name] = Join(numbers);
    for (const v1::SpecFile* header : bounded_headers_)
      out.headers.emplace(header->name(), header->text());
    out.source = WithLaunchBounds(out.source, name, arguments);
    for (SourceFile& other : out.others) other.text = WithLaunchBounds(other.text, name, arguments);
    for (auto& [header, text] : out.headers) text = WithLaunchBounds(text, name, arguments);
  }
}

Compilation Code::Generate(std::vector<Object> slots) const {
  if (message_.has_cubin()) {
    Compilation named{.name = "the cubin"};
    for (const WrittenCallee& written : callees_) named.callees.push_back(written.callee);
    for (const uint32_t buffer : symbols_)
      named.symbols.push_back("&" + message_.buffers(static_cast<int>(buffer)).symbol());
    return named;
  }
  Budget budget(kMaxEvaluationSteps);
  const Literals values = Evaluate(slots, budget);
  const Replacements& replacements = replacements_.value();
  Compilation out{.name = units_[0][0]->name(),
                  .source = Text(units_[0], prefix_, values),
                  .options = options_.flags};
  for (const Files& unit : std::span(units_).subspan(1))
    out.others.push_back({unit[0]->name(), Text(unit, 0, values)});
  for (const v1::SpecFile& header : message_.headers()) {
    if (replacements.Changes(header))
      out.headers[header.name()] = replacements.Apply(header, values);
  }
  Bound(slots, budget, out);
  const int64_t registers =
      max_registers_ ? max_registers_->Whole(slots, budget, "the register limit", 0, 255) : 0;
  if (max_registers_)
    std::erase_if(out.options, [](const auto& o) { return o.starts_with("--maxrregcount"); });
  if (registers > 0) out.options.push_back(fmt::format("--maxrregcount={}", registers));
  for (const WrittenCallee& written : callees_) {
    out.callees.emplace_back(written.callee).name =
        At(written.where, [&] { return Substitute(written.callee.name, slots); });
  }
  for (const uint32_t buffer : symbols_) {
    out.symbols.push_back("&" + message_.buffers(static_cast<int>(buffer)).symbol());
  }
  return out;
}

}  // namespace warpsweep::spec

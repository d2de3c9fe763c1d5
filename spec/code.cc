#include "spec/code.h"

#include <algorithm>
#include <cmath>

#include "spec/code_text.h"

namespace warpsweep::spec {
namespace {

constexpr const char* kReferenceMacro = "WARPSWEEP_REFERENCE";
constexpr size_t kNone = std::string_view::npos;

const std::string& Identifier(const v1::SpecParameter& parameter) {
  return parameter.identifier().empty() ? parameter.name() : parameter.identifier();
}

bool IsDefined(const v1::SpecParameter& parameter) {
  return parameter.kind() != v1::PARAMETER_KIND_TEMPLATE &&
         parameter.kind() != v1::PARAMETER_KIND_RUNTIME;
}

// Such macros configure the toolkit's own headers.
bool ConfiguresLibrary(std::string_view name) {
  const auto prefixes = {"_", "CUB_", "CUDA_", "CCCL_", "THRUST_", "LIBCUDACXX_", "NV_", "NDEBUG"};
  return std::ranges::any_of(prefixes, [&](const char* p) { return name.starts_with(p); });
}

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

// Of a line without its spaces. One that opens a comment does not end where the line does.
bool IsWholeInclude(std::string_view line) {
  return (line.starts_with("#include<") || line.starts_with("#include\"")) &&
         (line.rfind("/*") == kNone || line.ends_with("*/"));
}

}  // namespace

Code::Code(const v1::KernelSpec& message, const Scope& scope, std::vector<v1::SpecText> kernels,
           bool reference)
    : message_(message),
      scope_(scope),
      kernels_(std::move(kernels)),
      reference_(reference),
      sources_(reference && !message.reference_sources().empty() ? message.reference_sources()
                                                                 : message.sources()) {
  ReadOptions();
  const auto read = [&](std::string_view text) {
    pastes_ = pastes_ || text.find("##") != kNone;
    ForEachPart(text, [&](std::string_view part, bool word) {
      if (word && !words_.contains(part)) words_.emplace(part);
    });
  };
  for (const v1::SpecFile& file : sources_) read(file.text());
  // A reference in files of its own seldom includes the headers that declare the kernel's symbols.
  const Words own_words = &sources_ == &message.sources() ? Words() : words_;
  for (const v1::SpecFile& file : message.headers()) read(file.text());
  for (const std::string& option : options_) read(option.substr(2));
  for (int i = 0; i < message.buffers_size(); ++i) {
    const std::string& symbol = message.buffers(i).symbol();
    const std::string last = Split(symbol, ':').back();
    if (symbol.empty() || (!own_words.empty() && !own_words.contains(last))) continue;
    if (!words_.contains(last) && !pastes_) {
      throw BadAt(message.buffers(i).where(),
                  "the source has no symbol {}; declare it __constant__", symbol);
    }
    symbols_.push_back(i);
  }
  ReadKernels();
  prefix_ = ConstantPrefix(ReadDefinitions());
}

void Code::ReadOptions() {
  CheckCount(message_.where(), "compiler options", message_.options_size());
  for (const v1::SpecText& given : message_.options()) {
    const auto option = At(given.where(), [&] { return NormalizeOption(given.text()); });
    if (option && std::ranges::count(options_, *option) == 0) options_.push_back(*option);
  }
  if (std::ranges::none_of(options_, [](const auto& o) { return o.starts_with("--std="); })) {
    options_.emplace_back("--std=c++17");
  }
}

void Code::ReadKernels() {
  for (const v1::SpecText& kernel : kernels_) {
    ForEachPart(kernel.text(), [&](std::string_view part, bool /*word*/) {
      words_.emplace(part);
      for (int i = 0; i < message_.parameters_size(); ++i) {
        const v1::SpecParameter& parameter = message_.parameters(i);
        if (part != parameter.name() && part != Identifier(parameter)) continue;
        if (parameter.kind() == v1::PARAMETER_KIND_RUNTIME) {
          throw BadAt(kernel.where(),
                      "a kernel's name cannot depend on the run-time parameter {}; make it a "
                      "template parameter",
                      parameter.name());
        }
        needs_.insert(i);
      }
    });
  }
}

Expression Code::Compile(const v1::SpecText& text, std::string_view what) {
  Expression expression = scope_.Compile(text, kOnCompileTime, what);
  for (const uint32_t slot : scope_.Needs(expression)) needs_.insert(slot);
  return expression;
}

Code::Words Code::ReadDefinitions() {
  Words defined{kReferenceMacro};
  const auto define = [&](const std::string& where, const std::string& name) {
    CheckName(where, name);
    if (!defined.insert(name).second) {
      throw BadAt(where, "{} is defined twice; rename or remove one", name);
    }
  };
  for (const v1::SpecParameter& parameter : message_.parameters()) {
    if (IsDefined(parameter)) define(parameter.where(), Identifier(parameter));
  }
  CheckCount(message_.where(), "macros", message_.macros_size());
  for (const v1::SpecDefinition& macro : message_.macros()) {
    define(macro.value().where(), macro.name());
    macros_.push_back(Compile(macro.value(), "a macro"));
  }
  if (message_.has_max_registers()) {
    max_registers_ = Compile(message_.max_registers(), "the register limit");
  }
  return defined;
}

// The leading #includes that the definitions cannot affect, which NVRTC precompiles once.
size_t Code::ConstantPrefix(const Words& defined) const {
  if (std::ranges::any_of(defined, ConfiguresLibrary)) return 0;
  bool headers_vary = false;
  const auto read = [&](std::string_view text) {
    headers_vary = headers_vary || text.find("##") != kNone;
    ForEachPart(text, [&](std::string_view part, bool /*word*/) {
      headers_vary = headers_vary || defined.contains(part);
    });
  };
  for (const v1::SpecFile& header : message_.headers()) read(header.text());
  for (const std::string& option : options_) read(option.substr(2));
  const std::string_view text = sources_[0].text();
  size_t prefix = 0;
  size_t includes = 0;
  for (size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != kNone;) {
    const bool block_comment = text.substr(at).starts_with("/*");
    const size_t end = block_comment ? text.find("*/", at + 2) : text.find('\n', at);
    if (end == kNone) break;
    std::string line(text.substr(at, end - at));
    at = end + (block_comment ? 2 : 1);
    if (block_comment) continue;
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
    if (line.ends_with('\\')) break;
    if (line.starts_with("//") || line == "#pragmaonce") continue;
    if (!IsWholeInclude(line)) break;
    const auto included = [&](const v1::SpecFile& header) {
      std::string name = header.name();
      std::erase(name, ' ');
      return line.find(name) != kNone;
    };
    if (headers_vary && std::ranges::any_of(message_.headers(), included)) break;
    prefix = at;
    if (++includes == kMaxItems) break;
  }
  return prefix;
}

bool Code::Uses(size_t parameter) const {
  const v1::SpecParameter& declared = message_.parameters(static_cast<int>(parameter));
  const std::string& name = Identifier(declared);
  return needs_.contains(static_cast<uint32_t>(parameter)) ||
         (IsDefined(declared) && (pastes_ || ConfiguresLibrary(name) || words_.contains(name)));
}

std::string Code::Substitute(std::string_view kernel, Slots slots) const {
  std::string name;
  ForEachPart(kernel, [&](std::string_view part, bool /*word*/) {
    const auto& parameters = message_.parameters();
    const auto named = std::ranges::find_if(
        parameters, [&](const auto& p) { return part == p.name() || part == Identifier(p); });
    name += named == parameters.end() ? part : Literal(slots[named - parameters.begin()]);
  });
  if (!IsPlainCode(name)) throw BadInput("{} is no kernel's name; shorten it", Quote(name));
  return name;
}

Compilation Code::Generate(std::vector<Object> slots) const {
  Budget budget(kMaxEvaluationSteps);
  scope_.Derive(std::vector(needs_.begin(), needs_.end()), slots, budget);
  const std::string_view prefix = std::string_view(sources_[0].text()).substr(0, prefix_);
  Compilation out{.name = sources_[0].name(), .source = std::string(prefix), .options = options_};
  // Without the first pragma, the definitions would be part of the precompiled header. The second
  // silences NVRTC's claim that #line prevents one, which is not so after the first.
  out.source += "#pragma nv_hdrstop\n#pragma nv_diag_suppress 20283\n";
  out.source += "#line 1 \"warpsweep parameters\"\n";
  if (reference_) out.source += fmt::format("#define {} 1\n", kReferenceMacro);
  std::set<std::string> not_unrolled;
  for (int i = 0; i < message_.parameters_size(); ++i) {
    const v1::SpecParameter& parameter = message_.parameters(i);
    const std::string& name = Identifier(parameter);
    if (parameter.kind() == v1::PARAMETER_KIND_MACRO) {
      out.source += fmt::format("#define {} {}\n", name, Literal(slots[i]));
    } else if (IsDefined(parameter)) {
      out.source += fmt::format("constexpr auto {} = {};\n", name, Literal(slots[i]));
    }
    if (parameter.kind() == v1::PARAMETER_KIND_UNROLL && !slots[i].IsTrue())
      not_unrolled.insert(name);
  }
  for (size_t i = 0; i < macros_.size(); ++i) {
    const Object value = macros_[i].Evaluate(slots, budget);
    out.source += fmt::format("#define {} {}\n", message_.macros(static_cast<int>(i)).name(),
                              At(macros_[i].label(), [&] { return Literal(value); }));
  }
  for (const v1::SpecFile& file : sources_) {
    const std::string_view done = &file == &*sources_.begin() ? prefix : "";
    out.source += fmt::format(
        "#line {} \"{}\"\n{}\n\n", std::ranges::count(done, '\n') + 1, file.name(),
        WithoutPragmas(std::string_view(file.text()).substr(done.size()), not_unrolled));
  }
  const int64_t registers =
      max_registers_ ? max_registers_->Whole(slots, budget, "the register limit", 0, 255) : 0;
  if (registers > 0) out.options.push_back(fmt::format("--maxrregcount={}", registers));
  for (const v1::SpecText& kernel : kernels_) {
    out.kernels.push_back(At(kernel.where(), [&] { return Substitute(kernel.text(), slots); }));
  }
  for (const uint32_t buffer : symbols_) {
    out.symbols.push_back("&" + message_.buffers(static_cast<int>(buffer)).symbol());
  }
  return out;
}

}  // namespace warpsweep::spec

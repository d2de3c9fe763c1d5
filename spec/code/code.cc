#include "spec/code/code.h"

#include <algorithm>

#include "spec/code/code_text.h"
#include "spec/code/kernel_sites.h"

namespace warpsweep::spec {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsDefined(const v1::SpecParameter& parameter) {
  return parameter.kind() != v1::PARAMETER_KIND_TEMPLATE &&
         parameter.kind() != v1::PARAMETER_KIND_RUNTIME;
}

// Such macros configure the toolkit's own headers.
bool ConfiguresLibrary(std::string_view name) {
  const auto prefixes = {"_", "CUB_", "CUDA_", "CCCL_", "THRUST_", "LIBCUDACXX_", "NV_", "NDEBUG"};
  return std::ranges::any_of(prefixes, [&](const char* p) { return name.starts_with(p); });
}

// `line` has no spaces. An #include that opens a comment does not end where its line does.
bool IsWholeInclude(std::string_view line) {
  return (line.starts_with("#include<") || line.starts_with("#include\"")) &&
         (line.rfind("/*") == kNone || line.ends_with("*/"));
}

std::string_view TemplateArguments(std::string_view callee) {
  return callee.substr(std::min(callee.find('<'), callee.size()));
}

}  // namespace

const std::string& Identifier(const v1::SpecParameter& parameter) {
  return parameter.identifier().empty() ? parameter.name() : parameter.identifier();
}

Words TunedNames(const v1::KernelSpec& message) {
  Words names;
  for (const v1::SpecParameter& parameter : message.parameters()) {
    if (IsDefined(parameter)) names.insert(Identifier(parameter));
  }
  for (const v1::SpecDefinition& macro : message.macros()) names.insert(macro.name());
  return names;
}

Code::Code(const v1::KernelSpec& message, const Scope& scope, const BuildOptions& options,
           std::vector<WrittenCallee> callees, bool reference)
    : message_(message),
      scope_(scope),
      options_(options),
      callees_(std::move(callees)),
      reference_(reference),
      sources_(reference && !message.reference_sources().empty() ? message.reference_sources()
                                                                 : message.sources()) {
  ReadWords();
  ReadSymbols();
  ReadCallees();
  ReadLaunchBounds();
  const Words defined = ReadDefinitions();
  if (message.has_cubin()) return;
  GroupSources();
  if (bounded_headers_.empty()) prefix_ = ConstantPrefix(defined);
}

void Code::ReadLaunchBounds() {
  for (const WrittenCallee& written : callees_) {
    if (written.launch_bounds.empty()) continue;
    const std::string name(PlainName(written.callee.name));
    const auto declares = [&](const v1::SpecFile& file) {
      return Mentions(file.text(), name) && !FindKernelSites(Tokenize(file.text()), name).empty();
    };
    bool found = std::ranges::any_of(sources_, declares);
    for (const v1::SpecFile& header : message_.headers()) {
      if (!declares(header)) continue;
      bounded_headers_.push_back(&header);
      found = true;
    }
    const std::string& where = written.launch_bounds.front().where();
    if (!found)
      throw BadAt(where, "no file spells out `__global__ ... {}(`, so it cannot get bounds", name);
    if (launch_bounds_.contains(name))
      throw BadAt(where, "all instances of {} share their launch bounds; give them once", name);
    for (const v1::SpecText& bound : written.launch_bounds)
      launch_bounds_[name].push_back(Compile(bound, "a launch bound"));
  }
}

void Code::ReadWords() {
  const auto read = [&](std::string_view text) {
    pastes_ = pastes_ || text.find("##") != kNone;
    ForEachPart(text, [&](std::string_view part, bool word) {
      if (word && !words_.contains(part)) words_.emplace(part);
    });
  };
  for (const v1::SpecFile& file : sources_) read(file.text());
  for (const v1::SpecFile& file : message_.headers()) {
    read(file.text());
    has_blobs_ = has_blobs_ || file.has_blob();
  }
  for (const MacroOption& macro : options_.macros) read(macro.value.value_or(""));
}

void Code::ReadSymbols() {
  for (int i = 0; i < message_.buffers_size(); ++i) {
    const std::string& symbol = message_.buffers(i).symbol();
    if (symbol.empty()) continue;
    const std::string last = Split(symbol, ':').back();
    const auto has_it = [&](const v1::SpecFile& file) { return Mentions(file.text(), last); };
    // A reference in files of its own seldom includes the headers that declare the kernel's
    // symbols.
    if (&sources_ != &message_.sources() && std::ranges::none_of(sources_, has_it)) continue;
    if (!words_.contains(last) && !pastes_ && !has_blobs_ && !message_.has_cubin()) {
      throw BadAt(message_.buffers(i).where(),
                  "the source has no symbol {}; declare it __constant__", symbol);
    }
    symbols_.push_back(i);
  }
}

void Code::ReadCallees() {
  for (const WrittenCallee& written : callees_) {
    has_launcher_ = has_launcher_ || written.callee.launcher;
    for (int a = 0; a < message_.axes_size(); ++a) {
      if (Mentions(TemplateArguments(written.callee.name), message_.axes(a).name()))
        axes_in_names_.insert(message_.parameters_size() + a);
    }
    for (int i = 0; i < message_.parameters_size(); ++i) {
      const v1::SpecParameter& parameter = message_.parameters(i);
      const std::string& name = written.callee.name;
      if (!Mentions(name, parameter.name()) && !Mentions(name, Identifier(parameter))) continue;
      if (parameter.kind() == v1::PARAMETER_KIND_RUNTIME) {
        throw BadAt(written.where,
                    "a kernel's name cannot depend on the run-time parameter {}; make it a "
                    "template parameter",
                    parameter.name());
      }
      in_names_.insert(i);
    }
  }
}

Expression Code::Compile(const v1::SpecText& text, std::string_view what) {
  Expression expression = scope_.Compile(text, kOnCompileTime | kOnWorkload, what);
  for (const uint32_t slot : scope_.Needs(expression)) needs_.insert(slot);
  return expression;
}

Words Code::ReadDefinitions() {
  Words defined{kReferenceMacro};
  const auto define = [&](const std::string& where, const std::string& name) {
    CheckName(where, name);
    if (!defined.insert(name).second) {
      throw BadAt(where, "{} is defined twice; rename or remove one", name);
    }
  };
  Words macros = TunedNames(message_);
  for (const v1::SpecParameter& parameter : message_.parameters()) {
    if (IsDefined(parameter)) define(parameter.where(), Identifier(parameter));
    if (parameter.kind() != v1::PARAMETER_KIND_MACRO) macros.erase(Identifier(parameter));
  }
  CheckCount(message_.where(), "macros", message_.macros_size());
  for (const v1::SpecDefinition& macro : message_.macros()) {
    define(macro.value().where(), macro.name());
    macros_.push_back(Compile(macro.value(), "a macro"));
  }
  if (message_.has_max_registers()) {
    max_registers_ = Compile(message_.max_registers(), "the register limit");
  }
  for (const MacroOption& macro : options_.macros) {
    if (macro.value) macros.insert(macro.name());
  }
  Replacements& replacements = replacements_.emplace(TunedNames(message_), std::move(macros));
  for (const v1::SpecFile& file : sources_) replacements.Add(file, false);
  for (const v1::SpecFile& file : message_.headers()) replacements.Add(file, true);

  for (int i = 0; i < message_.parameters_size(); ++i) {
    const v1::SpecParameter& parameter = message_.parameters(i);
    const std::string& name = Identifier(parameter);
    // A macro would break a template's own parameter, and keep variants from sharing a compile.
    const bool unread = !words_.contains(name) && !pastes_ && !ConfiguresLibrary(name);
    // The reference's name has no such argument, but its file may still hold the kernel's template.
    const bool argument =
        parameter.kind() == v1::PARAMETER_KIND_MACRO &&
        (in_names_.contains(i) ? unread || replacements.IsTemplateParameter(name)
                               : reference_ && replacements.IsTemplateParameter(name));
    defined_.push_back(IsDefined(parameter) && !argument);
    if (argument) defined.erase(name);
  }
  return defined;
}

void Code::GroupSources() {
  const bool apart = has_launcher_ || options_.relocatable;
  for (const v1::SpecFile& file : sources_) {
    if (apart || units_.empty()) units_.emplace_back();
    units_.back().push_back(&file);
  }
  const auto holder = std::ranges::find_if(units_, [&](const Files& unit) {
    return std::ranges::all_of(callees_, [&](const WrittenCallee& written) {
      return Mentions(unit[0]->text(), PlainName(written.callee.name));
    });
  });
  if (holder != units_.end()) std::rotate(units_.begin(), holder, holder + 1);
}

// Returns the length of the leading #includes that the definitions cannot affect, which NVRTC
// precompiles once.
size_t Code::ConstantPrefix(const Words& defined) const {
  if (std::ranges::any_of(defined, ConfiguresLibrary) || !options_.includes.empty()) return 0;
  bool headers_vary = has_blobs_;
  const auto read = [&](std::string_view text) {
    headers_vary = headers_vary || text.find("##") != kNone;
    ForEachPart(text, [&](std::string_view part, bool /*word*/) {
      headers_vary = headers_vary || defined.contains(part);
    });
  };
  for (const v1::SpecFile& header : message_.headers()) read(header.text());
  for (const MacroOption& macro : options_.macros) read(macro.value.value_or(""));
  const std::string_view text = units_[0][0]->text();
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
  const std::string& name = Identifier(message_.parameters(static_cast<int>(parameter)));
  return needs_.contains(static_cast<uint32_t>(parameter)) || in_names_.contains(parameter) ||
         (defined_[parameter] &&
          (pastes_ || has_blobs_ || ConfiguresLibrary(name) || words_.contains(name)));
}

std::set<uint32_t> Code::axes() const {
  std::set<uint32_t> axes = axes_in_names_;
  std::ranges::copy_if(needs_, std::inserter(axes, axes.end()),
                       [&](uint32_t slot) { return scope_.IsAxis(slot); });
  return axes;
}

bool Code::DefinitionsReadAxes() const {
  return std::ranges::any_of(needs_, [&](uint32_t slot) { return scope_.IsAxis(slot); });
}

bool Code::IsOnlyInNames(size_t parameter) const {
  return in_names_.contains(parameter) && !defined_[parameter] &&
         !needs_.contains(static_cast<uint32_t>(parameter));
}

}  // namespace warpsweep::spec

#include "spec/code/code.h"

#include <algorithm>
#include <cmath>

#include "spec/code/code_text.h"
#include "spec/code/kernel_sites.h"

namespace warpsweep::spec {
namespace {

constexpr const char* kReferenceMacro = "WARPSWEEP_REFERENCE";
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

// `line` has no spaces. An #include that opens a comment does not end where its line does.
bool IsWholeInclude(std::string_view line) {
  return (line.starts_with("#include<") || line.starts_with("#include\"")) &&
         (line.rfind("/*") == kNone || line.ends_with("*/"));
}

std::string_view TemplateArguments(std::string_view callee) {
  return callee.substr(std::min(callee.find('<'), callee.size()));
}

// Returns a word by which the source could mean one thing to NVRTC and another to nvcc, or an empty
// string.
std::string TellsCompilersApart(const Words& words) {
  const auto first_of = [&](std::initializer_list<const char*> list) {
    const auto* found = std::ranges::find_if(list, [&](auto* w) { return words.contains(w); });
    return found == list.end() ? "" : *found;
  };
  std::string macro =
      first_of({"__CUDACC_RTC__", "__NVCC__", "__GNUC__", "__linux__", "__linux", "__unix__",
                "__x86_64__", "__aarch64__", "__has_include", "__SIZEOF_INT128__", "CUDA_VERSION",
                "CUB_VERSION", "CCCL_VERSION", "THRUST_VERSION", "__GLIBCXX__"});
  if (!macro.empty()) return macro;
  // These are long for nvcc and long long for NVRTC, which only overloads and templates can see.
  if (*first_of({"long", "template", "decltype", "is_same", "is_same_v", "same_as"}) == 0)
    return "";
  return first_of({"int64_t", "uint64_t", "intptr_t", "uintptr_t", "intmax_t", "uintmax_t",
                   "int_least64_t", "uint_least64_t", "int_fast16_t", "uint_fast16_t",
                   "int_fast32_t", "uint_fast32_t", "int_fast64_t", "uint_fast64_t", "INT64_C",
                   "UINT64_C", "INT64_MAX", "UINT64_MAX", "INT64_MIN"});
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

CompilerChoice Code::ChooseCompilers() const {
  // NVRTC's side of the worker takes a cubin too, and needs no host compiler.
  if (message_.has_cubin()) return {Compilers::kOnlyNvrtc};
  const std::string& asked = message_.compiler().text();
  const std::string needs_nvcc = has_launcher_          ? "a launcher is host code"
                                 : has_blobs_           ? "the headers are too many for NVRTC"
                                 : options_.relocatable ? "only nvcc links device code"
                                 : options_.only_nvcc.empty()
                                     ? ""
                                     : "only nvcc has the option " + options_.only_nvcc;
  const bool wants_nvrtc = asked == "nvrtc" && !(reference_ && has_launcher_);
  if (wants_nvrtc && !needs_nvcc.empty()) {
    throw BadAt(message_.compiler().where(), "NVRTC cannot build this, since {}; choose nvcc",
                needs_nvcc);
  }
  if (!options_.only_nvrtc.empty() && (asked == "nvcc" || !needs_nvcc.empty())) {
    throw BadAt(message_.where(), "nvcc must build this, and lacks the option {}; leave it out",
                options_.only_nvrtc);
  }
  if (wants_nvrtc) return {Compilers::kOnlyNvrtc};
  if (asked == "nvcc") return {Compilers::kOnlyNvcc};
  if (!needs_nvcc.empty()) return {Compilers::kOnlyNvcc, needs_nvcc};
  if (!options_.only_nvrtc.empty())
    return {Compilers::kOnlyNvrtc, "only NVRTC has the option " + options_.only_nvrtc};
  const std::string word = TellsCompilersApart(words_);
  if (word.empty()) return {};
  return {Compilers::kPreferNvcc,
          fmt::format("the source has {}, which means something else to NVRTC", word)};
}

std::string Code::Substitute(std::string_view callee, Slots slots) const {
  std::string name;
  ForEachPart(callee, [&](std::string_view part, bool /*word*/) {
    const auto axis =
        std::ranges::find(axes_in_names_, part,
                          [&](uint32_t slot) -> std::string_view { return scope_.names()[slot]; });
    if (axis != axes_in_names_.end() && name.find('<') != kNone) {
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

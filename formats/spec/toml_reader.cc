#include "formats/spec/toml_reader.h"

#include <algorithm>
#include <sstream>

#include "core/hash.h"
#include "formats/spec/toml_steps.h"
#include "formats/spec/toml_workloads.h"
#include "formats/spec/values.h"
#include "spec/data/encoding.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

// TOML puts a key into the last [table] above it, where a top-level key would pass for a user's own
// name.
void RefuseStrayKey(const Entry& entry) {
  const auto keys = {"constraints", "options",          "headers", "source",       "args",
                     "arch",        "compile_commands", "guards",  "size_multiple"};
  const bool cache = entry.key == "cache" && entry.IsString() && entry.String() == "warm";
  const bool compiler = entry.key == "compiler" && entry.IsString() &&
                        (entry.String() == "nvcc" || entry.String() == "nvrtc");
  if (cache || compiler || std::ranges::count(keys, entry.key) > 0) {
    throw BadAt(entry.where, "{} belongs to the top level; move it above the first [table]",
                Quote(entry.key));
  }
}

class TomlReader {
 public:
  TomlReader(const Entry& root, Assets& assets, v1::KernelSpec& message)
      : root_(root), assets_(assets), message_(message) {}

  void ReadSpace(bool space_only) {
    root_.AllowKeys(
        WithStepKeys({"name",          "source",        "headers",  "options",          "arch",
                      "max_registers", "macros",        "cache",    "params",           "base",
                      "constraints",   "workloads",     "scalars",  "buffers",          "phases",
                      "bytes",         "check",         "compiler", "compile_commands", "guards",
                      "alignment",     "size_multiple", "cubin",    "weights"}));
    if (const Entry* axes = root_.Find("workloads")) {
      for (const Entry& table : axes->List()) std::ranges::for_each(table.Table(), RefuseStrayKey);
    }
    if (const Entry* name = root_.Find("name")) message_.set_name(name->String());
    for (const char* table : {"params", "scalars", "macros", "base", "buffers"}) {
      for (const Entry& entry : root_.TableAt(table)) RefuseStrayKey(entry);
    }
    if (const Entry* path = root_.Find("compile_commands"); path != nullptr && !space_only)
      assets_.AddCompileCommands(*path, root_.Get("source").List());
    assets_.AddOptions(root_.ListAt("options"));
    const bool needs_source = !space_only && root_.Find("cubin") == nullptr;
    for (const Entry& name : needs_source ? root_.Get("source").List() : root_.ListAt("source")) {
      const std::filesystem::path path = assets_.folder() / name.String();
      std::error_code ignored;
      if (space_only && !std::filesystem::exists(path, ignored)) continue;
      v1::SpecFile source = assets_.ReadSource(path, name.where);
      ReadRangeComments(source, path.string());
      if (!space_only) *message_.add_sources() = std::move(source);
    }
    const int from_comments = message_.parameters_size();
    for (const Entry& entry : root_.TableAt("params")) ReadParameter(entry, from_comments);
    if (message_.parameters().empty()) {
      throw BadAt(message_.where(), "there is nothing to tune; add [params], or %RANGE% comments");
    }
    for (const Entry& entry : root_.TableAt("base")) ReadBase(entry);
    for (const Entry& entry : root_.ListAt("constraints"))
      *message_.add_constraints() = entry.Text();
    ReadWorkloads(root_, message_);
    for (const Entry& entry : root_.TableAt("scalars")) {
      const v1::SpecArgument typed = ReadTyped(entry);
      v1::SpecDefinition& scalar = *message_.add_scalars();
      scalar.set_name(entry.key);
      scalar.set_type(typed.type());
      *scalar.mutable_value() = typed.value();
    }
  }

  void ReadRest() {
    if (const Entry* name = root_.Find("cubin"))
      *message_.mutable_cubin() = assets_.ReadCubin(*name);
    for (const Entry& name : root_.ListAt("headers")) assets_.AddHeader(name);
    if (const Entry* arch = root_.Find("arch")) {
      *message_.mutable_arch() = arch->Text();
      message_.clear_targets();
    }
    if (const Entry* compiler = root_.Find("compiler")) {
      const size_t choice = compiler->Choice({"auto", "nvcc", "nvrtc"});
      if (choice > 0)
        *message_.mutable_compiler() = MakeText(choice == 1 ? "nvcc" : "nvrtc", compiler->where);
    }
    if (const Entry* limit = root_.Find("max_registers"))
      *message_.mutable_max_registers() = limit->Text();
    if (const Entry* cache = root_.Find("cache")) {
      message_.set_warm_cache(cache->Choice({"cold", "warm"}) == 1);
    }
    for (const Entry& entry : root_.TableAt("macros")) {
      v1::SpecDefinition& macro = *message_.add_macros();
      macro.set_name(entry.key);
      *macro.mutable_value() = entry.Text();
    }
    for (const Entry& entry : root_.TableAt("buffers")) ReadBuffer(entry);
    ReadPhases();
    const Entry* check = root_.Find("check");
    if (check == nullptr || (check->kind == Entry::Kind::kScalar && check->Bool())) {
      ReadCheck({.kind = Entry::Kind::kTable, .where = message_.where()});
    } else if (check->kind != Entry::Kind::kScalar) {
      ReadCheck(*check);
    }
  }

 private:
  v1::SpecParameter& AddParameter(const std::string& name, const std::string& where) {
    CheckCount(where, "parameters", message_.parameters_size() + 1);
    v1::SpecParameter& parameter = *message_.add_parameters();
    parameter.set_name(name);
    parameter.set_where(where);
    parameter.set_kind(v1::PARAMETER_KIND_MACRO);
    return parameter;
  }

  void ReadRangeComments(const v1::SpecFile& source, const std::string& path) {
    size_t number = 0;
    for (const std::string& line : Split(source.text(), '\n')) {
      ++number;
      if (!line.starts_with("//") && !line.starts_with("/*")) continue;
      const size_t start = std::min(line.find_first_not_of("/*!"), line.size());
      std::istringstream words(Printable(line.substr(start), kMaxExpressionLength));
      std::string mark;
      if (!(words >> mark) || mark != "%RANGE%") continue;
      const std::string where = Printable(fmt::format("{}:{}", path, number), 400);
      std::string macro;
      std::string label;
      std::string range;
      if (!std::getline(words >> macro >> label, range) || Trim(range).empty()) {
        throw BadAt(where, "the comment lacks a part; write it as // %RANGE% MACRO label 7:24:1");
      }
      v1::SpecParameter& parameter = AddParameter(label, where);
      parameter.set_identifier(macro);
      const Object text = Object::String(
          range.substr(0, std::min({range.find("//"), range.find("/*"), range.find("*/")})));
      SetValues(ReadValues({.key = label, .where = where, .value = text}), parameter);
    }
  }

  // The entry may change a parameter that a %RANGE% comment declared.
  void ReadParameter(const Entry& entry, int from_comments) {
    auto& all = *message_.mutable_parameters();
    const auto known = std::ranges::find(all, entry.key, &v1::SpecParameter::name);
    const bool declared = known - all.begin() < from_comments;
    v1::SpecParameter& parameter = declared ? *known : AddParameter(entry.key, entry.where);
    parameter.set_where(entry.where);
    if (entry.kind != Entry::Kind::kTable) return SetValues(ReadValues(entry), parameter);
    entry.AllowKeys({"values", "as", "macro"});
    if (!declared || entry.Find("values") != nullptr) {
      Entry values = entry.Get("values");
      values.key = entry.key;
      SetValues(ReadValues(values), parameter);
    }
    if (const Entry* macro = entry.Find("macro")) parameter.set_identifier(macro->String());
    if (const Entry* kind = entry.Find("as")) {
      const size_t index = kind->Choice({"macro", "constexpr", "template", "runtime", "unroll"});
      parameter.set_kind(static_cast<v1::ParameterKind>(index + 1));
    }
  }

  void ReadBase(const Entry& entry) {
    std::vector<std::string> names;
    for (v1::SpecParameter& parameter : *message_.mutable_parameters()) {
      names.push_back(parameter.name());
      if (parameter.name() != entry.key) continue;
      *parameter.mutable_base() = ToMessage(ReadValue(entry), entry.where);
      return;
    }
    throw BadAt(entry.where, "unknown parameter {}; {}", Quote(entry.key),
                Suggest(entry.key, names));
  }

  // Reads one data file, or one for each value of the axes that its name holds.
  v1::SpecFill ReadFiles(const Entry& file, v1::ElementType& type) {
    v1::SpecFill fill;
    for (const auto& [axes, name] : NameFiles(file, message_)) {
      if (axes.fields().empty()) {
        *fill.mutable_file() = assets_.ReadData(name, type);
        continue;
      }
      v1::SpecFiles::Choice& choice = *fill.mutable_files()->add_choices();
      *choice.mutable_axes() = axes;
      *choice.mutable_blob() = assets_.ReadData(name, type);
    }
    return fill;
  }

  // Reads a fill from the table's `key` or its "file". A .npy file sets an unspecified type.
  std::optional<v1::SpecFill> ReadFill(const Entry& table, const char* key, v1::ElementType& type) {
    const Entry* given = table.Find(key);
    v1::SpecFill fill;
    if (const Entry* file = table.Find("file")) {
      if (given != nullptr) throw BadAt(given->where, "give {} or \"file\", not both", Quote(key));
      return ReadFiles(*file, type);
    }
    if (given == nullptr) return std::nullopt;
    const Entry* seed = table.Find("seed");
    fill.set_seed(Hash64(seed == nullptr ? table.key : Object::Float(seed->Number()).ToString()));
    const v1::SpecText text = given->Text();
    const auto call = SplitCall(text.text()).value_or(std::vector{text.text()});
    if (call[0] != "uniform" && call[0] != "normal") {
      const bool word = text.text().size() > 4 && call.size() == 1;
      if (word && Suggest(call[0], {"uniform", "normal", "random"}).starts_with("did you mean")) {
        given->Choice({"uniform", "normal"});
      }
      *fill.mutable_expression() = text;
      return fill;
    }
    const bool plain = call.size() == 1 || (call.size() == 2 && call[1].empty());
    if (!plain && call.size() != 3) {
      throw BadAt(text.where(), "write uniform(low, high) or normal(mean, deviation), or just {}",
                  call[0]);
    }
    if (call[0] == "uniform") {
      v1::SpecUniform& uniform = *fill.mutable_uniform();
      if (!plain) *uniform.mutable_low() = MakeText(call[1], text.where());
      if (!plain) *uniform.mutable_high() = MakeText(call[2], text.where());
    } else {
      v1::SpecNormal& normal = *fill.mutable_normal();
      if (!plain) *normal.mutable_mean() = MakeText(call[1], text.where());
      if (!plain) *normal.mutable_deviation() = MakeText(call[2], text.where());
    }
    return fill;
  }

  void ReadBuffer(const Entry& entry) {
    entry.AllowKeys(
        {"type", "size", "fill", "file", "seed", "role", "symbol", "address", "holds_addresses"});
    CheckCount(entry.where, "buffers", message_.buffers_size() + 1);
    v1::SpecBuffer& buffer = *message_.add_buffers();
    buffer.set_name(entry.key);
    buffer.set_where(entry.where);
    v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;
    if (entry.Find("type") != nullptr || entry.Find("file") == nullptr) {
      const Entry& given = entry.Get("type");
      const std::string& name = given.String();
      type = At(given.where, [&] { return ParseType(name); });
    }
    if (auto fill = ReadFill(entry, "fill", type)) *buffer.mutable_fill() = std::move(*fill);
    buffer.set_type(type);
    if (entry.Find("size") == nullptr && buffer.fill().has_files()) {
      buffer.clear_size();
    } else if (entry.Find("size") == nullptr && buffer.fill().has_file()) {
      const uint64_t count = ElementBytes(buffer.fill().file()) / Describe(type).bytes;
      *buffer.mutable_size() = MakeText(std::to_string(count), entry.where);
    } else if (entry.Find("size") == nullptr &&
               std::ranges::count(message_.axes(), "elements", &v1::SpecAxis::name) > 0) {
      *buffer.mutable_size() = MakeText("elements", entry.where);
    } else {
      *buffer.mutable_size() = entry.Get("size").Size();
    }
    buffer.set_role(buffer.has_fill() ? v1::BUFFER_ROLE_IN : v1::BUFFER_ROLE_OUT);
    if (const Entry* role = entry.Find("role")) {
      buffer.set_role(
          static_cast<v1::BufferRole>(role->Choice({"in", "out", "inout", "scratch"}) + 1));
    }
    if (const Entry* symbol = entry.Find("symbol")) buffer.set_symbol(symbol->String());
    if (const Entry* address = entry.Find("address")) *buffer.mutable_address() = address->Text();
    if (const Entry* holds = entry.Find("holds_addresses"))
      buffer.set_holds_addresses(holds->Bool());
  }

  void ReadPhases() {
    const Entry* phases = root_.Find("phases");
    if (phases == nullptr) {
      if (root_.Find("steps") == nullptr && root_.Find("launcher") == nullptr) root_.Get("kernel");
      v1::SpecPhase& phase = *message_.add_phases();
      phase.set_name("main");
      if (const Entry* bytes = root_.Find("bytes")) *phase.mutable_bytes() = bytes->Size();
      return ReadSteps(root_, *phase.mutable_steps());
    }
    if (HasSteps(root_) || root_.Find("bytes") != nullptr) {
      throw BadAt(phases->where, "the top level has steps or bytes too; move them into a phase");
    }
    for (const Entry& entry : phases->List()) {
      entry.AllowKeys(WithStepKeys({"name", "timed", "bytes"}));
      v1::SpecPhase& phase = *message_.add_phases();
      phase.set_where(entry.where);
      phase.set_name(entry.Get("name").String());
      if (const Entry* timed = entry.Find("timed")) phase.set_untimed(!timed->Bool());
      if (const Entry* bytes = entry.Find("bytes")) *phase.mutable_bytes() = bytes->Size();
      ReadSteps(entry, *phase.mutable_steps());
    }
  }

  v1::SpecComparison& AddComparison(const v1::SpecText& buffer,
                                    std::initializer_list<const Entry*> tables) {
    v1::SpecComparison& comparison = *message_.add_comparisons();
    *comparison.mutable_buffer() = buffer;
    for (const Entry* table : tables) {
      if (const Entry* atol = table->Find("atol")) comparison.set_absolute(atol->Number());
      if (const Entry* rtol = table->Find("rtol")) comparison.set_relative(rtol->Number());
    }
    return comparison;
  }

  void ReadExpected(const Entry& check, const Entry& entry) {
    entry.AllowKeys({"expected", "file", "atol", "rtol"});
    v1::SpecComparison& comparison =
        AddComparison(MakeText(entry.key, entry.where), {&check, &entry});
    const auto buffer = std::ranges::find(message_.buffers(), entry.key, &v1::SpecBuffer::name);
    if (buffer == message_.buffers().end()) return;  // Spec suggests the right name.
    v1::ElementType type = buffer->type();
    if (auto fill = ReadFill(entry, "expected", type))
      *comparison.mutable_expected() = std::move(*fill);
  }

  void ReadCheck(const Entry& check) {
    check.AllowKeys(WithStepKeys({"source", "buffers", "atol", "rtol"}));
    if (HasSteps(check) || check.Find("source") != nullptr) {
      const bool single = root_.Find("kernel") != nullptr || root_.Find("launcher") != nullptr;
      ReadSteps(check, *message_.mutable_reference(),
                single ? &message_.phases(0).steps(0) : nullptr);
    }
    for (const Entry& name : check.ListAt("source")) {
      *message_.add_reference_sources() =
          assets_.ReadSource(assets_.folder() / name.String(), name.where);
    }
    const Entry* chosen = check.Find("buffers");
    if (chosen == nullptr) {
      for (const v1::SpecBuffer& buffer : message_.buffers()) {
        if (buffer.role() != v1::BUFFER_ROLE_OUT && buffer.role() != v1::BUFFER_ROLE_INOUT)
          continue;
        AddComparison(MakeText(buffer.name(), check.where), {&check});
      }
    } else if (chosen->kind == Entry::Kind::kTable) {
      for (const Entry& entry : chosen->items) ReadExpected(check, entry);
    } else {
      for (const Entry& name : chosen->List()) AddComparison(name.Text(), {&check});
    }
    if (message_.comparisons().empty()) {
      throw BadAt(check.where,
                  "there is no output to check; give a buffer role = \"out\" or \"inout\", or set "
                  "check = false");
    }
  }

  const Entry& root_;
  Assets& assets_;
  v1::KernelSpec& message_;
};

}  // namespace

void ReadTomlSpec(const Entry& root, bool space_only, Assets& assets, v1::KernelSpec& message) {
  TomlReader reader(root, assets, message);
  reader.ReadSpace(space_only);
  if (!space_only) reader.ReadRest();
}

}  // namespace warpsweep::spec

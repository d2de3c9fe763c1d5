#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spec/code/compilation.h"
#include "spec/code/options.h"
#include "spec/code/replacements.h"
#include "spec/scope.h"

namespace warpsweep::spec {

// Holds a callee whose name may still contain parameters, and where the user wrote it.
struct WrittenCallee {
  Callee callee;
  std::string where;
  std::vector<v1::SpecText> launch_bounds;
};

// Generates the translation units of each variant, or of the reference. The message, the scope and
// the options must outlive this object.
class Code {
 public:
  Code(const v1::KernelSpec& message, const Scope& scope, const BuildOptions& options,
       std::vector<WrittenCallee> callees, bool reference);

  // These three methods take the scope's slots, with the parameters and `axes()` set.
  Compilation Generate(std::vector<Object> slots) const;
  Literals Definitions(std::vector<Object> slots) const;
  std::vector<std::string> Notes(std::vector<Object> base_slots) const;

  // Returns the index of the buffer for each of Compilation::symbols.
  const std::vector<uint32_t>& symbols() const { return symbols_; }

  // Returns false if the parameter cannot change what is compiled.
  bool Uses(size_t parameter) const;

  // Returns whether a parameter changes only the callees' names, so that its values can share a
  // compile.
  bool IsOnlyInNames(size_t parameter) const;

  // Returns the slots of the axes that macros or template arguments name.
  std::set<uint32_t> axes() const;
  bool DefinitionsReadAxes() const;

  bool has_launcher() const { return has_launcher_; }
  CompilerChoice ChooseCompilers() const;

 private:
  static constexpr const char* kReferenceMacro = "WARPSWEEP_REFERENCE";

  using Files = std::vector<const v1::SpecFile*>;

  void ReadWords();
  void ReadSymbols();
  void ReadCallees();
  void ReadLaunchBounds();
  Words ReadDefinitions();
  void GroupSources();
  Expression Compile(const v1::SpecText& text, std::string_view what);
  size_t ConstantPrefix(const Words& defined) const;
  std::string Substitute(std::string_view callee, Slots slots) const;
  Literals Evaluate(std::vector<Object>& slots, Budget& budget) const;
  std::string Preamble(const Files& unit, const Literals& values) const;
  std::string Text(const Files& unit, size_t prefix, const Literals& values) const;
  // Adds the launch bounds to the compilation's sources and headers.
  void Bound(Slots slots, Budget& budget, Compilation& out) const;

  const v1::KernelSpec& message_;
  const Scope& scope_;
  const BuildOptions& options_;
  std::vector<WrittenCallee> callees_;
  bool reference_;
  const google::protobuf::RepeatedPtrField<v1::SpecFile>& sources_;
  Words words_;          // Holds the words of the files and options, except for headers in blobs.
  bool pastes_ = false;  // Set if the code uses ##, which can make words that it does not spell.
  bool has_blobs_ = false;
  bool has_launcher_ = false;
  std::set<size_t> in_names_;  // Lists the parameters that the callees' names contain.
  std::set<uint32_t> axes_in_names_;
  std::vector<bool> defined_;  // Says for each parameter whether the code gets a definition of it.
  std::optional<Replacements> replacements_;
  std::vector<Files> units_;  // The callees are in the first unit.
  std::vector<Expression> macros_;
  std::optional<Expression> max_registers_;
  std::map<std::string, std::vector<Expression>> launch_bounds_;  // The key is a plain name.
  Files bounded_headers_;     // These headers declare a kernel that gets launch bounds.
  std::set<uint32_t> needs_;  // Lists the slots that the expressions above read.
  std::vector<uint32_t> symbols_;
  size_t prefix_ = 0;  // This many bytes of the first source go before the definitions.
};

// Returns a parameter's name in the code.
const std::string& Identifier(const v1::SpecParameter& parameter);

// Returns the names whose definitions a spec may replace: its macros and most of its parameters.
Words TunedNames(const v1::KernelSpec& message);

}  // namespace warpsweep::spec

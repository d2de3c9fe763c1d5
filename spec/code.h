#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spec/compilation.h"
#include "spec/scope.h"

namespace warpsweep::spec {

// Generates the translation unit of each variant, or of the reference.
class Code {
 public:
  Code(const v1::KernelSpec& message, const Scope& scope, std::vector<v1::SpecText> kernels,
       bool reference);

  // `slots` are the scope's, with the parameters set.
  Compilation Generate(std::vector<Object> slots) const;

  // The buffers that Compilation::symbols are for.
  const std::vector<uint32_t>& symbols() const { return symbols_; }

  // False if a parameter cannot change what is compiled.
  bool Uses(size_t parameter) const;

 private:
  using Words = std::set<std::string, std::less<>>;

  void ReadOptions();
  void ReadKernels();
  Words ReadDefinitions();
  Expression Compile(const v1::SpecText& text, std::string_view what);
  size_t ConstantPrefix(const Words& defined) const;
  std::string Substitute(std::string_view kernel, Slots slots) const;

  const v1::KernelSpec& message_;
  const Scope& scope_;
  std::vector<v1::SpecText> kernels_;
  bool reference_;
  const google::protobuf::RepeatedPtrField<v1::SpecFile>& sources_;
  Words words_;          // Of all its files and options.
  bool pastes_ = false;  // They use ##, which can make words that they do not spell.
  std::vector<std::string> options_;
  std::vector<Expression> macros_;
  std::optional<Expression> max_registers_;
  std::set<uint32_t> needs_;  // The slots that those two and the kernels' names read.
  std::vector<uint32_t> symbols_;
  size_t prefix_ = 0;  // The bytes of the first source that go before the definitions.
};

}  // namespace warpsweep::spec

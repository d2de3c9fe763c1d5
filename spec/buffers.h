#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spec/program.h"
#include "spec/scope.h"

namespace warpsweep::spec {

// Holds a spec's buffers and comparisons, checked and parsed. The message and the scope must
// outlive this object. Methods throw bad input.
class Buffers {
 public:
  Buffers(const v1::KernelSpec& message, const Scope& scope);

  const std::vector<std::string>& names() const { return names_; }

  // Returns a buffer's index, or throws if no buffer has that name.
  uint32_t Find(const v1::SpecText& name) const;

  // Returns the data files that the fills name, each once.
  const std::vector<v1::SpecBlob>& blobs() const { return blobs_; }

  // Sets a program's buffers, comparisons and bytes.
  void Evaluate(const Workload& workload, Slots slots, Budget& budget, Program& program) const;

 private:
  struct Recipe {
    const v1::SpecFill* message = nullptr;
    std::vector<Expression> expressions;
    std::string where;
  };

  void Add(const v1::SpecBuffer& buffer);
  void Add(const v1::SpecComparison& comparison);
  Recipe Prepare(const v1::SpecFill& fill, const std::string& where);
  void AddBlob(const v1::SpecBlob& blob, const std::string& where);
  std::optional<Fill> Evaluate(const Recipe& recipe, uint32_t index, const Buffer& buffer,
                               const Workload& workload, Slots slots, Budget& budget) const;

  const v1::KernelSpec& message_;
  const Scope& scope_;
  std::vector<std::string> names_;
  std::vector<Expression> sizes_;
  std::vector<std::optional<Expression>> addresses_;
  std::vector<Recipe> fills_;
  std::vector<Recipe> expected_;  // Holds one recipe for each comparison.
  std::vector<v1::SpecBlob> blobs_;
  uint64_t blob_bytes_ = 0;
};

}  // namespace warpsweep::spec

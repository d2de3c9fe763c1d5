#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "spec/buffers.h"
#include "spec/code/compilation.h"
#include "spec/program.h"

namespace warpsweep::spec {

// Holds one argument of a step, checked and parsed. Methods throw bad input.
class Operand {
 public:
  // Holds what parsing needs of the step's surroundings.
  struct Context {
    const v1::KernelSpec& message;
    const Buffers& buffers;
    std::function<Expression(const v1::SpecText&)> compile;
    Callee& callee;  // A struct argument adds its members to the callee.
  };

  // `position` counts the step's arguments from 0.
  Operand(const v1::SpecArgument& argument, uint32_t position, const Context& context);

  // Also mixes everything that the argument depends on into `shape`.
  Argument Evaluate(Slots slots, Budget& budget, const std::vector<Buffer>& buffers,
                    uint64_t& shape) const;

 private:
  Operand() = default;

  void ParseValue(const v1::SpecArgument& argument, const Context& context, bool member);
  bool ParseAddress(const v1::SpecText& text, const Context& context);
  void ParseTensorMap(const v1::SpecTensorMap& map, const Context& context);
  TensorMap EvaluateMap(Slots slots, Budget& budget, const Buffer& buffer, uint64_t offset) const;

  Argument::Kind kind_ = Argument::Kind::kScalar;
  std::string where_;
  v1::ElementType type_ = v1::ELEMENT_TYPE_UNSPECIFIED;
  uint32_t buffer_ = 0;
  std::optional<Expression> value_;  // Holds a scalar's value, or an offset in elements.
  std::vector<Expression> sizes_;
  std::vector<Expression> strides_;
  std::vector<Expression> box_;
  std::optional<Expression> swizzle_;
  std::optional<Expression> l2_promotion_;
  std::vector<Operand> members_;
  uint32_t member_ = 0;
  std::optional<uint32_t> at_;
};

// Returns whether an argument only marks the place of a launcher's stream, which is always passed.
bool IsStream(const v1::SpecArgument& argument, const Operand::Context& context);

}  // namespace warpsweep::spec

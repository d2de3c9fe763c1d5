#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spec/buffers.h"
#include "spec/program.h"
#include "spec/scope.h"

namespace warpsweep::spec {

// The phases of a spec or of its reference, checked and parsed.
class Pipeline {
 public:
  using Steps = google::protobuf::RepeatedPtrField<v1::SpecStep>;

  Pipeline(const v1::KernelSpec& message, const Scope& scope, const Buffers& buffers);
  ~Pipeline();

  void AddPhase(const std::string& name, bool timed, const Steps& steps);

  // Their names as the user wrote them, each once.
  const std::vector<v1::SpecText>& kernels() const { return kernels_; }

  // The slots that its expressions read, directly or through scalars.
  const std::vector<bool>& reads() const { return reads_; }

  // Sets a program's phases and shape.
  void Evaluate(std::vector<Object> slots, Budget& budget, Program& program) const;

 private:
  struct Node;
  struct Stage;
  class Unroller;

  Expression Compile(const v1::SpecText& text);
  std::vector<Node> Compile(const Steps& steps);
  void CompileLaunch(const v1::SpecLaunch& launch, Node& node);
  void CompileArgument(const v1::SpecArgument& argument, Node& node);

  const v1::KernelSpec& message_;
  const Scope& scope_;
  const Buffers& buffers_;
  std::vector<Stage> stages_;
  std::vector<v1::SpecText> kernels_;
  std::vector<bool> reads_;
  std::vector<std::string> locals_;  // The variables of the loops being compiled.
  size_t written_steps_ = 0;
};

}  // namespace warpsweep::spec

#include "spec/pipeline.h"

#include <algorithm>

#include "core/hash.h"
#include "spec/code_text.h"

namespace warpsweep::spec {
namespace {

constexpr int64_t kMaxThreads = 1024;
constexpr Dimensions kMaxGrid{INT32_MAX, 65535, 65535};
constexpr Dimensions kMaxBlock{kMaxThreads, kMaxThreads, 64};
constexpr Dimensions kMaxCluster{16, 16, 16};
constexpr int64_t kMaxSharedBytes = 1 << 20;  // The GPU has the last word.
constexpr size_t kStepsPerArgument = 8;       // So that the budget also bounds a program's memory.

struct Operand {
  uint32_t buffer = 0;
  std::optional<Expression> value;  // Of a scalar.
  const TypeInfo* type = nullptr;
};

}  // namespace

struct Pipeline::Node {
  const v1::SpecStep* step = nullptr;
  std::optional<Expression> condition;
  uint32_t index = 0;               // Of a launch's kernel, or a memset's buffer.
  std::optional<Expression> value;  // A launch's shared bytes, a memset's byte or a loop's list.
  std::vector<Expression> grid;
  std::vector<Expression> block;
  std::vector<Expression> cluster;
  std::vector<Operand> operands;
  std::vector<Node> body;
};

struct Pipeline::Stage {
  std::string name;
  bool timed = true;
  std::vector<Node> nodes;
};

class Pipeline::Unroller {
 public:
  Unroller(std::vector<Object> slots, Budget& budget, Program& program)
      : slots_(std::move(slots)), budget_(budget), program_(program) {}

  void Run(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      if (node.condition && !node.condition->Evaluate(slots_, budget_).IsTrue()) continue;
      if (node.step->has_loop()) {
        Loop(node, node.value.value());
        continue;
      }
      CheckCount(node.step->where(), "launches and memsets", ++count_, kMaxProgramSteps);
      Note(program_.phases.size());
      Note(node.step->kind_case());
      Note(node.index);
      program_.phases.back().steps.push_back(
          node.step->has_launch()
              ? Step(MakeLaunch(node))
              : Step(Memset{node.index, static_cast<uint8_t>(Value(node, "the byte", 255))}));
    }
  }

 private:
  uint32_t Note(uint64_t number) {
    program_.shape = Mix(program_.shape, number);
    return static_cast<uint32_t>(number);
  }

  uint32_t Value(const Node& node, const char* what, int64_t max) {
    return Note(node.value ? node.value->Whole(slots_, budget_, what, 0, max) : 0);
  }

  void Loop(const Node& node, const Expression& values) {
    const Object list = values.Evaluate(slots_, budget_);
    At(values.label(), [&] { budget_.Spend(list.AsList().size() * node.body.size()); });
    for (const Object& item : list.AsList()) {
      slots_.push_back(item);
      Run(node.body);
      slots_.pop_back();
    }
  }

  Dimensions Measure(const std::vector<Expression>& sides, const char* what, Dimensions max) {
    Dimensions out{1, 1, 1};
    for (size_t i = 0; i < sides.size(); ++i) {
      out[i] = Note(sides[i].Whole(slots_, budget_, what, 1, max[i]));
    }
    return out;
  }

  Launch MakeLaunch(const Node& node) {
    Launch launch{.kernel = node.index,
                  .grid = Measure(node.grid, "a side of the grid", kMaxGrid),
                  .block = Measure(node.block, "a side of the block", kMaxBlock),
                  .shared_bytes = Value(node, "shared memory", kMaxSharedBytes),
                  .cooperative = node.step->launch().cooperative(),
                  .where = Printable(node.step->where(), 300)};
    const uint32_t threads = launch.block[0] * launch.block[1] * launch.block[2];
    if (threads > kMaxThreads) {
      throw BadAt(launch.where, "a block has {} threads, over the limit of {}; add a constraint",
                  threads, kMaxThreads);
    }
    const Dimensions cluster = Measure(node.cluster, "a side of the cluster", kMaxCluster);
    if (cluster != Dimensions{1, 1, 1}) launch.cluster = cluster;
    for (size_t i = 0; i < cluster.size(); ++i) {
      if (launch.grid[i] % cluster[i] == 0) continue;
      throw BadAt(launch.where, "clusters of {} do not divide a grid of {}; round the grid up",
                  cluster[i], launch.grid[i]);
    }
    At(launch.where, [&] { budget_.Spend(node.operands.size() * kStepsPerArgument); });
    for (const Operand& operand : node.operands) {
      Argument& argument = launch.arguments.emplace_back();
      if (operand.value) {
        const Object value = operand.value->Evaluate(slots_, budget_);
        argument.bytes = At(operand.value->label(), [&] { return Encode(*operand.type, value); });
      } else {
        argument.buffer = operand.buffer;
      }
      Note(operand.value ? Hash64(argument.bytes) : operand.buffer);
    }
    return launch;
  }

  std::vector<Object> slots_;
  Budget& budget_;
  Program& program_;
  size_t count_ = 0;
};

Pipeline::Pipeline(const v1::KernelSpec& message, const Scope& scope, const Buffers& buffers)
    : message_(message), scope_(scope), buffers_(buffers), reads_(scope.names().size()) {}

Pipeline::~Pipeline() = default;

void Pipeline::AddPhase(const std::string& name, bool timed, const Steps& steps) {
  stages_.push_back({name, timed, Compile(steps)});
}

Expression Pipeline::Compile(const v1::SpecText& text) {
  Expression expression = scope_.Compile(text, kOnAnything, {}, locals_);
  for (const uint32_t slot : scope_.Needs(expression)) reads_[slot] = true;
  return expression;
}

std::vector<Pipeline::Node> Pipeline::Compile(const Steps& steps) {
  std::vector<Node> nodes;
  for (const v1::SpecStep& step : steps) {
    CheckCount(step.where(), "steps", ++written_steps_);
    Node& node = nodes.emplace_back(Node{.step = &step});
    if (step.has_condition()) node.condition = Compile(step.condition());
    if (step.has_launch()) {
      CompileLaunch(step.launch(), node);
    } else if (step.has_memset()) {
      node.index = buffers_.Find(step.memset().buffer());
      if (message_.buffers(static_cast<int>(node.index)).role() == v1::BUFFER_ROLE_IN) {
        throw BadAt(step.where(), "a memset changes the input {}; make it inout or scratch",
                    step.memset().buffer().text());
      }
      if (step.memset().has_value()) node.value = Compile(step.memset().value());
    } else if (!step.loop().steps().empty()) {
      const std::string& variable = step.loop().variable();
      CheckName(step.where(), variable);
      if (std::ranges::count(scope_.names(), variable) > 0) {
        throw BadAt(step.where(), "{} is declared twice; rename the loop's variable", variable);
      }
      node.value = Compile(step.loop().values());
      locals_.push_back(variable);
      CheckCount(step.where(), "nested loops", locals_.size(), kMaxLoopDepth);
      node.body = Compile(step.loop().steps());
      locals_.pop_back();
    } else {
      throw BadAt(step.where(), "a step does nothing; give it a kernel, a memset or steps to loop");
    }
  }
  return nodes;
}

void Pipeline::CompileLaunch(const v1::SpecLaunch& launch, Node& node) {
  const std::string& where = node.step->where();
  const std::string& kernel = launch.kernel().text();
  if (Trim(kernel).empty() || !IsPlainCode(kernel)) {
    throw BadAt(launch.kernel().where(),
                "{} is no kernel's name; write it as copy or ns::copy<T, 4>", Quote(kernel));
  }
  node.index = static_cast<uint32_t>(std::ranges::find(kernels_, kernel, &v1::SpecText::text) -
                                     kernels_.begin());
  if (node.index == kernels_.size()) kernels_.push_back(launch.kernel());
  if (launch.grid().empty() || launch.block().empty() ||
      std::max({launch.grid_size(), launch.block_size(), launch.cluster_size()}) > 3) {
    throw BadAt(where,
                "a launch needs a grid and a block; give them, and any cluster, 1 to 3 sides");
  }
  for (const v1::SpecText& side : launch.grid()) node.grid.push_back(Compile(side));
  for (const v1::SpecText& side : launch.block()) node.block.push_back(Compile(side));
  for (const v1::SpecText& side : launch.cluster()) node.cluster.push_back(Compile(side));
  if (launch.has_shared_bytes()) node.value = Compile(launch.shared_bytes());
  CheckCount(where, "arguments", launch.arguments_size());
  for (const v1::SpecArgument& argument : launch.arguments()) CompileArgument(argument, node);
}

void Pipeline::CompileArgument(const v1::SpecArgument& argument, Node& node) {
  const v1::SpecText& value = argument.value();
  v1::ElementType type = argument.type();
  std::vector<std::string> names = buffers_.names();
  if (type == v1::ELEMENT_TYPE_UNSPECIFIED && std::ranges::count(names, value.text()) > 0) {
    node.operands.push_back({.buffer = buffers_.Find(value)});
    return;
  }
  for (const v1::SpecDefinition& scalar : message_.scalars()) {
    if (scalar.type() == v1::ELEMENT_TYPE_UNSPECIFIED) continue;
    names.push_back(scalar.name());
    if (type == v1::ELEMENT_TYPE_UNSPECIFIED && scalar.name() == value.text()) type = scalar.type();
  }
  if (type == v1::ELEMENT_TYPE_UNSPECIFIED) {
    throw BadAt(value.where(),
                "argument {} is no buffer and has no type; write a number as i32(...) or f32(...), "
                "or {}",
                Quote(value.text()), Suggest(value.text(), names));
  }
  node.operands.push_back(
      {.value = Compile(value), .type = At(value.where(), [&] { return &Describe(type); })});
}

void Pipeline::Evaluate(std::vector<Object> slots, Budget& budget, Program& program) const {
  Unroller unroller(std::move(slots), budget, program);
  bool timed = false;
  for (const Stage& stage : stages_) {
    program.phases.push_back({stage.name, stage.timed});
    unroller.Run(stage.nodes);
    timed = timed || (stage.timed && !program.phases.back().steps.empty());
  }
  if (!timed) {
    throw BadAt(message_.where(),
                "there is nothing to time; give it a step that is timed and runs");
  }
}

}  // namespace warpsweep::spec

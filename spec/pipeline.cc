#include "spec/pipeline.h"

#include <algorithm>

#include "core/hash.h"
#include "spec/arguments.h"
#include "spec/code/code_text.h"

namespace warpsweep::spec {
namespace {

constexpr int64_t kMaxThreads = 1024;
constexpr Dimensions kMaxGrid{INT32_MAX, 65535, 65535};
constexpr Dimensions kMaxBlock{kMaxThreads, kMaxThreads, 64};
constexpr Dimensions kMaxCluster{16, 16, 16};
constexpr int64_t kMaxSharedBytes = 1 << 20;  // The GPU has the last word.

}  // namespace

struct Pipeline::Node {
  const v1::SpecStep* step = nullptr;
  std::optional<Expression> condition;
  uint32_t index = 0;  // This is the index of a launch's callee, or of a memset's buffer.
  // Gives a launch's shared bytes, a memset's byte or a loop's list.
  std::optional<Expression> value;
  std::vector<Expression> grid;
  std::vector<Expression> block;
  std::vector<Expression> cluster;
  std::optional<Expression> carveout;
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
          !node.step->has_memset()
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
    Launch launch{.callee = node.index,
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
    if (node.carveout) {
      const int64_t percent = node.carveout->Whole(slots_, budget_, "the carve-out", -1, 100);
      if (percent >= 0) launch.carveout = Note(percent);
    }
    for (const Operand& operand : node.operands)
      launch.arguments.push_back(
          operand.Evaluate(slots_, budget_, program_.buffers, program_.shape));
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
    } else if (step.has_call()) {
      CompileCallee(step.call().launcher(), step.call().arguments(), node);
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
      if (scope_.Declares(variable)) {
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
  CompileCallee(launch.kernel(), launch.arguments(), node);
  if (launch.grid().empty() || launch.block().empty() ||
      std::max({launch.grid_size(), launch.block_size(), launch.cluster_size()}) > 3) {
    throw BadAt(where,
                "a launch needs a grid and a block; give them, and any cluster, 1 to 3 sides");
  }
  for (const v1::SpecText& side : launch.grid()) node.grid.push_back(Compile(side));
  for (const v1::SpecText& side : launch.block()) node.block.push_back(Compile(side));
  for (const v1::SpecText& side : launch.cluster()) node.cluster.push_back(Compile(side));
  if (launch.has_shared_bytes()) node.value = Compile(launch.shared_bytes());
  if (launch.has_carveout()) node.carveout = Compile(launch.carveout());
  if (launch.launch_bounds().empty()) return;
  if (launch.launch_bounds_size() > 3)
    throw BadAt(where, "launch bounds are 1 to 3 numbers: threads, blocks and a cluster's blocks");
  std::vector<v1::SpecText>& bounds = callees_[node.index].launch_bounds;
  const auto text = &v1::SpecText::text;
  if (!bounds.empty() && !std::ranges::equal(bounds, launch.launch_bounds(), {}, text, text))
    throw BadAt(where, "this kernel has other launch bounds in another step; give them once");
  bounds = ToVector(launch.launch_bounds());
}

void Pipeline::CompileCallee(const v1::SpecText& name, const Arguments& arguments, Node& node) {
  const bool launcher = node.step->has_call();
  if (message_.has_cubin()) {
    if (launcher || !IsLoweredName(name.text()))
      throw BadAt(name.where(), "a cubin has only kernels, under names such as _Z4copyPfS_");
  } else if (Trim(name.text()).empty() || !IsPlainCode(name.text())) {
    throw BadAt(name.where(), "{} is no {}'s name; write it as copy or ns::copy<T, 4>",
                Quote(name.text()), launcher ? "launcher" : "kernel");
  }
  const auto known = std::ranges::find_if(callees_, [&](const WrittenCallee& written) {
    return written.callee.name == name.text() && written.callee.launcher == launcher;
  });
  node.index = static_cast<uint32_t>(known - callees_.begin());
  if (known == callees_.end()) callees_.push_back({{name.text(), launcher}, name.where()});
  CheckCount(node.step->where(), "arguments", arguments.size());
  const Operand::Context context{message_, buffers_,
                                 [this](const v1::SpecText& text) { return Compile(text); },
                                 callees_[node.index].callee};
  for (const v1::SpecArgument& argument : arguments) {
    if (launcher && IsStream(argument, context)) continue;
    const auto position = static_cast<uint32_t>(node.operands.size());
    node.operands.emplace_back(argument, position, context);
  }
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

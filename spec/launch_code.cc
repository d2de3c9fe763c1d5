#include "spec/launch_code.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "spec/arguments.h"
#include "spec/expression/syntax.h"
#include "spec/values.h"

namespace warpsweep::spec {
namespace {

Error CannotLaunch(std::string_view where, std::string_view cause) {
  return BadAt(where,
               "a header cannot launch this, since {}; export it without --launch, and use "
               "SelectAt or Select",
               cause);
}

// Translates expressions to C++, and computes the parts that the shape and the GPU do not change.
class Translator {
 public:
  Translator(const LaunchSource& source, const std::vector<Object>& slots,
             std::vector<std::string>& scalars)
      : source_(source), slots_(slots), scalars_(scalars) {}

  std::string Run(const v1::SpecText& text) { return Run(source_.scope.Compile(text)); }

  std::string Run(const Expression& expression) {
    const std::string outer = std::exchange(where_, expression.label());
    std::string code = Code(expression.root());
    where_ = outer;
    return code;
  }

 private:
  const v1::SpecAxis& AxisAt(uint32_t slot) const {
    return source_.message.axes(static_cast<int>(slot) - source_.message.parameters_size());
  }

  bool Varies(uint32_t slot) const {
    return source_.scope.IsSmCount(slot) ||
           (source_.scope.IsAxis(slot) && !source_.code_axes.contains(slot) &&
            !AxisAt(slot).fixed());
  }

  bool Varies(const Term& term) const {
    if (term.op != Op::kName)
      return std::ranges::any_of(term.operands,
                                 [&](const Term& operand) { return Varies(operand); });
    const Expression* scalar = source_.scope.ScalarAt(term.index);
    return Varies(term.index) ||
           (scalar != nullptr && std::ranges::any_of(source_.scope.Needs(*scalar),
                                                     [&](uint32_t slot) { return Varies(slot); }));
  }

  std::string Constant(const Term& term) const {
    Budget budget(kMaxEvaluationSteps);
    const Object value = At(where_, [&] { return EvaluateTerm(term, slots_, budget); });
    if (!value.IsNumber() || !std::isfinite(value.AsFloat()))
      throw CannotLaunch(where_, "it compares or indexes by an axis with more than numbers");
    return fmt::format("({:#})", value.AsFloat());
  }

  std::string Name(uint32_t slot) {
    if (source_.scope.IsSmCount(slot)) return "static_cast<double>(sm_count)";
    if (source_.scope.IsAxis(slot)) {
      if (AxisAt(slot).guard())
        throw CannotLaunch(where_, "a caller does not know the guard " + AxisAt(slot).name());
      if (!slots_[slot].IsNumber())
        throw CannotLaunch(where_, AxisAt(slot).name() + " is no number");
      return fmt::format("static_cast<double>(axis_{})", AxisAt(slot).name());
    }
    std::string name = fmt::format("scalar_{}", slot);
    if (declared_.insert(slot).second) {
      const std::string value = Run(*source_.scope.ScalarAt(slot));
      scalars_.push_back(fmt::format("const double {} = {};", name, value));
    }
    return name;
  }

  // Applies a function of the expression language. The header defines those that C++ lacks.
  std::string Call(const std::string& function, const std::vector<std::string>& arguments) const {
    static const std::map<std::string, std::string> kPatterns{{"abs", "std::fabs({0})"},
                                                              {"bool", "double({0} != 0)"},
                                                              {"ceil", "std::ceil({0})"},
                                                              {"ceil_div", "std::ceil({0} / {1})"},
                                                              {"cos", "std::cos({0})"},
                                                              {"exp", "std::exp({0})"},
                                                              {"float", "{0}"},
                                                              {"floor", "std::floor({0})"},
                                                              {"int", "std::trunc({0})"},
                                                              {"log", "std::log({0})"},
                                                              {"log2", "std::log2({0})"},
                                                              {"max", "std::fmax({0}, {1})"},
                                                              {"min", "std::fmin({0}, {1})"},
                                                              {"pow", "std::pow({0}, {1})"},
                                                              {"round", "std::nearbyint({0})"},
                                                              {"sin", "std::sin({0})"},
                                                              {"sqrt", "std::sqrt({0})"}};
    const auto pattern = kPatterns.find(function.substr(function.rfind('.') + 1));
    if (pattern == kPatterns.end())
      throw CannotLaunch(where_, "it calls " + function + " on the shape");
    std::string code = fmt::format(fmt::runtime(pattern->second), arguments.front(),
                                   arguments[arguments.size() > 1 ? 1 : 0]);
    for (size_t i = 2; i < arguments.size(); ++i)
      code = fmt::format(fmt::runtime(pattern->second), code, arguments[i]);
    return code;
  }

  std::string Apply(Op op, std::vector<std::string> operands) const {
    static const std::map<Op, std::string> kPatterns{
        {Op::kAdd, "({0} + {1})"},
        {Op::kSubtract, "({0} - {1})"},
        {Op::kMultiply, "({0} * {1})"},
        {Op::kDivide, "({0} / {1})"},
        {Op::kFloorDivide, "std::floor({0} / {1})"},
        {Op::kModulo, "detail::Modulo({0}, {1})"},
        {Op::kPower, "std::pow({0}, {1})"},
        {Op::kShiftLeft, "({0} * std::exp2({1}))"},
        {Op::kShiftRight, "std::floor({0} / std::exp2({1}))"},
        {Op::kBitAnd, "double(std::llround({0}) & std::llround({1}))"},
        {Op::kBitOr, "double(std::llround({0}) | std::llround({1}))"},
        {Op::kBitXor, "double(std::llround({0}) ^ std::llround({1}))"},
        {Op::kEqual, "({0} == {1})"},
        {Op::kNotEqual, "({0} != {1})"},
        {Op::kLess, "({0} < {1})"},
        {Op::kLessEqual, "({0} <= {1})"},
        {Op::kGreater, "({0} > {1})"},
        {Op::kGreaterEqual, "({0} >= {1})"},
        {Op::kNegate, "(-{0})"},
        {Op::kPlus, "{0}"},
        {Op::kInvert, "(-1 - {0})"},
        {Op::kNot, "double({0} == 0)"},
        {Op::kAnd, "detail::And({0}, {1})"},
        {Op::kOr, "detail::Or({0}, {1})"},
        {Op::kConditional, "({0} != 0 ? {1} : {2})"}};
    const auto pattern = kPatterns.find(op);
    if (pattern == kPatterns.end())
      throw CannotLaunch(where_, "it makes or reads a list by the shape");
    operands.resize(3);
    return fmt::format(fmt::runtime(pattern->second), operands[0], operands[1], operands[2]);
  }

  std::string Chain(const Term& term) {
    std::vector<std::string> links;
    std::string left = Code(term.operands.front());
    for (const Term& link : std::span(term.operands).subspan(1)) {
      const std::string right = Code(link.operands.front());
      links.push_back(Apply(link.op, {std::exchange(left, right), right}));
    }
    return fmt::format("double({})", Join(links, " && "));
  }

  std::string Code(const Term& term) {
    if (!Varies(term)) return Constant(term);
    if (term.op == Op::kName) return Name(term.index);
    if (term.op == Op::kChain) return Chain(term);
    if (term.op == Op::kComprehension) return Apply(term.op, {});
    std::vector<std::string> operands;
    operands.reserve(term.operands.size());
    for (const Term& operand : term.operands) operands.push_back(Code(operand));
    return term.op == Op::kCall ? Call(term.value.AsString(), operands) : Apply(term.op, operands);
  }

  const LaunchSource& source_;
  const std::vector<Object>& slots_;
  std::vector<std::string>& scalars_;
  std::set<uint32_t> declared_;
  std::string where_;
};

const v1::SpecStep& OnlyStep(const LaunchSource& source, const Compilation& compilation) {
  const v1::KernelSpec& message = source.message;
  if (message.phases_size() != 1 || message.phases(0).steps_size() != 1)
    throw CannotLaunch(message.where(), "it has several steps");
  const v1::SpecStep& step = message.phases(0).steps(0);
  if (step.has_condition() || !(step.has_launch() || step.has_call()))
    throw CannotLaunch(step.where(), "its step is a loop, or has a condition");
  if (!compilation.others.empty())
    throw CannotLaunch(message.where(), "its sources are compiled apart");
  if (!compilation.symbols.empty())
    throw CannotLaunch(message.where(), "an input is copied to a symbol");
  if (message.has_cubin()) throw CannotLaunch(message.where(), "it has a cubin and no source");
  const auto limits_registers = [](auto& option) { return option.starts_with("--maxrregcount"); };
  if (message.has_max_registers() && std::ranges::any_of(compilation.options, limits_registers))
    throw CannotLaunch(message.max_registers().where(),
                       "only a compiler's option can limit registers");
  for (const v1::SpecBuffer& buffer : message.buffers()) {
    if (buffer.has_size() &&
        (source.scope.DependenceOf(source.scope.Compile(buffer.size())) & kOnParameters) != 0)
      throw CannotLaunch(buffer.where(),
                         "the size of " + buffer.name() + " depends on the variant");
  }
  return step;
}

LaunchCode::Argument DescribeArgument(const LaunchSource& source, const v1::SpecArgument& given,
                                      bool of_launcher, Translator& translator) {
  std::vector<Expression> read;
  Callee callee;
  const Operand::Context context{
      source.message, source.buffers,
      [&](const v1::SpecText& text) { return read.emplace_back(source.scope.Compile(text)); },
      callee};
  const std::string& text = given.value().text();
  LaunchCode::Argument argument{.label = given.has_structure()    ? "a struct"
                                         : given.has_tensor_map() ? "a tensor map"
                                                                  : text};
  argument.stream = of_launcher && IsStream(given, context);
  if (argument.stream) return argument;
  const Operand parsed(given, 0, context);
  const bool buffer =
      given.type() == v1::ELEMENT_TYPE_UNSPECIFIED &&
      std::ranges::count(source.buffers.names(), Trim(text.substr(0, text.find('+')))) > 0;
  argument.address = buffer && read.empty();
  const auto tuned = [&](const Expression& part) {
    return (source.scope.DependenceOf(part) & kOnParameters) != 0;
  };
  if (std::ranges::none_of(read, tuned)) return argument;
  if (buffer || given.has_structure() || given.has_tensor_map())
    throw CannotLaunch(given.value().where(),
                       "an argument that is no number depends on the variant");
  argument.value = translator.Run(read.front());
  return argument;
}

}  // namespace

LaunchCode DescribeLaunch(const LaunchSource& source, Compilation compilation,
                          const std::vector<Object>& slots) {
  const v1::SpecStep& step = OnlyStep(source, compilation);
  LaunchCode code{.compilation = std::move(compilation),
                  .cooperative = step.launch().cooperative()};
  for (const uint32_t slot : source.code_axes) {
    const v1::SpecAxis& axis =
        source.message.axes(static_cast<int>(slot) - source.message.parameters_size());
    if (axis.guard())
      throw CannotLaunch(axis.where(), "a caller does not know the guard " + axis.name());
    if (!axis.fixed())
      (*code.fixed_axes.mutable_fields())[axis.name()] = ToMessage(slots[slot], axis.where());
  }
  Translator translator(source, slots, code.scalars);
  const v1::SpecLaunch& launch = step.launch();
  if (launch.has_carveout() &&
      source.scope.Compile(launch.carveout()).Evaluate(slots).AsWhole() >= 0)
    throw CannotLaunch(launch.carveout().where(), "a variant asks for a carve-out");
  for (const v1::SpecText& side : launch.grid()) code.grid.push_back(translator.Run(side));
  for (const v1::SpecText& side : launch.block()) code.block.push_back(translator.Run(side));
  for (const v1::SpecText& side : launch.cluster()) code.cluster.push_back(translator.Run(side));
  if (launch.has_shared_bytes()) code.shared_bytes = translator.Run(launch.shared_bytes());
  for (const v1::SpecArgument& argument :
       step.has_call() ? step.call().arguments() : launch.arguments())
    code.arguments.push_back(DescribeArgument(source, argument, step.has_call(), translator));
  return code;
}

}  // namespace warpsweep::spec

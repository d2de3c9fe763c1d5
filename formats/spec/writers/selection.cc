#include "formats/spec/writers/selection.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/results/result.h"
#include "core/space/space.h"
#include "core/text.h"
#include "core/units.h"

namespace warpsweep {
namespace {

constexpr const char* kCode = R"({structs}
constexpr bool Same(const char* a, const char* b) {{
  return *a == *b && (*a == '\0' || Same(a + 1, b + 1));
}}

namespace detail {{

// Numbers the GPU models that were tuned. Any other architecture is -1.
constexpr int FindModel([[maybe_unused]] int arch, [[maybe_unused]] const char* gpu) {{
{models}  return -1;
}}

// Variant 0 is the base.
constexpr Params Variant([[maybe_unused]] int number) {{
{variants}}}

constexpr int ChooseBySize([[maybe_unused]] int model, [[maybe_unused]] unsigned long long elements) {{
{by_size}  return 0;
}}
{ratio}
constexpr int Choose([[maybe_unused]] int model, [[maybe_unused]] Shape shape) {{
{by_shape}  return 0;
}}

}}  // namespace detail

// `arch` is 90 for sm_90. Without `elements`, it gives the best for all sizes together. `gpu` is
// the device's name, which matters only where several models of an architecture were tuned.
constexpr Params Select(int arch, unsigned long long elements = 0, const char* gpu = "") {{
  return detail::Variant(detail::ChooseBySize(detail::FindModel(arch, gpu), elements));
}}

// Gives the winner for one shape. {otherwise}
constexpr Params SelectAt(int arch, const Shape& shape, const char* gpu = "") {{
  return detail::Variant(detail::Choose(detail::FindModel(arch, gpu), shape));
}}
)";

constexpr const char* kRatio =
    "\nconstexpr double Ratio(double a, double b) { return a > b ? a / b : b / a; }\n";

// The base's result need not have values of its own.
Value ValueOf(const v1::Answer& answer, const v1::Result& result, const std::string& name) {
  const auto& own = result.params().fields();
  return FromProto((own.contains(name) ? own : answer.base().params().fields()).at(name));
}

bool IsBase(const v1::Result& result) {
  return result.variant().empty() || result.variant() == kBase;
}

// Returns the lines that choose by the variable `size`. With `audited`, they keep to each band's
// rule.
std::string BySize(const v1::ShapeWinner& winner, const std::string& size, bool audited,
                   const std::string& indent,
                   const std::function<size_t(const v1::Result&)>& number) {
  const auto give = [&](const v1::Result& result) {
    return fmt::format("return {};  // {}\n", number(result),
                       IsBase(result)
                           ? "The base."
                           : fmt::format("{:.3f} times the base's speed.", result.score()));
  };
  if (winner.bands().empty()) return indent + give(winner.result());
  std::string text = fmt::format("{}if ({} == 0) {}", indent, size, give(winner.result()));
  for (const v1::Band& band : winner.bands()) {
    std::string condition =
        fmt::format("{} >= {}ull", size, std::max<uint64_t>(band.min_elements(), 1));
    const bool open = &band == &*winner.bands().rbegin() && band.max_elements() >= kSaturatingSize;
    if (!open) condition += fmt::format(" && {} <= {}ull", size, band.max_elements());
    if (audited && band.sizes().powers_of_two())
      condition += fmt::format(" && ({0} & ({0} - 1)) == 0", size);
    if (audited && band.sizes().multiple() > 1)
      condition += fmt::format(" && {} % {}ull == 0", size, band.sizes().multiple());
    text += fmt::format("{}if ({}) {}", indent, condition, give(band.result()));
  }
  return text + indent + give({});
}

v1::ShapeWinner Overall(const v1::Answer& answer) {
  v1::ShapeWinner overall;
  *overall.mutable_result() = answer.result();
  *overall.mutable_bands() = answer.bands();
  return overall;
}

}  // namespace

std::string ToIdentifier(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  if (name.empty() || absl::ascii_isdigit(name[0])) name.insert(0, "k");
  return IsKeyword(name) || name == "Params" || name == "Shape" || name == "defined" ? name + "_"
                                                                                     : name;
}

std::string WithoutMacros(const std::vector<std::string>& names, const std::string& text) {
  std::string hide;
  std::string restore;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    hide += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
    restore += fmt::format("#pragma pop_macro(\"{}\")\n", name);
  }
  return hide + text + restore;
}

void Members::Add(const std::string& name, const Value& value) {
  Type type = std::holds_alternative<bool>(value) ? Type::kBool : Type::kString;
  if (const auto* number = std::get_if<double>(&value)) {
    const bool whole = *number == std::floor(*number) && std::abs(*number) <= 0x1p53;
    type = !whole ? Type::kDouble : std::abs(*number) <= INT32_MAX ? Type::kInt : Type::kLong;
  }
  types_[name] = std::max(types_[name], type);
}

void Members::MakeReal(const std::string& name) {
  if (types_.contains(name)) types_[name] = std::max(types_[name], Type::kDouble);
}

std::string Members::Identifier(const std::string& name) const {
  std::set<std::string> taken;
  for (const auto& [other, type] : types_) {
    std::string identifier = ToIdentifier(other);
    while (!taken.insert(identifier).second) identifier += '_';
    if (other == name) return identifier;
  }
  return ToIdentifier(name);
}

std::string Members::TypeName(const std::string& name) const {
  constexpr std::array kNames{"bool", "int", "long long", "double", "const char*"};
  return kNames[static_cast<size_t>(types_.at(name))];
}

std::string Members::Literal(const std::string& name, const Value& value) const {
  return IsString(name) ? StringLiteral(ToString(value)) : ToString(value);
}

bool Members::IsNumber(const std::string& name) const {
  return !IsString(name) && types_.at(name) != Type::kBool;
}

std::vector<std::string> Members::Names() const {
  std::vector<std::string> names;
  for (const auto& [name, type] : types_) names.push_back(name);
  return names;
}

Selection::Selection(const std::vector<v1::Answer>& answers, std::vector<std::string> axes,
                     const std::vector<Workload>& examples)
    : answers_(answers), axes_(std::move(axes)) {
  for (const auto& [name, value] : answers.front().base().params().fields())
    parameters_.Add(name, FromProto(value));
  if (parameters_.Names().empty())
    throw BadInput("the base has no parameter values, so there is no header");
  const auto add_shape = [&](const Shape& shape) {
    for (const std::string& axis : axes_) {
      const Value value = FromProto(shape.fields().at(axis));
      shape_.Add(axis, value);
      // A caller's number may be larger than any that was tuned.
      if (std::holds_alternative<double>(value)) shape_.Add(axis, 0x1p40);
    }
  };
  std::ranges::for_each(examples, add_shape);
  for (const v1::Answer& answer : answers) {
    if (!answer.shapes().empty() && ToVector(answer.shape_axes()) != axes_)
      throw BadInput("{} was tuned with other axes; export it by itself, with --gpu",
                     Quote(answer.environment().gpu().model()));
    for (const std::string& name : answer.real_parameters()) parameters_.MakeReal(name);
    for (const v1::ShapeWinner& winner : Table(answer)) add_shape(winner.shape());
    ForEachPlace(answer, [&](const Place& /*place*/, const v1::Result& result) {
      for (const std::string& name : parameters_.Names())
        parameters_.Add(name, ValueOf(answer, result, name));
    });
  }
  variants_.push_back(Values(answers.front(), {}));
  for (const v1::Answer& answer : answers) {
    const auto add = [&](const Place& /*place*/, const v1::Result& result) {
      if (NumberOf(answer, result) == variants_.size()) variants_.push_back(Values(answer, result));
    };
    add({}, {});
    ForEachPlace(answer, add);
  }
}

std::vector<v1::ShapeWinner> Selection::Table(const v1::Answer& answer) const {
  return axes_.empty() ? std::vector{Overall(answer)} : WinnersByShape(answer, axes_);
}

std::string Selection::Values(const v1::Answer& answer, const v1::Result& result) const {
  std::vector<std::string> values;
  for (const std::string& name : parameters_.Names())
    values.push_back(parameters_.Literal(name, ValueOf(answer, result, name)));
  return Join(values);
}

size_t Selection::NumberOf(const v1::Answer& answer, const v1::Result& result) const {
  return std::ranges::find(variants_, Values(answer, result)) - variants_.begin();
}

std::string Selection::Axis(const std::string& name) const {
  return "shape." + shape_.Identifier(name);
}

std::string Selection::Condition(const Shape& values) const {
  std::vector<std::string> parts;
  for (const std::string& axis : axes_) {
    if (!values.fields().contains(axis)) continue;
    const std::string value = shape_.Literal(axis, FromProto(values.fields().at(axis)));
    parts.push_back(shape_.IsString(axis) ? fmt::format("Same({}, {})", Axis(axis), value)
                                          : fmt::format("{} == {}", Axis(axis), value));
  }
  if (Elements(values) != 0)
    parts.push_back(fmt::format("shape.elements == {}ull", Elements(values)));
  return parts.empty() ? "true" : Join(parts, " && ");
}

std::vector<std::string> Selection::MemberNames() const {
  std::vector<std::string> names;
  for (const std::string& axis : axes_) names.push_back(shape_.Identifier(axis));
  return names;
}

std::string Selection::Structs() const {
  std::vector<std::string> names;
  for (const std::string& name : parameters_.Names()) names.push_back(parameters_.Identifier(name));
  std::string members;
  std::string twins;
  std::set<std::string> taken(names.begin(), names.end());
  for (const std::string& name : parameters_.Names()) {
    const std::string member = parameters_.Identifier(name);
    members += fmt::format("  {} {};\n", parameters_.TypeName(name), member);
    if (!IsUsualMacro(member)) continue;
    // No user could name a member such as NULL, so it gets a twin.
    std::string twin = member + "_";
    while (!taken.insert(twin).second) twin += '_';
    twins += fmt::format("  {} {} = {};\n", parameters_.TypeName(name), twin, member);
  }
  std::string axes;
  for (const std::string& axis : axes_)
    axes += fmt::format("  {} {};\n", shape_.TypeName(axis), shape_.Identifier(axis));
  // A parameter is often a macro of the user's source, which may have been included already.
  return WithoutMacros(names, fmt::format("struct Params {{\n{}{}}};\n", members, twins)) +
         fmt::format("\nstruct Shape {{\n{}  unsigned long long elements = 0;\n}};\n", axes);
}

std::string Selection::FindModel() const {
  std::string by_model;
  std::string by_arch;
  std::set<int> archs;
  for (size_t m = 0; m < answers_.size(); ++m) {
    const v1::Environment& environment = answers_[m].environment();
    const int arch = ArchNumber(environment.gpu().arch());
    if (arch == 0)
      throw BadInput("the architecture of {} is not known; import it with --arch",
                     Quote(environment.gpu().model()));
    const std::string model = StringLiteral(environment.gpu().model());
    const bool first = archs.insert(arch).second;
    (first ? by_arch : by_model) += fmt::format(
        "  if (arch == {}{}) return {};  // Tuned on {}: {}.\n", arch,
        first ? "" : fmt::format(" && Same(gpu, {})", model), m, model, Word(environment.origin()));
  }
  return by_model + by_arch;
}

std::string Selection::Branches(const std::function<std::string(const v1::Answer&)>& body) const {
  std::string text;
  for (size_t m = 0; m < answers_.size(); ++m)
    text += fmt::format("  if (model == {}) {{\n{}  }}\n", m, body(answers_[m]));
  return text;
}

// The product of the ratios ranks shapes as the sum of their octaves does in `best --nearest`.
std::string Selection::MoveToNearest(const std::vector<v1::ShapeWinner>& table) const {
  std::string text = "    const Shape asked = shape;\n    double least = 1e300;\n";
  for (const v1::ShapeWinner& winner : table) {
    std::vector<std::string> conditions;
    std::vector<std::string> factors{"1.0"};
    std::string values;
    for (const std::string& axis : axes_) {
      const google::protobuf::Value& value = winner.shape().fields().at(axis);
      const std::string literal = shape_.Literal(axis, FromProto(value));
      const std::string asked = "asked." + shape_.Identifier(axis);
      values += literal + ", ";
      if (shape_.IsNumber(axis) && value.number_value() > 0) {
        conditions.push_back(asked + " > 0");
        factors.push_back(fmt::format("Ratio(static_cast<double>({}), {})", asked, literal));
      } else {
        conditions.push_back(shape_.IsString(axis) ? fmt::format("Same({}, {})", asked, literal)
                                                   : fmt::format("{} == {}", asked, literal));
      }
    }
    text += fmt::format(
        "    if ({0} && {1} < least) {{\n      least = {1};\n      shape = "
        "{{{2}asked.elements}};\n    }}\n",
        Join(conditions, " && "), Join(factors, " * "), values);
  }
  return text;
}

std::string Selection::ByShape(const v1::Answer& answer, bool nearest) const {
  const auto number = [&](const v1::Result& result) { return NumberOf(answer, result); };
  if (axes_.empty()) return BySize(Overall(answer), "shape.elements", true, "    ", number);
  const std::vector<v1::ShapeWinner> table = Table(answer);
  std::string text = nearest && !table.empty() ? MoveToNearest(table) : "";
  for (const v1::ShapeWinner& winner : table)
    text += fmt::format("    if ({}) {{\n{}    }}\n", Condition(winner.shape()),
                        BySize(winner, "shape.elements", true, "      ", number));
  return text + fmt::format("    return {};  // The base.\n", number({}));
}

std::string Selection::Code(bool nearest) const {
  std::string variants;
  for (size_t v = 1; v < variants_.size(); ++v)
    variants += fmt::format("  if (number == {}) return {{{}}};\n", v, variants_[v]);
  variants += fmt::format("  return {{{}}};\n", variants_.front());
  const auto by_size = [&](const v1::Answer& answer) {
    return BySize(Overall(answer), "elements", false, "    ",
                  [&](const v1::Result& result) { return NumberOf(answer, result); });
  };
  using fmt::arg;
  return WithoutMacros(
      MemberNames(),
      fmt::format(kCode, arg("structs", Structs()), arg("models", FindModel()),
                  arg("variants", variants), arg("by_size", Branches(by_size)),
                  arg("ratio", nearest ? kRatio : ""),
                  arg("by_shape",
                      Branches([&](const v1::Answer& answer) { return ByShape(answer, nearest); })),
                  arg("otherwise",
                      nearest ? "Another shape gets the nearest one's, which is not proven for it."
                              : "Where nothing is proven, it gives the base.")));
}

}  // namespace warpsweep

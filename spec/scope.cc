#include "spec/scope.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "spec/code/code_text.h"
#include "spec/data/encoding.h"
#include "spec/expression/syntax.h"

namespace warpsweep::spec {
namespace {

constexpr const char* kElements = "elements";
constexpr const char* kSmCount = "sm_count";

Object FromValue(const Value& value, bool real) {
  if (const auto* flag = std::get_if<bool>(&value)) return Object::Bool(*flag);
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (text->size() > kMaxNameLength || !IsPlainCode(*text)) {
      throw BadInput(
          "value {} is not plain code of at most {} characters; leave out quotes, braces, "
          "semicolons and comments, or choose by number in the source",
          Quote(*text), kMaxNameLength);
    }
    return Object::String(*text);
  }
  const double number = std::get<double>(value);
  const bool whole = !real && number == std::floor(number) && std::abs(number) <= 0x1p53;
  return whole ? Object::Int(static_cast<int64_t>(number)) : Object::Float(number);
}

Object AxisValue(const v1::SpecAxis& axis, const google::protobuf::Value& given) {
  return At(axis.where(), [&] {
    const Value value = FromProto(given);
    Object object = FromValue(value, false);
    if (axis.name() == kElements) ParseSize(std::to_string(object.AsInt()));
    const auto same = [&](const auto& listed) { return FromProto(listed) == value; };
    if (axis.fixed() && std::ranges::none_of(axis.values(), same)) {
      throw BadInput("{} cannot be {}; change it in the file", axis.name(), Quote(ToString(value)));
    }
    return object;
  });
}

std::vector<Workload> ListedWorkloads(const v1::KernelSpec& message,
                                      const std::vector<uint64_t>& sizes) {
  std::vector<Workload> workloads;
  std::set<std::string> names;
  const auto add = [&](const Workload& workload) {
    if (names.insert(At(message.where(), [&] { return WorkloadName(workload); })).second)
      workloads.push_back(workload);
    CheckCount(message.where(), "workloads", workloads.size());
  };
  for (const Workload& workload : message.workloads()) {
    if (sizes.empty()) add(workload);
    for (const uint64_t size : sizes) add(WithSize(workload, size));
  }
  return workloads;
}

}  // namespace

void CheckName(std::string_view where, std::string_view name) {
  if (!IsIdentifier(name) || IsKeyword(name)) {
    throw BadAt(where,
                "{} cannot be a name; use at most {} letters, digits and underscores, with no "
                "digit first, and no keyword",
                Quote(name), kMaxNameLength);
  }
}

Scope::Scope(const v1::KernelSpec& message, int sm_count)
    : message_(message), first_scalar_(message.parameters_size() + message.axes_size()) {
  CheckCount(message.where(), "parameters", message.parameters_size());
  CheckCount(message.where(), "workload axes", message.axes_size());
  CheckCount(message.where(), "scalars", message.scalars_size());
  for (const v1::SpecParameter& parameter : message.parameters()) {
    const bool runtime = parameter.kind() == v1::PARAMETER_KIND_RUNTIME;
    Declare(parameter.where(), parameter.name(), runtime ? kOnRunTime : kOnCompileTime);
  }
  for (const v1::SpecAxis& axis : message.axes()) {
    Declare(axis.where(), axis.name(), kOnWorkload);
    if (axis.values().empty()) throw BadAt(axis.where(), "{} has no value; give one", axis.name());
    CheckCount(axis.where(), "workloads", axis.values_size());
    for (const auto& value : axis.values()) AxisValue(axis, value);
  }
  CheckCount(message.where(), "workloads", message.workloads_size());
  std::vector<Object> slots(names_.size());
  for (const Workload& workload : message.workloads()) BindAxes(workload, slots);
  const auto add = [&](const std::string& name, const v1::SpecText& text, v1::ElementType type) {
    Expression value = Compile(text);
    Declare(text.where(), name, DependenceOf(value));
    closures_.push_back(Closure(value));
    scalars_.push_back(std::move(value));
    types_.push_back(type);
  };
  // A spec may give the name a meaning of its own.
  if (!Declares(kSmCount) &&
      std::ranges::count(message.scalars(), kSmCount, &v1::SpecDefinition::name) == 0) {
    v1::SpecText count;
    count.set_text(std::to_string(sm_count));
    add(kSmCount, count, v1::ELEMENT_TYPE_UNSPECIFIED);
    has_sm_count_ = true;
  }
  for (const v1::SpecDefinition& scalar : message.scalars())
    add(scalar.name(), scalar.value(), scalar.type());
}

bool Scope::Declares(const std::string& name) const {
  return std::ranges::count(names_, name) > 0 && !(has_sm_count_ && name == kSmCount);
}

void Scope::Declare(std::string_view where, const std::string& name, uint8_t dependence) {
  CheckName(where, name);
  if (std::ranges::find(names_, name) != names_.end()) {
    throw BadAt(where, "{} is declared twice; rename or remove one", name);
  }
  names_.push_back(name);
  dependences_.push_back(dependence);
}

Expression Scope::Compile(const v1::SpecText& text, uint8_t allowed, std::string_view what,
                          const std::vector<std::string>& locals) const {
  std::vector<std::string> extended;
  if (!locals.empty()) {
    extended = names_;
    extended.insert(extended.end(), locals.begin(), locals.end());
  }
  Expression expression(text.text(), locals.empty() ? names_ : extended, text.where());
  for (const uint32_t slot : expression.reads()) {
    if (has_sm_count_ && slot == first_scalar_) reads_sm_count_ = true;
    const int excess = slot < names_.size() ? dependences_[slot] & ~allowed : 0;
    if (excess == 0) continue;
    const char* cause = (excess & kOnWorkload) != 0       ? "the workload"
                        : (allowed & kOnCompileTime) != 0 ? "a run-time parameter"
                                                          : "the variant";
    throw BadAt(expression.label(), "{} cannot depend on {}; leave out {}", what, cause,
                names_[slot]);
  }
  return expression;
}

Scope::SlotSet Scope::Closure(const Expression& expression) const {
  SlotSet closure;
  for (const uint32_t slot : expression.reads()) {
    if (slot >= names_.size()) break;
    closure.set(slot);
    if (slot >= first_scalar_) closure |= closures_[slot - first_scalar_];
  }
  return closure;
}

std::vector<uint32_t> Scope::Needs(const Expression& expression) const {
  const SlotSet closure = Closure(expression);
  std::vector<uint32_t> needs;
  for (uint32_t slot = 0; slot < names_.size(); ++slot) {
    if (closure[slot]) needs.push_back(slot);
  }
  return needs;
}

uint8_t Scope::DependenceOf(const Expression& expression) const {
  uint8_t dependence = 0;
  for (const uint32_t slot : expression.reads()) {
    if (slot < names_.size()) dependence |= dependences_[slot];
  }
  return dependence;
}

void Scope::Derive(size_t slot, std::span<Object> slots, Budget& budget) const {
  const Expression& scalar = scalars_[slot - first_scalar_];
  const v1::ElementType type = types_[slot - first_scalar_];
  Object value = scalar.Evaluate(slots, budget);
  slots[slot] = At(scalar.label(), [&] {
    const double real = value.AsFloat();
    if (type == v1::ELEMENT_TYPE_UNSPECIFIED) return value;
    return Describe(type).floating() ? Object::Float(real) : Object::Int(value.AsWhole());
  });
}

void Scope::Derive(std::span<const uint32_t> needs, std::span<Object> slots, Budget& budget) const {
  for (const uint32_t slot : needs) {
    if (slot >= first_scalar_) Derive(slot, slots, budget);
  }
}

Object Scope::ToObject(size_t parameter, const Value& value) const {
  const v1::SpecParameter& declared = message_.parameters(static_cast<int>(parameter));
  return At(declared.where(), [&] { return FromValue(value, declared.real()); });
}

std::vector<Object> Scope::Bind(const std::vector<Value>& values) const {
  std::vector<Object> slots(names_.size());
  for (size_t i = 0; i < values.size(); ++i) slots[i] = ToObject(i, values[i]);
  return slots;
}

std::vector<Object> Scope::Bind(const std::vector<Value>& values, const Workload& workload,
                                Budget& budget) const {
  std::vector<Object> slots = Bind(values);
  BindAxes(workload, slots);
  for (size_t slot = first_scalar_; slot < slots.size(); ++slot) Derive(slot, slots, budget);
  return slots;
}

void Scope::BindAxes(const Workload& workload, std::span<Object> slots) const {
  size_t slot = message_.parameters_size();
  for (const v1::SpecAxis& axis : message_.axes()) {
    const auto given = workload.fields().find(axis.name());
    if (given == workload.fields().end()) {
      throw BadAt(axis.where(), "the workload lacks the axis {}; give it a value", axis.name());
    }
    slots[slot++] = AxisValue(axis, given->second);
  }
  if (WithoutConditions(workload).fields_size() != message_.axes_size()) {
    throw BadAt(message_.where(), "workload {} has an axis that the spec lacks; leave it out",
                Quote(WorkloadName(workload)));
  }
}

std::vector<Workload> Scope::Workloads(const std::vector<uint64_t>& sizes) const {
  const auto& axes = message_.axes();
  if (!sizes.empty() && std::ranges::find(axes, kElements, &v1::SpecAxis::name) == axes.end()) {
    throw BadAt(message_.where(), "it has no workload axis `elements`, so give it no sizes");
  }
  if (!message_.workloads().empty()) return ListedWorkloads(message_, sizes);
  std::vector<Workload> workloads(1);
  for (const v1::SpecAxis& axis : axes) {
    std::set<Value> values;
    if (axis.name() == kElements) {
      for (const uint64_t size : sizes) values.emplace(static_cast<double>(size));
    }
    if (values.empty()) {
      for (const auto& value : axis.values()) values.insert(FromProto(value));
    }
    CheckCount(axis.where(), "workloads", workloads.size() * values.size());
    std::vector<Workload> longer;
    for (const Workload& workload : workloads) {
      for (const Value& value : values) {
        (*longer.emplace_back(workload).mutable_fields())[axis.name()] = ToProto(value);
      }
    }
    workloads = std::move(longer);
  }
  return workloads;
}

}  // namespace warpsweep::spec

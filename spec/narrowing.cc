// These methods of Spec make a copy for other ranges, other axes or another card.

#include <algorithm>

#include "spec/parts.h"
#include "spec/spec.h"
#include "spec/values.h"

namespace warpsweep {
namespace {

void SetRange(const std::string& range, v1::SpecParameter& parameter) {
  const auto declared = std::exchange(*parameter.mutable_values(), {});
  // A type's name, such as std::pair<int,int>, may look like a range.
  for (const auto& value : declared) {
    if (!value.has_string_value() || value.string_value() != range) continue;
    *parameter.add_values() = value;
    return;
  }
  const std::string where = "the range of " + parameter.name();
  const bool takes_code = std::ranges::any_of(declared, &google::protobuf::Value::has_string_value);
  for (const spec::Object& value : spec::ParseValues(parameter.name(), range, "")) {
    if (value.kind() == spec::Object::Kind::kString && !takes_code) {
      throw spec::BadAt(where, "{} is not a number; write a range such as 7:24:1, or a list",
                        Quote(value.AsString()));
    }
    *parameter.add_values() = spec::ToMessage(value, where);
  }
}

// Keeps the listed workloads that have one of the axis's values, or gives them all these sizes.
void NarrowList(const v1::SpecAxis& axis, v1::KernelSpec& message) {
  const auto listed = std::exchange(*message.mutable_workloads(), {});
  for (const google::protobuf::Value& value : axis.values()) {
    const int before = message.workloads_size();
    for (Workload workload : listed) {
      google::protobuf::Value& own = workload.mutable_fields()->at(axis.name());
      if (axis.name() == "elements") own = value;
      if (FromProto(own) == FromProto(value)) *message.add_workloads() = workload;
    }
    if (message.workloads_size() > before) continue;
    throw spec::BadAt(axis.where(), "no listed workload has {}={}; add one to the list",
                      axis.name(), ToString(FromProto(value)));
  }
}

}  // namespace

Spec Spec::WithAxis(const std::string& name, const std::vector<Value>& values) const {
  v1::KernelSpec changed = message();
  std::vector<std::string> names;
  for (v1::SpecAxis& axis : *changed.mutable_axes()) {
    if (names.emplace_back(axis.name()) != name) continue;
    if (axis.fixed()) throw spec::BadAt(axis.where(), "{} is fixed; change it in the file", name);
    axis.clear_values();
    axis.clear_weights();
    for (const Value& value : values) *axis.add_values() = ToProto(value);
    if (!changed.workloads().empty()) NarrowList(axis, changed);
    return {std::move(changed), parts_->sm_count};
  }
  throw BadInput("{} has no axis {}; {}", message().name(), Quote(name),
                 names.empty() ? "declare it under [workloads]" : Suggest(name, names));
}

v1::KernelSpec Spec::WithStatedBase() const {
  v1::KernelSpec stated = message();
  for (int i = 0; i < stated.parameters_size(); ++i)
    *stated.mutable_parameters(i)->mutable_base() = ToProto(parts_->base_values[i]);
  return stated;
}

Spec Spec::OnCard(int sm_count) const {
  const bool same =
      sm_count == 0 || sm_count == parts_->sm_count || !parts_->scope.reads_sm_count();
  return same ? *this : Spec(WithStatedBase(), sm_count);
}

Spec Spec::WithRanges(const std::map<std::string, std::string>& ranges) const {
  v1::KernelSpec changed = WithStatedBase();
  std::vector<std::string> names;
  for (const v1::SpecParameter& parameter : changed.parameters()) names.push_back(parameter.name());
  for (const auto& [name, range] : ranges) {
    const auto found = std::ranges::find(names, Trim(name));
    if (found == names.end()) {
      throw BadInput("unknown parameter {}; {}", Quote(name), Suggest(name, names));
    }
    SetRange(range, *changed.mutable_parameters(static_cast<int>(found - names.begin())));
  }
  Spec narrowed(std::move(changed), parts_->sm_count);
  narrowed.parts_->constraints.First(narrowed.parts_->choices,
                                     "every variant within the given ranges; widen them");
  return narrowed;
}

}  // namespace warpsweep

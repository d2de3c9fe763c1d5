#include "spec/parts.h"

#include <algorithm>

#include "core/hash.h"
#include "spec/message.h"
#include "spec/values.h"

namespace warpsweep {
namespace {

using spec::At;
using spec::BadAt;
using spec::Budget;
using spec::Constraints;
using spec::Object;
using spec::Program;

std::vector<Value> ListedValues(const v1::SpecParameter& parameter) {
  std::vector<Value> values;
  values.reserve(parameter.values_size());
  for (const auto& value : parameter.values()) {
    values.push_back(At(parameter.where(), [&] { return FromProto(value); }));
  }
  return values;
}

Space MakeSpace(const v1::KernelSpec& message, const Constraints& constraints) {
  Algorithm algorithm;
  for (const v1::SpecParameter& parameter : message.parameters()) {
    std::vector<Value> values = ListedValues(parameter);
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    const bool runtime = parameter.kind() == v1::PARAMETER_KIND_RUNTIME &&
                         !constraints.Names(algorithm.parameters.size());
    algorithm.parameters.push_back({parameter.name(), std::move(values), runtime});
  }
  return At(message.where(), [&] { return Space(std::vector{std::move(algorithm)}); });
}

// A mistake in an expression in `i` mostly shows at an end, long before a GPU fills the buffer.
void Probe(const std::optional<spec::Fill>& fill, uint64_t count, Budget& budget) {
  if (!fill || fill->kind != spec::Fill::Kind::kExpression) return;
  std::vector<Object> slots = fill->slots;
  const TypeInfo& type = Describe(fill->type);
  for (const uint64_t i : {uint64_t{0}, count - 1}) {
    slots.back() = Object::Int(static_cast<int64_t>(i));
    fill->expression->Evaluate(slots, budget);
    std::array<std::byte, 8> element{};
    spec::Generate(*fill, i, std::span(element).first(type.bytes));
  }
}

}  // namespace

Spec::Parts::Parts(v1::KernelSpec given, int sms)
    : message(spec::Checked(std::move(given))),
      sm_count(sms),
      scope(message, sms),
      constraints(message, scope),
      space(MakeSpace(message, constraints)),
      buffers(message, scope) {
  for (const Parameter& parameter : space.algorithms()[0].parameters) {
    choices.push_back(ToObjects(choices.size(), parameter.values));
  }
  ChooseBase();
  for (int p = 0; p < message.phases_size(); ++p) {
    if (!message.phases(p).has_bytes()) continue;
    bytes.emplace(p, scope.Compile(message.phases(p).bytes(), spec::kOnWorkload, "bytes"));
  }
  if (message.sources().empty() && !message.has_cubin()) return;
  options = spec::ReadBuildOptions(message);
  tuned.emplace(message, scope, buffers, options, false);
  if (!message.reference().empty()) reference.emplace(message, scope, buffers, options, true);
  code_axes = tuned->code.axes();
  if (reference) code_axes.merge(reference->code.axes());
}

std::vector<Object> Spec::Parts::ToObjects(size_t parameter,
                                           const std::vector<Value>& values) const {
  std::vector<Object> objects;
  objects.reserve(values.size());
  for (const Value& value : values) objects.push_back(scope.ToObject(parameter, value));
  return objects;
}

void Spec::Parts::ChooseBase() {
  std::vector<std::vector<Value>> values;
  Constraints::Choices candidates;
  bool stated = false;
  for (const v1::SpecParameter& p : message.parameters()) {
    stated = stated || p.has_base();
    values.push_back(p.has_base() ? std::vector{At(p.where(), [&] { return FromProto(p.base()); })}
                                  : ListedValues(p));
    candidates.push_back(ToObjects(candidates.size(), values.back()));
  }
  const std::vector<uint32_t> first = constraints.First(
      candidates,
      stated ? "the base; change one of the two"
             : "every variant that the others allow; loosen it or widen the ranges",
      true);
  base.set_name(kBase);
  for (size_t i = 0; i < values.size(); ++i) {
    base_values.push_back(values[i][first[i]]);
    (*base.mutable_params()->mutable_fields())[scope.names()[i]] = ToProto(base_values[i]);
  }
}

std::vector<Value> Spec::Parts::ValuesOf(const v1::Variant& variant) const {
  if (variant.name() == kBase) return base_values;
  std::vector<Value> values;
  for (const v1::SpecParameter& parameter : message.parameters()) {
    const auto field = variant.params().fields().find(parameter.name());
    if (field == variant.params().fields().end()) {
      throw BadInput("variant {} has no parameter {}", Quote(variant.name()), parameter.name());
    }
    values.push_back(FromProto(field->second));
  }
  return values;
}

const spec::PipelineCode& Spec::Parts::Choose(bool for_reference) const {
  if (!tuned) throw BadAt(message.where(), "it has no kernel source, so it cannot run; name one");
  return for_reference && reference ? *reference : *tuned;
}

Program Spec::Parts::Flatten(const spec::PipelineCode& unit, const std::vector<Value>& values,
                             const Workload& workload, Budget& budget) const {
  std::vector<Object> slots = scope.Bind(values, workload, budget);
  Program program{.symbols = unit.code.symbols()};
  buffers.Evaluate(workload, slots, budget, program);
  if (workload.fields().contains(kMisaligned)) program.alignment = message.alignment();
  unit.pipeline.Evaluate(std::move(slots), budget, program);
  return program;
}

uint64_t Spec::Parts::PhaseBytes(int phase, const Workload& workload, Budget& budget) const {
  const auto stated = bytes.find(phase);
  if (stated == bytes.end()) return 0;
  return stated->second.Whole(scope.Bind(base_values, workload, budget), budget, "bytes", 1,
                              INT64_MAX / spec::kMaxItems);
}

// The workloads share one budget, so that many of them cannot make the check slow.
void Spec::Parts::CheckWorkloads(const std::vector<Workload>& workloads) const {
  if (!tuned) return;
  Budget budget(spec::kMaxEvaluationSteps);
  for (const Workload& workload : workloads) {
    if (const auto label = constraints.Objection(scope.Bind(base_values), workload))
      throw BadAt(*label,
                  "this constraint rules out the base on {}; the base must run every workload",
                  WorkloadName(workload));
    if (Elements(workload) % std::max<uint64_t>(message.size_multiple(), 1) != 0)
      throw BadAt(message.where(),
                  "{} elements are no multiple of size_multiple, {}; change one of the two",
                  Elements(workload), message.size_multiple());
    const Program program = Flatten(*tuned, base_values, workload, budget);
    for (const spec::Buffer& buffer : program.buffers) Probe(buffer.fill, buffer.count, budget);
    for (const spec::Comparison& comparison : program.comparisons) {
      Probe(comparison.expected, program.buffers[comparison.buffer].count, budget);
    }
    if (reference) Flatten(*reference, base_values, workload, budget);
    for (const auto& [phase, expression] : bytes) PhaseBytes(phase, workload, budget);
  }
}

std::optional<Identity> Spec::Parts::Identify(const Space& within, const Point& point) const {
  std::vector<Object> slots(scope.names().size());
  Identity identity;
  for (size_t i = 0; i < within.algorithms()[0].parameters.size(); ++i) {
    slots[i] = choices[i][point.indexes[i]];
    identity.policy = Mix(identity.policy, point.indexes[i]);
    if (message.parameters(static_cast<int>(i)).kind() != v1::PARAMETER_KIND_RUNTIME) {
      identity.kernel = Mix(identity.kernel, point.indexes[i]);
    }
  }
  return constraints.Hold(slots) ? std::optional(identity) : std::nullopt;
}

}  // namespace warpsweep

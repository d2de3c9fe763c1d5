#include "spec/spec.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/hash.h"
#include "core/random.h"
#include "core/wire.h"
#include "spec/code/code.h"
#include "spec/code/code_text.h"
#include "spec/code/targets.h"
#include "spec/constraints.h"
#include "spec/message.h"
#include "spec/pipeline.h"
#include "spec/values.h"

namespace warpsweep {
namespace {

using spec::At;
using spec::BadAt;
using spec::Budget;
using spec::Constraints;
using spec::Object;
using spec::Program;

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
  for (const Object& value : spec::ParseValues(parameter.name(), range, "")) {
    if (value.kind() == Object::Kind::kString && !takes_code) {
      throw BadAt(where, "{} is not a number; write a range such as 7:24:1, or a list",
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
    throw BadAt(axis.where(), "no listed workload has {}={}; add one to the list", axis.name(),
                ToString(FromProto(value)));
  }
}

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

// Holds a pipeline, and the code of its kernels.
struct Unit {
  Unit(const v1::KernelSpec& message, const spec::Scope& scope, const spec::Buffers& buffers,
       const spec::BuildOptions& options, bool reference)
      : pipeline(message, scope, buffers),
        code(message, scope, options, AddPhases(message, reference), reference) {}

  const std::vector<spec::WrittenCallee>& AddPhases(const v1::KernelSpec& message, bool reference) {
    if (reference) {
      pipeline.AddPhase("reference", true, message.reference());
    } else {
      for (const v1::SpecPhase& phase : message.phases()) {
        pipeline.AddPhase(phase.name(), !phase.untimed(), phase.steps());
      }
    }
    return pipeline.callees();
  }

  spec::Pipeline pipeline;
  spec::Code code;
};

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

struct Spec::Parts {
  Parts(v1::KernelSpec given, int sms)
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

  std::vector<Object> ToObjects(size_t parameter, const std::vector<Value>& values) const {
    std::vector<Object> objects;
    objects.reserve(values.size());
    for (const Value& value : values) objects.push_back(scope.ToObject(parameter, value));
    return objects;
  }

  void ChooseBase() {
    std::vector<std::vector<Value>> values;
    Constraints::Choices candidates;
    bool stated = false;
    for (const v1::SpecParameter& p : message.parameters()) {
      stated = stated || p.has_base();
      values.push_back(p.has_base()
                           ? std::vector{At(p.where(), [&] { return FromProto(p.base()); })}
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

  std::vector<Value> ValuesOf(const v1::Variant& variant) const {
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

  const Unit& Choose(bool for_reference) const {
    if (!tuned) throw BadAt(message.where(), "it has no kernel source, so it cannot run; name one");
    return for_reference && reference ? *reference : *tuned;
  }

  Program Flatten(const Unit& unit, const std::vector<Value>& values, const Workload& workload,
                  Budget& budget) const {
    std::vector<Object> slots = scope.Bind(values, workload, budget);
    Program program{.symbols = unit.code.symbols()};
    buffers.Evaluate(workload, slots, budget, program);
    if (workload.fields().contains(kMisaligned)) program.alignment = message.alignment();
    unit.pipeline.Evaluate(std::move(slots), budget, program);
    return program;
  }

  uint64_t PhaseBytes(int phase, const Workload& workload, Budget& budget) const {
    const auto stated = bytes.find(phase);
    if (stated == bytes.end()) return 0;
    return stated->second.Whole(scope.Bind(base_values, workload, budget), budget, "bytes", 1,
                                INT64_MAX / spec::kMaxItems);
  }

  // The workloads share one budget, so that many of them cannot make the check slow.
  void CheckWorkloads(const std::vector<Workload>& workloads) const {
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

  std::optional<Identity> Identify(const Space& within, const Point& point) const {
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

  const v1::KernelSpec message;
  const int sm_count;
  const spec::Scope scope;
  const Constraints constraints;
  const Space space;
  const spec::Buffers buffers;
  Constraints::Choices choices;  // Holds the space's values.
  std::vector<Value> base_values;
  v1::Variant base;
  std::map<int, spec::Expression> bytes;  // The key is the phase's index.
  spec::BuildOptions options;
  std::optional<Unit> tuned;
  std::optional<Unit> reference;
  std::set<uint32_t> code_axes;  // Lists the slots of the axes that either unit's code names.
};

Spec::Spec(v1::KernelSpec message) : Spec(std::move(message), spec::kNominalSmCount) {}

Spec::Spec(v1::KernelSpec message, int sm_count)
    : parts_(std::make_shared<const Parts>(std::move(message), sm_count)) {
  const std::vector<Workload> workloads = Workloads();
  parts_->CheckWorkloads(workloads);
  compiles_for_ = workloads.front();
  if (!runnable()) return;
  Compile(base());
  CompileReference();
  for (const bool for_reference : {false, true}) ChooseCompilers(for_reference);
}

const v1::KernelSpec& Spec::message() const { return parts_->message; }
const Space& Spec::space() const { return parts_->space; }
const v1::Variant& Spec::base() const { return parts_->base; }
bool Spec::runnable() const { return parts_->tuned.has_value(); }
const spec::BuildOptions& Spec::options() const { return parts_->options; }
std::vector<v1::SpecBlob> Spec::data_blobs() const { return parts_->buffers.blobs(); }

std::vector<v1::SpecBlob> Spec::blobs() const {
  std::vector<v1::SpecBlob> all = data_blobs();
  std::set<std::string> listed;
  for (const v1::SpecBlob& blob : all) listed.insert(blob.sha256());
  if (message().has_cubin() && listed.insert(message().cubin().sha256()).second)
    all.push_back(message().cubin());
  for (const v1::SpecFile& header : headers()) {
    if (header.has_blob() && listed.insert(header.blob().sha256()).second)
      all.push_back(header.blob());
  }
  return all;
}

const google::protobuf::RepeatedPtrField<v1::SpecFile>& Spec::headers() const {
  return message().headers();
}

std::string Spec::Blob() const { return spec::SerializeInOrder(message()); }

std::string Spec::Fingerprint() const { return spec::Fingerprint(message(), parts_->base_values); }

v1::Problem Spec::problem() const {
  v1::Problem problem;
  problem.set_kernel(message().name());
  (*problem.mutable_options())[kSpecOption] = Fingerprint().substr(0, 16);
  problem.set_spec_sha256(Sha256(Blob()));
  return problem;
}

Spec Spec::WithAxis(const std::string& name, const std::vector<Value>& values) const {
  v1::KernelSpec changed = message();
  std::vector<std::string> names;
  for (v1::SpecAxis& axis : *changed.mutable_axes()) {
    if (names.emplace_back(axis.name()) != name) continue;
    if (axis.fixed()) throw BadAt(axis.where(), "{} is fixed; change it in the file", name);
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

Domain Spec::MakeDomain() const {
  if (message().constraints().empty()) return Domain(space());
  return Domain(
      space(),
      [parts = parts_](const Space& within, const Point& point) {
        return parts->Identify(within, point);
      },
      parts_->constraints.MakeGuide(parts_->choices));
}

std::optional<uint64_t> Spec::CountValid() const {
  return parts_->constraints.Count(parts_->choices);
}

std::optional<std::vector<v1::Variant>> Spec::ListValid(size_t limit) const {
  const Domain domain = MakeDomain();
  if (domain.CountValid().value_or(UINT64_MAX) > limit) return std::nullopt;
  const Algorithm& algorithm = space().algorithms().front();
  std::vector<v1::Variant> variants;
  for (uint64_t kernel = 0; kernel < domain.CountCandidates(0); ++kernel) {
    Point point{0, domain.Candidate(0, kernel)};
    for (uint64_t setting = 0; setting < algorithm.Combinations(true); ++setting) {
      algorithm.SetCombination(true, setting, point.indexes);
      variants.push_back(space().ToVariant(point));
    }
  }
  return variants;
}

std::vector<v1::Variant> Spec::Spread(size_t count) const {
  if (auto all = ListValid(count)) return *all;
  Random random(0);
  std::set<Indexes> points;
  std::vector<v1::Variant> variants;
  for (size_t draw = 0; draw < 4 * count && variants.size() < count; ++draw) {
    // The constraints take the first values that they allow, so each draw shuffles the values.
    Constraints::Choices shuffled;
    std::vector<std::vector<uint32_t>> orders;
    for (const std::vector<Object>& values : parts_->choices) {
      std::vector<uint32_t>& order = orders.emplace_back(values.size());
      std::iota(order.begin(), order.end(), 0);
      random.Shuffle(order);
      shuffled.emplace_back();
      for (const uint32_t index : order) shuffled.back().push_back(values[index]);
    }
    Indexes point;
    for (const uint32_t place : parts_->constraints.First(shuffled, "every variant; loosen it"))
      point.push_back(orders[point.size()][place]);
    if (points.insert(point).second) variants.push_back(space().ToVariant({0, point}));
  }
  return variants;
}

std::vector<Workload> Spec::Workloads(const std::vector<uint64_t>& sizes) const {
  std::vector<Workload> workloads = parts_->scope.Workloads(sizes);
  if (!sizes.empty()) parts_->CheckWorkloads(workloads);
  return workloads;
}

std::vector<std::string> Spec::ShapeAxes() const {
  std::vector<std::string> names;
  for (const v1::SpecAxis& axis : message().axes()) {
    if (axis.name() != "elements" && !axis.guard() && !axis.fixed()) names.push_back(axis.name());
  }
  return names;
}

bool Spec::IsConstrainedByAxes() const { return parts_->constraints.NameAxes(); }

bool Spec::Allows(const v1::Variant& variant, const Workload& workload) const {
  return !IsConstrainedByAxes() ||
         !parts_->constraints.Objection(parts_->scope.Bind(parts_->ValuesOf(variant)), workload);
}

bool Spec::IsBoundToSizes() const {
  const std::vector<std::string>& names = parts_->scope.names();
  const auto slot = static_cast<uint32_t>(std::ranges::find(names, "elements") - names.begin());
  return parts_->constraints.NameAxis(slot) || parts_->code_axes.contains(slot);
}

std::string Spec::CodeKey(const Workload& workload) const {
  std::string key;
  for (const uint32_t slot : parts_->code_axes) {
    const std::string& axis = parts_->scope.names()[slot];
    key += fmt::format("{}={};", axis, ToString(FromProto(workload.fields().at(axis))));
  }
  return key;
}

Spec Spec::CompilingFor(const Workload& workload) const {
  Spec copy = *this;
  copy.compiles_for_ = WithoutConditions(workload);
  return copy;
}

std::vector<Object> Spec::CodeSlots(const std::vector<Value>& values) const {
  std::vector<Object> slots = parts_->scope.Bind(values);
  parts_->scope.BindAxes(compiles_for_, slots);
  return slots;
}

bool Spec::ReadsParameters(const v1::SpecText& expression) const {
  const spec::Scope& scope = parts_->scope;
  return (scope.DependenceOf(scope.Compile(expression)) & spec::kOnParameters) != 0;
}

spec::LaunchCode Spec::DescribeLaunch(const v1::Variant& variant) const {
  Budget budget(spec::kMaxEvaluationSteps);
  return spec::DescribeLaunch({message(), parts_->scope, parts_->buffers, parts_->code_axes},
                              Compile(variant),
                              parts_->scope.Bind(parts_->ValuesOf(variant), compiles_for_, budget));
}

uint64_t Spec::PhaseBytes(int phase, const Workload& workload) const {
  Budget budget(spec::kMaxEvaluationSteps);
  return parts_->PhaseBytes(phase, workload, budget);
}

std::vector<std::string> Spec::UnusedParameters() const {
  std::vector<std::string> names;
  const std::optional<Unit>& unit = parts_->tuned;
  for (size_t i = 0; unit && i < parts_->choices.size(); ++i) {
    if (parts_->choices[i].size() > 1 && !unit->code.Uses(i) && !unit->pipeline.reads()[i]) {
      names.push_back(parts_->scope.names()[i]);
    }
  }
  return names;
}

std::vector<std::string> Spec::Notes() const {
  if (!runnable()) return {};
  std::vector<std::string> notes = parts_->Choose(false).code.Notes(CodeSlots(parts_->base_values));
  notes.insert(notes.end(), options().notes.begin(), options().notes.end());
  return notes;
}

bool Spec::HasHostCode() const {
  return runnable() &&
         (parts_->Choose(false).code.has_launcher() || parts_->Choose(true).code.has_launcher());
}

bool Spec::SharesCompiles() const {
  for (size_t i = 0; runnable() && i < parts_->choices.size(); ++i) {
    if (parts_->choices[i].size() > 1 && parts_->Choose(false).code.IsOnlyInNames(i)) return true;
  }
  return false;
}

spec::CompilerChoice Spec::ChooseCompilers(bool for_reference) const {
  return parts_->Choose(for_reference).code.ChooseCompilers();
}

std::optional<std::string> Spec::Target(int arch) const {
  return spec::ChooseTarget(message(), arch);
}

std::map<std::string, std::string> Spec::Definitions(const v1::Variant& variant) const {
  if (parts_->Choose(false).code.DefinitionsReadAxes())
    throw BadAt(message().where(), "its macros depend on the workload, so no one value fits them");
  return parts_->Choose(false).code.Definitions(CodeSlots(parts_->ValuesOf(variant)));
}

spec::Compilation Spec::Compile(const v1::Variant& variant) const {
  return parts_->Choose(false).code.Generate(CodeSlots(parts_->ValuesOf(variant)));
}

Program Spec::Flatten(const v1::Variant& variant, const Workload& workload) const {
  Budget budget(spec::kMaxEvaluationSteps);
  return parts_->Flatten(parts_->Choose(false), parts_->ValuesOf(variant), workload, budget);
}

bool Spec::NeedsReference() const {
  return !std::ranges::all_of(message().comparisons(), &v1::SpecComparison::has_expected);
}

bool Spec::CanBeReseeded() const {
  const auto is_random = [](const v1::SpecBuffer& buffer) {
    return buffer.fill().has_uniform() || buffer.fill().has_normal();
  };
  return std::ranges::any_of(message().buffers(), is_random) && !message().comparisons().empty() &&
         std::ranges::none_of(message().comparisons(), &v1::SpecComparison::has_expected);
}

spec::Compilation Spec::CompileReference() const {
  return parts_->Choose(true).code.Generate(CodeSlots(parts_->base_values));
}

Program Spec::FlattenReference(const Workload& workload) const {
  Budget budget(spec::kMaxEvaluationSteps);
  return parts_->Flatten(parts_->Choose(true), parts_->base_values, workload, budget);
}

Spec SpecFromBlob(const std::string& bytes) {
  ParsedBytes(*v1::KernelSpec::descriptor(), bytes);
  v1::KernelSpec message;
  if (!message.ParseFromString(bytes))
    throw BadInput("the job's spec is not a serialised KernelSpec");
  return Spec(std::move(message));
}

}  // namespace warpsweep

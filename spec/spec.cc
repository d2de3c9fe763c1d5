#include "spec/spec.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/hash.h"
#include "core/random.h"
#include "core/wire.h"
#include "spec/code/code_text.h"
#include "spec/code/targets.h"
#include "spec/message.h"
#include "spec/parts.h"
#include "spec/values.h"

namespace warpsweep {
namespace {

using spec::BadAt;
using spec::Budget;
using spec::Constraints;
using spec::Object;
using spec::Program;

}  // namespace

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
  const std::optional<spec::PipelineCode>& unit = parts_->tuned;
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

#include "server/plan.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "core/units.h"
#include "core/workload.h"
#include "kernels/ranges.h"
#include "kernels/registry.h"

namespace warpsweep {
namespace {

constexpr double kDefaultBudgetSeconds = 60;
constexpr double kMaxBudgetSeconds = 30 * 86400;
constexpr int kMaxSizes = 64;
constexpr uint32_t kMaxMinSamples = 1000;

// Another tool's recording has no options, whatever its kernel is called.
bool IsBuiltIn(const v1::Problem& problem, const v1::Plan* coverage) {
  return coverage == nullptr ||
         (FindFamily(problem.kernel()) != nullptr && !coverage->problem().options().empty());
}

void CheckLimits(const v1::JobSpec& spec) {
  if (!(spec.budget_seconds() >= 0 && spec.budget_seconds() <= kMaxBudgetSeconds)) {
    throw BadInput("a budget of {} s is out of range; give at most 30 days", spec.budget_seconds());
  }
  if (!(spec.regression_limit() >= 0 && spec.regression_limit() < 1)) {
    throw BadInput("a regression limit of {:g}% is out of range; give 0 to under 100%",
                   spec.regression_limit() * 100);
  }
  if (spec.min_samples() > kMaxMinSamples) {
    throw BadInput("{} samples are over the limit of {}", spec.min_samples(), kMaxMinSamples);
  }
  if (spec.sizes_size() > kMaxSizes) {
    throw BadInput("{} sizes are over the limit of {}", spec.sizes_size(), kMaxSizes);
  }
  if (!v1::Strategy_IsValid(spec.strategy())) throw BadInput("the strategy is unknown");
  for (const uint64_t size : spec.sizes()) ParseSize(std::to_string(size));
}

std::vector<Workload> RecordedWorkloads(const v1::JobSpec& spec, const v1::Plan& coverage) {
  std::vector<Workload> workloads = ToVector(coverage.workloads());
  for (const uint64_t size : spec.sizes()) {
    if (std::ranges::count(workloads, size, Elements) > 0) continue;
    std::vector<std::string> names;
    std::ranges::transform(workloads, std::back_inserter(names), WorkloadName);
    throw BadInput("the recording has no size {}; its workloads are: {}", FormatSize(size),
                   Join(names));
  }
  std::erase_if(workloads, [&](const Workload& workload) {
    return !spec.sizes().empty() && std::ranges::count(spec.sizes(), Elements(workload)) == 0;
  });
  return workloads;
}

}  // namespace

v1::JobSpec NormalizeSpec(v1::JobSpec spec, const v1::Plan* coverage) {
  CheckLimits(spec);
  if (IsBuiltIn(spec.problem(), coverage)) {
    *spec.mutable_problem() = GetFamily(spec.problem().kernel()).Normalize(spec.problem());
  }
  const std::set<uint64_t> sizes(spec.sizes().begin(), spec.sizes().end());
  spec.mutable_sizes()->Assign(sizes.begin(), sizes.end());
  if (spec.strategy() == v1::STRATEGY_UNSPECIFIED) spec.set_strategy(v1::STRATEGY_AUTO);
  if (spec.budget_seconds() == 0 && spec.strategy() != v1::STRATEGY_EXHAUSTIVE) {
    spec.set_budget_seconds(kDefaultBudgetSeconds);
  }
  if (!spec.arch().empty()) {
    spec.set_arch(Lower(Trim(spec.arch())) == kAllArchs ? kAllArchs : ParseArch(spec.arch()));
  }
  MakePlan(spec, spec.arch(), coverage);
  return spec;
}

v1::Plan MakePlan(const v1::JobSpec& spec, const std::string& arch, const v1::Plan* coverage) {
  const Ranges ranges(spec.params().begin(), spec.params().end());
  v1::Plan plan;
  *plan.mutable_problem() = spec.problem();
  if (coverage != nullptr) {
    if (ProblemName(coverage->problem()) != ProblemName(spec.problem())) {
      throw BadInput("the recording is of {}, not of {}", Quote(ProblemName(coverage->problem())),
                     Quote(ProblemName(spec.problem())));
    }
    *plan.mutable_space() = NarrowListed(Space(coverage->space()), ranges).ToProto();
    *plan.mutable_base() = coverage->base();
    SetWorkloads(plan, RecordedWorkloads(spec, *coverage));
    return plan;
  }
  const Family& family = GetFamily(spec.problem().kernel());
  const Domain domain =
      family.MakeDomain(spec.problem(), FamilySpace(family.info(), ranges, ArchNumber(arch)));
  if (domain.CountValid(1) == 0) {
    throw BadInput(
        "the space is empty: CUB can compile none of its {} variants, whose tiles "
        "overflow shared memory or split a warp; widen the ranges",
        FormatCount(domain.space().size()));
  }
  *plan.mutable_space() = domain.space().ToProto();
  plan.mutable_base()->set_name(kBase);
  std::vector<Workload> workloads;
  for (const uint64_t size :
       family.Sizes(spec.problem(), {spec.sizes().begin(), spec.sizes().end()})) {
    workloads.push_back(SizedWorkload(size));
  }
  SetWorkloads(plan, workloads);
  return plan;
}

Domain MakeDomain(const v1::Plan& plan) {
  Space space(plan.space());
  // A recording's rows were distinct and legal when it was made.
  if (!space.algorithms().front().listed.empty()) return Domain(std::move(space));
  return GetFamily(plan.problem().kernel()).MakeDomain(plan.problem(), std::move(space));
}

void SetWorkloads(v1::Plan& plan, const std::vector<Workload>& workloads) {
  plan.mutable_workloads()->Assign(workloads.begin(), workloads.end());
  const std::vector<double> weights = DefaultWeights(workloads);
  plan.mutable_weights()->Assign(weights.begin(), weights.end());
}

std::string Fingerprint(const v1::JobSpec& spec) {
  v1::JobSpec essential = spec;
  essential.clear_budget_seconds();
  essential.clear_max_variants();
  essential.clear_priority();
  std::string text;  // Unlike the wire format, this sorts maps.
  google::protobuf::TextFormat::PrintToString(essential, &text);
  return Sha256(text);
}

}  // namespace warpsweep

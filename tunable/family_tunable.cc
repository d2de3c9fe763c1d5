#include "core/error.h"
#include "core/text.h"
#include "core/toolchain.h"
#include "core/units.h"
#include "kernels/ranges.h"
#include "kernels/registry.h"
#include "kernels/shared/declaration.h"
#include "kernels/variant_name.h"
#include "search/prove/bands.h"
#include "tunable/job.h"
#include "tunable/workloads.h"

namespace warpsweep {
namespace {

constexpr size_t kAuditedSizes = 192;

class OfFamily : public Tunable {
 public:
  explicit OfFamily(const Family& family) : family_(family), usual_(family.Normalize({})) {}

  Traits traits() const override {
    const FamilyInfo& info = family_.info();
    return {.hazard = info.hazard,
            .kernels_together = info.quick ? 0 : info.kernels_together,
            .portable = info.quick,
            .surveys = true};
  }

  v1::Problem Normalize(const v1::Problem& problem) const override {
    return family_.Normalize(problem);
  }

  std::string AxisName(const std::string& given) const override { return Lower(given); }

  std::vector<Workload> Workloads(const v1::JobSpec& job) const override {
    return FamilyWorkloads(family_, job);
  }

  v1::Plan MakePlan(const v1::JobSpec& job, int arch) const override {
    return MakePlanWith(job, arch, 0);
  }

  v1::Plan MakePlanWith(const v1::JobSpec& job, int arch, int cuda) const override {
    const v1::Problem& problem = job.problem();
    if (problem.options().contains("source") && problem.source().empty()) {
      throw BadInput(
          "a job needs the source itself, and not its hash; give the file with --source");
    }
    const Ranges ranges(job.params().begin(), job.params().end());
    const Domain domain = family_.MakeDomain(
        problem, FamilySpace(family_.Algorithms(problem), ranges, arch, job.all_params(), cuda));
    if (domain.CountValid(1) == 0) {
      throw BadInput(
          "the space is empty: CUB can compile none of its {} variants, whose tiles "
          "overflow shared memory or split a warp; widen the ranges",
          FormatCount(domain.space().size()));
    }
    v1::Plan plan;
    *plan.mutable_problem() = problem;
    *plan.mutable_space() = domain.space().ToProto();
    plan.mutable_base()->set_name(kBase);
    SetShapeAxes(family_, plan);
    SetWorkloads(plan, Workloads(job), job);
    return plan;
  }

  void Count(const v1::JobSpec& job, v1::DescribeSpaceResponse& response) const override {
    const Domain domain = MakeDomain(response.plan());
    if (const auto valid = domain.CountValid()) response.set_valid(*valid);
    if (const auto distinct = domain.CountDistinct()) response.set_distinct(*distinct);
    if ((!job.arch().empty() && job.arch() != kAllArchs) || !job.params().empty()) return;
    for (const AlgorithmInfo& algorithm : family_.info().algorithms) {
      if (algorithm.runs_on == nullptr) continue;
      response.add_notes(fmt::format("{} is searched too on {}; add --arch to see it",
                                     algorithm.name, algorithm.needs));
    }
  }

  std::string Refusal(const v1::RegisterRequest* worker) const override {
    if (worker == nullptr) return "";
    const v1::Toolchain& toolchain = worker->environment().toolchain();
    if (toolchain.source_sha256().empty()) return "";
    const bool needs_nvcc = !family_.info().quick;
    if (SourceSha256(toolchain, usual_).empty() || (needs_nvcc && toolchain.families().empty()))
      return fmt::format("its release has no {}; upgrade it", family_.info().description);
    if (needs_nvcc && toolchain.nvcc().empty())
      return fmt::format("it has no working nvcc, which {} needs", family_.info().description);
    return "";
  }

  TunablePtr Narrow(const v1::JobSpec& /*job*/, const v1::Gpu& /*gpu*/) const override {
    return std::make_shared<OfFamily>(family_);
  }

  Domain MakeDomain(const v1::Plan& plan) const override {
    return family_.MakeDomain(plan.problem(), Space(plan.space()));
  }

  v1::Variant ParseVariant(const v1::Plan& plan, const std::string& name) const override {
    return warpsweep::ParseVariant(family_, plan.problem(), name);
  }

  // A variant without an optional parameter is the same as one with 0.
  v1::Variant Complete(v1::Variant variant) const override {
    for (const AlgorithmInfo& algorithm : family_.info().algorithms) {
      for (const ParameterInfo& parameter : algorithm.parameters) {
        if (parameter.optional)
          variant.mutable_params()->mutable_fields()->insert({parameter.name, ToProto(0.0)});
      }
    }
    return variant;
  }

  std::vector<google::protobuf::Struct> Hunches(const v1::Plan& plan) const override {
    const auto of = family_.Of(plan.problem()).hunches;
    if (of == nullptr) return {};
    std::set<declared::Hunch> seen;
    std::vector<google::protobuf::Struct> changes;
    for (const Workload& workload : plan.workloads()) {
      for (const declared::Hunch& hunch : of(workload)) {
        if (!seen.insert(hunch).second) continue;
        auto& fields = *changes.emplace_back().mutable_fields();
        for (const auto& [name, value] : hunch) fields[name].set_number_value(value);
      }
    }
    return changes;
  }

  std::string PolicyText(const v1::Problem& problem, const v1::Variant& variant) const override {
    return family_.Resolve(problem, variant).value_or(Policy()).text;
  }

  std::vector<uint64_t> Ladder(const v1::Plan& plan) const override {
    return SizesBetween(Sizes(ToVector(plan.workloads())));
  }

  Audit::Setup AuditOf(const v1::Plan& plan) const override {
    Audit::Setup setup{.conditions = {kWarm, kMisaligned}, .sizes = kAuditedSizes};
    std::ranges::copy(family_.info().conditions, std::back_inserter(setup.conditions));
    setup.tile = [&family = family_, problem = plan.problem()](const v1::Variant& variant) {
      return family.Resolve(problem, variant).value_or(Policy()).tile;
    };
    return setup;
  }

  uint64_t Bytes(const v1::Problem& problem, const Workload& workload,
                 const std::string& /*phase*/) const override {
    return family_.Bytes(family_.Normalize(problem), workload);
  }

 private:
  const Family& family_;
  v1::Problem usual_;
};

}  // namespace

TunablePtr BuiltInTunable(const v1::Problem& problem) {
  const Family* family = FindFamily(problem);
  if (family != nullptr) return std::make_shared<OfFamily>(*family);
  return RecordedTunable(nullptr, nullptr);
}

}  // namespace warpsweep

#include "worker/gpu/problem_builder.h"

#include <future>

#include "core/units.h"
#include "worker/gpu/family_build.h"
#include "worker/gpu/spec/files.h"
#include "worker/gpu/spec/shaped_build.h"

namespace warpsweep {
namespace {

class OfFamily : public ProblemBuilder {
 public:
  OfFamily(CompilePool& pool, v1::Problem problem, int arch)
      : pool_(pool), problem_(std::move(problem)), arch_(arch) {}

  std::vector<Program> Build(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                             const std::stop_token& stop) override {
    auto support = std::async(std::launch::async, [&] { return Support(stop); });
    std::vector<Program> programs = BuildPrograms(
        pool_, problem_, arch_, variants, NeedsExactBuild(lease), stop, lease.screen().drafts());
    support.get();
    return programs;
  }

  void Complete(link::Prepare& prepare) override { *prepare.mutable_support() = Support({}); }

 private:
  link::Kernel Support(const std::stop_token& stop) {
    {
      const absl::MutexLock lock(&mutex_);
      if (std::filesystem::exists(support_.binary_path())) return support_;
    }
    link::Kernel support = BuildSupport(pool_, problem_, arch_, stop);
    const absl::MutexLock lock(&mutex_);
    return support_ = std::move(support);
  }

  CompilePool& pool_;
  const v1::Problem problem_;
  const int arch_;
  absl::Mutex mutex_;
  link::Kernel support_ ABSL_GUARDED_BY(mutex_);
};

class OfSpec : public ProblemBuilder {
 public:
  OfSpec(CompilePool& pool, const Spec& spec, int arch, const std::filesystem::path& blobs)
      : pool_(pool), builder_(pool, spec, arch, blobs) {}

  std::vector<Program> Build(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                             const std::stop_token& stop) override {
    SpecBuilder::Order order{variants, ToVector(lease.screen().workloads()),
                             lease.screen().builder()};
    if (NeedsExactBuild(lease)) order.builder = v1::BUILDER_NVCC;
    order.drafts = lease.screen().drafts();
    // Nothing else is compiled while finalists are, so they take every compiler.
    if (lease.has_confirm()) order.programs = pool_.size();
    std::vector<Workload> workloads = order.workloads;
    std::set<std::pair<std::string, std::string>> entered;
    for (const v1::Heat& heat : lease.confirm().heats()) {
      workloads.push_back(heat.workload());
      for (const uint32_t v : heat.variants())
        entered.emplace(variants.at(v).name(), WorkloadName(heat.workload()));
    }
    const auto runs = [&](const v1::Variant& variant, const Workload& workload) {
      return lease.confirm().heats().empty() ||
             entered.contains({variant.name(), WorkloadName(workload)});
    };
    auto reference = std::async(std::launch::async, [&] { builder_.References(workloads, stop); });
    std::vector<Program> programs = builder_.Build(order, workloads, runs, stop);
    reference.get();
    return programs;
  }

  void Complete(link::Prepare& prepare) override {
    const std::vector<link::Kernel> references = builder_.References(ToVector(prepare.workloads()));
    *prepare.mutable_support() = references.front();
    prepare.mutable_other_supports()->Assign(references.begin() + 1, references.end());
    prepare.set_host_code(builder_.spec().HasHostCode());
    prepare.add_needed(prepare.problem().spec_sha256());
    for (const v1::SpecBlob& blob : builder_.spec().data_blobs()) prepare.add_needed(blob.sha256());
  }

  bool CanBeReseeded() const override { return builder_.spec().CanBeReseeded(); }
  bool WarmCache() const override { return builder_.spec().message().warm_cache(); }

  std::vector<spec::Phase> TimedPhases(const v1::Variant& variant,
                                       const Workload& workload) const override {
    std::vector<spec::Phase> phases = builder_.spec().Flatten(variant, workload).phases;
    std::erase_if(phases, [](const spec::Phase& phase) { return !phase.timed; });
    return phases;
  }

 private:
  CompilePool& pool_;
  ShapedBuilder builder_;
};

}  // namespace

std::shared_ptr<ProblemBuilder> MakeProblemBuilder(CompilePool& pool, const v1::Problem& problem,
                                                   const v1::Gpu& gpu,
                                                   const std::filesystem::path& blobs) {
  const int arch = ArchNumber(gpu.arch());
  if (!IsOwnKernel(problem)) return std::make_shared<OfFamily>(pool, problem, arch);
  return std::make_shared<OfSpec>(
      pool, ReadOwnSpec(blobs, problem).OnCard(static_cast<int>(gpu.sm_count())), arch, blobs);
}

}  // namespace warpsweep

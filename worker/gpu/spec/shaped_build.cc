#include "worker/gpu/spec/shaped_build.h"

#include <algorithm>

#include "core/results/result.h"

namespace warpsweep {
namespace {

// Adds the program for some workloads to that for all.
void JoinPart(const Program& part, const std::vector<Workload>& workloads, Program& whole) {
  if (whole.kernel.empty()) {
    whole = part;
    whole.by_nvrtc.reset();
  } else {
    const bool comparable = !whole.behaviour.empty() && !part.behaviour.empty();
    whole.behaviour = comparable ? whole.behaviour + part.behaviour : "";
    whole.compile_seconds += part.compile_seconds;
    if (!whole.failure) whole.failure = part.failure;
  }
  for (const Workload& workload : workloads) whole.handles[WorkloadName(workload)] = part.handle;
  if (!part.by_nvrtc) return;
  Program other = whole.by_nvrtc ? *whole.by_nvrtc : Program();
  JoinPart(*part.by_nvrtc, workloads, other);
  whole.by_nvrtc = std::make_shared<Program>(std::move(other));
}

}  // namespace

SpecBuilder& ShapedBuilder::BuilderFor(const Workload& workload) {
  const absl::MutexLock lock(&mutex_);
  std::unique_ptr<SpecBuilder>& builder = builders_[spec_.CodeKey(workload)];
  if (!builder)
    builder = std::make_unique<SpecBuilder>(pool_, spec_.CompilingFor(workload), arch_, blobs_);
  return *builder;
}

std::map<std::string, std::vector<Workload>> ShapedBuilder::ByCodeKey(
    const std::vector<Workload>& workloads) const {
  std::map<std::string, std::vector<Workload>> groups;
  for (const Workload& workload : workloads) groups[spec_.CodeKey(workload)].push_back(workload);
  if (groups.empty()) groups[spec_.CodeKey(spec_.compiles_for())] = {spec_.compiles_for()};
  return groups;
}

std::vector<Program> ShapedBuilder::Build(const SpecBuilder::Order& order,
                                          const std::vector<Workload>& workloads, const Runs& runs,
                                          const std::stop_token& stop) {
  const auto groups = ByCodeKey(workloads);
  if (groups.contains("")) return BuilderFor(groups.at("").front()).Build(order, stop);

  struct Part {
    const std::vector<Workload>* workloads;
    std::vector<size_t> variants;  // These are indexes into the order's.
    std::future<std::vector<Program>> programs;
  };
  std::vector<Part> parts;
  for (const auto& group : groups) {
    Part& part = parts.emplace_back(Part{&group.second});
    SpecBuilder::Order own{{},
                           order.workloads.empty() ? order.workloads : group.second,
                           order.builder,
                           order.programs,
                           order.drafts};
    for (size_t v = 0; v < order.variants.size(); ++v) {
      const v1::Variant& variant = order.variants[v];
      const auto needed = [&](const Workload& workload) {
        return variant.name() == kBase ||
               (spec_.Allows(variant, workload) && (!runs || runs(variant, workload)));
      };
      if (std::ranges::none_of(group.second, needed)) continue;
      part.variants.push_back(v);
      own.variants.push_back(variant);
    }
    part.programs =
        std::async(std::launch::async, [&builder = BuilderFor(group.second.front()), own, &stop] {
          return builder.Build(own, stop);
        });
  }
  std::vector<Program> programs(order.variants.size());
  for (Part& part : parts) {
    const std::vector<Program> built = part.programs.get();
    for (size_t i = 0; i < built.size(); ++i)
      JoinPart(built[i], *part.workloads, programs[part.variants[i]]);
  }
  for (size_t v = 0; v < programs.size(); ++v) {
    Program& program = programs[v];
    program.variant = order.variants[v];
    if (program.handles.empty() && !order.workloads.empty()) program.failure = NowhereLegal();
    program.skipped = SkippedBy(spec_, program.variant, order.workloads);
    for (const std::string& name : program.skipped)
      program.behaviour += program.behaviour.empty() ? "" : " " + name;
  }
  return programs;
}

std::vector<link::Kernel> ShapedBuilder::References(const std::vector<Workload>& workloads,
                                                    const std::stop_token& stop) {
  std::vector<std::future<link::Kernel>> futures;
  for (const auto& [key, group] : ByCodeKey(workloads))
    futures.push_back(std::async(std::launch::async, [&builder = BuilderFor(group.front()), &stop] {
      return builder.Reference(stop);
    }));
  std::vector<link::Kernel> references;
  references.reserve(futures.size());
  for (std::future<link::Kernel>& future : futures) references.push_back(future.get());
  return references;
}

}  // namespace warpsweep

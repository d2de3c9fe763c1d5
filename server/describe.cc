#include "server/describe.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/registry.h"
#include "server/own_kernels.h"
#include "server/plan.h"

namespace warpsweep {

v1::DescribeSpaceResponse DescribeSpace(const v1::JobSpec& spec, const std::optional<Spec>& own) {
  const v1::JobSpec normal = NormalizeSpec(spec, {.own = own});
  v1::DescribeSpaceResponse response;
  *response.mutable_plan() = MakePlan(normal, normal.arch(), {.own = own});
  response.set_size(Space(response.plan().space()).size());
  if (own) {
    if (const auto valid = Narrowed(*own, normal).CountValid()) response.set_valid(*valid);
    // Its fingerprint means nothing without the sources.
    if (!own->runnable()) {
      response.mutable_plan()->mutable_problem()->clear_options();
      response.mutable_plan()->mutable_problem()->clear_spec_sha256();
    }
    return response;
  }
  const Domain domain = MakeDomain(response.plan(), own);
  if (const auto valid = domain.CountValid()) response.set_valid(*valid);
  if (const auto distinct = domain.CountDistinct()) response.set_distinct(*distinct);
  for (const AlgorithmInfo& algorithm : GetFamily(normal.problem().kernel()).info().algorithms) {
    const bool any_arch = normal.arch().empty() || normal.arch() == kAllArchs;
    if (any_arch && normal.params().empty() && algorithm.runs_on != nullptr) {
      response.add_notes(fmt::format("{} is searched too on {}; add --arch to see it",
                                     algorithm.name, algorithm.needs));
    }
  }
  return response;
}

v1::ListKernelsResponse ListKernels() {
  v1::ListKernelsResponse response;
  for (const Family* family : Families()) {
    v1::Kernel& kernel = *response.add_kernels();
    kernel.set_name(family->info().name);
    kernel.set_description(family->info().description);
    for (const OptionInfo& info : family->info().options) {
      v1::Kernel::Option& option = *kernel.add_options();
      option.set_name(info.name);
      option.mutable_values()->Assign(info.values.begin(), info.values.end());
    }
    for (const AlgorithmInfo& algorithm : family->info().algorithms) {
      for (const ParameterInfo& info : algorithm.parameters) {
        v1::Kernel::Range& range = *kernel.add_parameters();
        range.set_algorithm(algorithm.name);
        range.set_name(info.name);
        range.set_range(info.range);
        range.set_runtime(info.runtime);
        range.set_description(info.description);
        range.set_optional(info.optional);
      }
    }
    for (const AxisInfo& info : family->info().axes) {
      v1::Kernel::Range& axis = *kernel.add_axes();
      axis.set_name(info.name);
      axis.set_range(info.values);
      axis.set_description(info.description);
    }
  }
  return response;
}

}  // namespace warpsweep

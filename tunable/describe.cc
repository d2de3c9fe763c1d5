#include "tunable/describe.h"

#include <algorithm>

#include "core/units.h"
#include "kernels/registry.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

// Lists a family under the earlier one whose name it shares.
void AddOps(const FamilyInfo& info, v1::ListKernelsResponse& response) {
  v1::Kernel& kernel =
      *std::ranges::find(*response.mutable_kernels(), info.name, &v1::Kernel::name);
  kernel.set_description(kernel.description() + "; " + info.description);
  const auto listed = std::ranges::find(*kernel.mutable_options(), "op", &v1::Kernel::Option::name);
  for (const std::string& op : std::ranges::find(info.options, "op", &OptionInfo::name)->values)
    listed->add_values(op);
}

}  // namespace

v1::DescribeSpaceResponse DescribeSpace(const v1::JobSpec& job, const Tunable& tunable) {
  const v1::JobSpec normal = NormalizeJob(job, tunable);
  v1::DescribeSpaceResponse response;
  *response.mutable_plan() = tunable.MakePlan(normal, ArchNumber(normal.arch()));
  response.set_size(Space(response.plan().space()).size());
  tunable.Count(normal, response);
  return response;
}

v1::ListKernelsResponse ListKernels() {
  v1::ListKernelsResponse response;
  for (const Family* family : Families()) {
    if (IsKnownByOp(*family)) {
      AddOps(family->info(), response);
      continue;
    }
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

#pragma once

#include "core/results/result.h"
#include "formats/spec/spec_file.h"
#include "formats/spec/writers/header_writer.h"

namespace warpsweep {

// Gives every workload of the spec to one variant other than the base.
inline std::string LaunchHeader(const std::string& path, const std::string& arch = "sm_90") {
  const Spec spec = ReadSpec(path).spec;
  v1::Answer answer;
  *answer.mutable_problem() = spec.problem();
  *answer.mutable_base() = spec.base();
  answer.mutable_environment()->mutable_gpu()->set_arch(arch);
  const std::vector<double> second{1};
  std::vector<v1::Speedup> speedups;
  for (const Workload& workload : spec.Workloads())
    speedups.push_back(MakeSpeedup(workload, second, second));
  *answer.mutable_result() =
      MakeResult(spec.Spread(4).back(), speedups, std::vector<double>(speedups.size(), 1));
  return FormatHeader({answer}, {.name_space = "tuned", .launches = &spec});
}

}  // namespace warpsweep

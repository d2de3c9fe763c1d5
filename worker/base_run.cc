#include "worker/base_run.h"

#include "core/space/space.h"
#include "core/text.h"

namespace warpsweep {
namespace {

// Returns why the base has failed, or an empty string.
std::string RunAndCheck(Device& device, const v1::Lease& lease,
                        const std::vector<Workload>& workloads, uint32_t runs,
                        v1::ReplayResponse& response) {
  v1::Variant variant;
  variant.set_name(kBase);
  const Program base = device.Build(lease, {variant}, {}).front();
  if (base.failure) return base.failure->reason();
  if (const auto unfit = device.Prepare(lease, workloads)) return unfit->reason();
  for (const std::string& warning : device.Warnings()) response.add_warnings(warning);
  for (const Workload& workload : workloads) {
    for (uint32_t run = 0; run < runs; ++run) {
      if (const auto failure = device.Check(base, &workload)) return failure->reason();
      // A sample carries the error that the last check has found.
      v1::Samples sample;
      if (const auto failed = device.Time({{&base, &workload, 1, &sample}}))
        return failed->failure.reason();
      response.set_max_error(std::max(response.max_error(), sample.max_error()));
    }
  }
  return "";
}

}  // namespace

v1::ReplayResponse RunBase(Device& device, const v1::Problem& problem,
                           const std::vector<Workload>& workloads, uint32_t runs) {
  v1::Lease lease;
  *lease.mutable_problem() = problem;
  for (const Workload& workload : workloads)
    *lease.mutable_confirm()->add_heats()->mutable_workload() = workload;
  v1::ReplayResponse response;
  try {
    response.set_failure(RunAndCheck(device, lease, workloads, runs, response));
  } catch (const std::exception& error) {
    response.set_failure(Printable(error.what(), 4096));
  }
  return response;
}

}  // namespace warpsweep

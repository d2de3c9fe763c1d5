#pragma once

#include <string>
#include <vector>

#include "core/random.h"
#include "core/results/result.h"
#include "core/space/space.h"
#include "search/prove/confirmation.h"
#include "search/prove/leaderboard.h"
#include "worker/executor.h"

namespace warpsweep {

// Returns a space whose one parameter, n, counts the variants from 0.
inline Space NumberedSpace(int variants) {
  return Space({{.parameters = {{"n", ParseRange("n", "0:" + std::to_string(variants - 1))}}}});
}

// Takes every variant of NumberedSpace through the product's screening, finalists and proof. This
// fills in the plan and the finalists of `setup`.
inline Confirmation::Verdict RunWholeJob(Device& device, int variants,
                                         const std::vector<uint64_t>& sizes, uint64_t seed,
                                         Confirmation::Setup setup = {}) {
  const Space space = NumberedSpace(variants);
  Executor executor(device);
  Random random(seed);

  v1::Plan& plan = setup.plan;
  plan.mutable_base()->set_name(kBase);
  for (const uint64_t size : sizes) *plan.add_workloads() = SizedWorkload(size);
  for (const double w : DefaultWeights(ToVector(plan.workloads()))) plan.add_weights(w);
  Leaderboard leaderboard(setup.regression_limit);
  for (uint32_t next = 0; next < space.size();) {
    v1::Lease lease;
    lease.set_seed(random.Next());
    v1::Screen& screen = *lease.mutable_screen();
    *screen.mutable_workloads() = plan.workloads();
    *screen.mutable_weights() = plan.weights();
    leaderboard.SetCutoffs(screen);
    uint32_t index = next;
    for (; next < std::min<uint64_t>(index + 16, space.size()); ++next) {
      *screen.add_variants() = space.ToVariant({0, {next}});
    }
    const v1::ReportRequest report = executor.Execute(lease, {});
    for (const v1::Measurement& measurement : report.screen().measurements()) {
      const std::vector<double> speedups = Speedups(measurement);
      leaderboard.Add({{0, {index}}, speedups, WeightedMean(speedups, plan.weights())}, index);
      ++index;
    }
  }
  for (const Point& point : leaderboard.Finalists()) {
    setup.finalists.push_back(MakeResult(space.ToVariant(point), {}, {}));
  }
  Confirmation confirmation(setup);
  while (const auto& next = confirmation.next()) {
    v1::Lease lease;
    lease.set_seed(random.Next());
    *lease.mutable_confirm() = *next;
    confirmation.Take(executor.Execute(lease, {}).confirm());
  }
  return confirmation.Conclude();
}

}  // namespace warpsweep

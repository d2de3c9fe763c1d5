#include "cli/print/gains.h"

#include <map>

#include "cli/print/table.h"
#include "core/room.h"
#include "core/space/shapes.h"
#include "core/space/space.h"
#include "core/text.h"

namespace warpsweep {
namespace {

// Holds what all rounds have found for one problem and model.
struct Gain {
  v1::Speedup best;
  std::optional<double> bandwidth;
  double seconds = 0;
  std::string failure;
};

void AddSearch(const v1::Search& search, Gain& gain) {
  gain.seconds += search.elapsed_seconds();
  if (const auto share = BaseShareOfBandwidth(search)) gain.bandwidth = share;
  if (!search.has_winner()) return;
  gain.best.Clear();  // A later round has proven the earlier winners again, or replaced them.
  ForEachPlace(search, [&](const Place& /*place*/, const v1::Result& result) {
    for (const v1::Speedup& speedup : result.speedups()) {
      if (result.variant() != kBase && speedup.speedup() > gain.best.speedup()) gain.best = speedup;
    }
  });
}

}  // namespace

std::string GainsText(const std::vector<v1::Job>& jobs) {
  std::map<std::pair<std::string, std::string>, Gain> gains;
  for (const v1::Job& job : jobs) {
    const std::string problem = ProblemName(job.spec().problem());
    for (const v1::Search& search : job.searches())
      AddSearch(search, gains[{problem, search.environment().gpu().model()}]);
    if (job.state() != v1::JOB_STATE_FAILED) continue;
    const std::string model =
        job.searches().empty() ? "" : job.searches(0).environment().gpu().model();
    gains[{problem, model}].failure =
        fmt::format("job {} failed: {}", job.id(), OneLine(job.message(), 80));
  }
  std::vector<Row> rows{
      {"problem", "GPU", "seconds", "default's bandwidth", "greatest proven gain"}};
  for (const auto& [key, gain] : gains) {
    const std::string found =
        gain.best.speedup() > 0
            ? fmt::format("{:.3f} at {}", gain.best.speedup(), WorkloadName(gain.best.workload()))
            : "the default stands";
    rows.push_back({key.first, key.second, fmt::format("{:.0f}", gain.seconds),
                    gain.bandwidth ? fmt::format("{:.0f}%", 100 * *gain.bandwidth) : "-",
                    gain.failure.empty() ? found : gain.failure});
  }
  return Table(rows);
}

}  // namespace warpsweep

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "search/prove/trial.h"

namespace warpsweep {

// Estimates what the stages of a confirmation cost, and cuts their rounds to the time that is left.
class StagePacer {
 public:
  struct Rounds {
    uint32_t usual;
    uint32_t fewest;
    uint32_t fewest_if_long;  // A late stage takes so few samples of a long kernel.
  };

  // The base's times are scaled from those in `screened`. If it is empty, they count as 0.
  StagePacer(std::vector<v1::Speedup> screened, double seconds_left)
      : screened_(std::move(screened)), seconds_left_(seconds_left) {}

  // Takes a lease's report, the time that it took, and the budget that is left after it.
  void Observe(const v1::ConfirmReport& report, double seconds_taken, double seconds_left);

  // Returns how many variants a stage has time for, with the fewest rounds on each workload and
  // under each of its `conditions`.
  double AffordableVariants(const std::vector<Workload>& workloads, size_t conditions,
                            Rounds rounds) const;

  // Returns the rounds of each heat in a stage's first lease. `workloads` has those of the entries,
  // by name. `checks` says that the variants' output has yet to be checked on them.
  std::map<std::string, uint32_t> RoundsOf(const Entries& entries,
                                           const std::map<std::string, Workload>& workloads,
                                           Rounds rounds, bool checks) const;

  // Returns the time that samples may take, if so much of the budget is `kept` for later.
  double SampleSeconds(double kept) const { return (seconds_left_ - kept) / pace_; }

  // Returns the time that the samples of the last stage may take. It may end a little late.
  double LastSampleSeconds() const;

 private:
  // The first lease of a stage may take this long.
  double StageSeconds() const;
  double BaseSeconds(const Workload& workload) const;

  std::vector<v1::Speedup> screened_;
  double seconds_left_;
  // The last lease took so many times as long as its samples. It starts at what GPUs have shown.
  double pace_ = 1.5;
};

}  // namespace warpsweep

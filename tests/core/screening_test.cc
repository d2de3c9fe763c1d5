#include "core/results/screening.h"

#include <gmock/gmock.h>

namespace warpsweep {
namespace {

using testing::ElementsAre;

// For a variant as fast as the base, with one sample on a cheap workload and one on a dear one.
std::vector<int> Wanted(double cheap_noise, double dear_noise, double dear_cutoff) {
  const std::vector<Baseline> base{{6e-6, cheap_noise, 0}, {1e-3, dear_noise, 0}};
  v1::Screen screen;
  v1::Measurement measurement;
  screen.set_score_cutoff(1);
  screen.add_speedup_cutoffs(2);
  screen.add_speedup_cutoffs(dear_cutoff);
  for (const Baseline& baseline : base) {
    screen.add_weights(0.5);
    measurement.add_base_seconds(baseline.seconds);
    measurement.add_samples()->add_gpu_seconds(static_cast<float>(baseline.seconds));
  }
  return SamplesWanted(screen, base, measurement);
}

TEST(Screening, DearSamplesGoOnlyWhereTheyCanDecideSomething) {
  EXPECT_THAT(Wanted(0.1, 0.01, 2), ElementsAre(2, 0));
  EXPECT_THAT(Wanted(0.01, 0.02, 2), ElementsAre(2, 2)) << "it blurs the score most";
  EXPECT_THAT(Wanted(0.1, 0.01, 1.02), ElementsAre(2, 2)) << "it may lead on that workload";
}

}  // namespace
}  // namespace warpsweep

#include "core/results/tick.h"

#include <gtest/gtest.h>

#include "core/results/result.h"
#include "core/results/screening.h"

namespace warpsweep {
namespace {

// Returns times as CUDA reports them, from pairs of a number of 1.024 µs ticks and a count.
std::vector<double> Ticks(const std::vector<std::pair<double, int>>& counts) {
  std::vector<double> seconds;
  for (const auto& [ticks, count] : counts)
    seconds.insert(seconds.end(), count, static_cast<float>(ticks * 1.024e-3) * 1e-3);
  return seconds;
}

TEST(Tick, IsFoundInTheSamples) {
  EXPECT_EQ(CoarseTick(Ticks({{6, 5}, {7, 3}})), 1.024e-6);
  EXPECT_EQ(CoarseTick(Ticks({{7, 1}})), 1.024e-6);
  EXPECT_EQ(CoarseTick(Ticks({{7, 17}, {6.90625, 3}})), 1.024e-6) << "as on an A4000";
  EXPECT_EQ(CoarseTick(Ticks({{6, 5}, {8, 3}})), 2.048e-6);
  EXPECT_EQ(CoarseTick(Ticks({{6, 5}}), Ticks({{7, 5}})), 1.024e-6);
  EXPECT_EQ(CoarseTick(Ticks({{499, 5}}), Ticks({{9001, 5}})), 1.024e-6);
}

TEST(Tick, FineTimersAndLongKernelsKeepTheirMedians) {
  const std::vector<double> fine = Ticks({{6, 9}, {6.03125, 8}, {6.25, 4}, {7, 1}});
  const std::vector<double> lengthy = Ticks({{536, 12}, {537, 9}, {654, 1}});
  for (const std::vector<double>& seconds : {fine, lengthy}) {
    EXPECT_EQ(TypicalTime(seconds), Median(seconds));
    const Estimate time = CompareTimes({seconds}, {seconds}).variant;
    EXPECT_EQ(time.value, Median(seconds));
    EXPECT_EQ(time.low, EstimateMedian(seconds).low);
    EXPECT_EQ(time.high, EstimateMedian(seconds).high);
  }
  const std::vector<double> lucky = Ticks({{6, 2}, {6.25, 1}});
  EXPECT_EQ(TypicalTime(lucky), Median(lucky));
}

TEST(Tick, ASpeedupLiesBetweenWholeTicks) {
  // The medians are 7 and 6 ticks, whose ratio is 1.167.
  const v1::Speedup speedup =
      MakeSpeedup({}, Ticks({{6, 312}, {7, 688}}), Ticks({{6, 600}, {7, 400}}));
  EXPECT_NEAR(speedup.speedup(), 1.045, 1e-6);
  EXPECT_NEAR(speedup.seconds(), 6.4 * 1.024e-6, 1e-12);
  EXPECT_NEAR(speedup.interval().low(), 1.033, 0.002);
  EXPECT_NEAR(speedup.interval().high(), 1.057, 0.002);
}

TEST(Tick, AnOutlierMovesATimeByLittle) {
  EXPECT_NEAR(TypicalTime(Ticks({{6, 15}, {7, 15}, {900, 1}})) / 1.024e-6, 6.5 + 1.0 / 30, 1e-6);
}

TEST(Tick, EqualSamplesLeaveRoomForATickThatTheyMissed) {
  for (const int samples : {12, 24, 1000}) {
    const std::vector<double> equal(samples, 7);
    const Estimate time = EstimateClampedMean({equal}, 1, 1);
    // A kernel that is this much longer gives only equal samples once in 2,000 times.
    const double hidden = 1 - std::pow((1 - kConfidence) / 2, 1.0 / samples);
    EXPECT_GT(time.high, 7 + hidden);
    EXPECT_LT(time.high, 7 + 2 * hidden);
    EXPECT_NEAR(7 - time.low, time.high - 7, 1e-9);
  }
  const Estimate few = EstimateSpeedup(Ticks({{7, 3}}), Ticks({{6, 3}}));
  EXPECT_LT(few.low, 1);
  EXPECT_EQ(few.confidence, 0.75);
  EXPECT_TRUE(std::isfinite(EstimateSpeedup(Ticks({{1, 1}}), Ticks({{1, 1}})).high));
}

TEST(Tick, ASteadyBaseDoesNotHideTheRoundingFromScreening) {
  const Baseline base = MakeBaseline(Ticks({{7, 31}}));
  v1::Screen screen;
  screen.add_weights(1);
  screen.set_score_cutoff(1.1);
  screen.add_speedup_cutoffs(1.1);
  v1::Measurement measurement;
  measurement.add_base_seconds(base.seconds);
  v1::Samples& samples = *measurement.add_samples();
  EXPECT_EQ(SamplesWanted(screen, {base}, measurement), std::vector{3});
  samples.mutable_gpu_seconds()->Resize(3, base.seconds);
  EXPECT_EQ(SamplesWanted(screen, {base}, measurement), std::vector{4});
}

}  // namespace
}  // namespace warpsweep

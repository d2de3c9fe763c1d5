#include "core/results/statistics.h"

#include <cmath>
#include <numeric>

#include "core/random.h"
#include "core/results/result.h"
#include "tests/support/expect.h"

namespace warpsweep {
namespace {

std::vector<Workload> FourSizes() {
  return {SizedWorkload(1 << 16), SizedWorkload(1 << 20), SizedWorkload(1 << 24),
          SizedWorkload(1 << 28)};
}

TEST(Score, WeighsSizesAsCcclDoes) {
  const std::vector<double> expected{0.172113, 0.261198, 0.281118, 0.285572};
  std::vector<Workload> workloads = FourSizes();
  EXPECT_THAT(DefaultWeights(workloads), testing::Pointwise(testing::DoubleNear(1e-6), expected));
  std::swap(workloads[0], workloads[3]);
  EXPECT_NEAR(DefaultWeights(workloads)[0], 0.285572, 1e-6);
}

TEST(Score, SummarisesAsScoreMinMeanMax) {
  const std::vector<Workload> workloads = FourSizes();
  std::vector<v1::Speedup> speedups;
  for (const double base : {0.5, 1.0, 1.5, 2.0}) {
    speedups.push_back(MakeSpeedup(workloads[speedups.size()], {base, base, 99}, {1, 1, 1e-3}));
  }
  const v1::Result result = MakeResult({}, speedups, DefaultWeights(workloads));
  EXPECT_NEAR(result.score(), 0.172113 * 0.5 + 0.261198 + 0.281118 * 1.5 + 0.285572 * 2, 1e-5);
  EXPECT_EQ(result.min(), 0.5);
  EXPECT_EQ(result.mean(), 1.25);
  EXPECT_EQ(result.max(), 2);
}

TEST(Median, HasTheIntervalOfTheBinomialTables) {
  std::vector<double> samples(100);
  std::iota(samples.begin(), samples.end(), 1);
  // P(X <= 33) is 0.00044 and P(X <= 34) is 0.00089, for X ~ Binomial(100, 1/2).
  const Estimate estimate = EstimateMedian(samples);
  EXPECT_EQ(estimate.value, 50.5);
  EXPECT_EQ(estimate.low, 34);
  EXPECT_EQ(estimate.high, 67);
  EXPECT_EQ(estimate.confidence, kConfidence);
  EXPECT_EQ(EstimateMedian({1, 2, 3}).confidence, 0.75);
  EXPECT_EQ(EstimateMedian({1}).confidence, 0);
}

TEST(Speedup, IntervalCoversTheTruthUnderSkewedNoise) {
  Random random(5);
  int missed = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<double> base(40);
    std::vector<double> variant(40);
    for (double& time : base) time = 1.1 * (1 - 0.05 * std::log(1 - random.Uniform()));
    for (double& time : variant) time = 1 - 0.05 * std::log(1 - random.Uniform());
    const Estimate estimate = EstimateSpeedup(base, variant);
    missed += estimate.low > 1.1 || estimate.high < 1.1 ? 1 : 0;
    ASSERT_LT(estimate.high / estimate.low, 1.25);
  }
  EXPECT_LE(missed, 5);
}

}  // namespace
}  // namespace warpsweep

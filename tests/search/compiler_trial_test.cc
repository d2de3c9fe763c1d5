#include "search/prove/compiler_trial.h"

#include <gmock/gmock.h>

#include "core/results/result.h"

namespace warpsweep {
namespace {

// Returns a trial that has had one result by nvcc for each value, which `set` puts into it.
CompilerTrial TrialAfter(double budget_seconds, void (v1::Measurement::*set)(double),
                         const std::vector<double>& values) {
  CompilerTrial trial(budget_seconds);
  for (const double value : values) {
    v1::Measurement measurement;
    measurement.set_compiler(kNvcc);
    (measurement.*set)(value);
    trial.Add(measurement);
  }
  return trial;
}

CompilerTrial TrialOf(const std::vector<double>& ratios) {
  return TrialAfter(60, &v1::Measurement::set_nvrtc_ratio, ratios);
}

CompilerTrial ShortTrialAfter(const std::vector<double>& seconds) {
  return TrialAfter(15, &v1::Measurement::set_compile_seconds, seconds);
}

v1::Screen ScreenOf(int n) {
  v1::Screen screen;
  screen.add_variants()->set_name(std::to_string(n));
  return screen;
}

TEST(CompilerTrial, BothBuildOnlyTheVariantsThatTheVerdictNeeds) {
  CompilerTrial trial(60);
  for (int n = 0; n < 20; ++n)
    EXPECT_EQ(trial.BuilderFor(ScreenOf(n)), n < 10 ? v1::BUILDER_BOTH : v1::BUILDER_NVCC);
  EXPECT_EQ(trial.BuilderFor(ScreenOf(3)), v1::BUILDER_BOTH);

  // Only nvcc was asked for this one, so it says nothing of NVRTC.
  v1::Measurement result;
  result.set_compiler(kNvcc);
  result.mutable_variant()->set_name("15");
  trial.Add(result);
  EXPECT_EQ(trial.compiler(), "");

  v1::Measurement failed;
  failed.mutable_variant()->set_name("4");
  failed.mutable_failure();
  trial.Add(failed);
  EXPECT_EQ(trial.BuilderFor(ScreenOf(20)), v1::BUILDER_BOTH);

  result.mutable_variant()->set_name("5");
  trial.Add(result);
  EXPECT_EQ(trial.compiler(), kNvcc);
  EXPECT_TRUE(trial.needs_nvcc());
}

TEST(CompilerTrial, NvrtcSearchesOnlyOnceItHasAgreedWithNvcc) {
  EXPECT_EQ(TrialOf({1, 1, 1}).BuilderFor(ScreenOf(0)), v1::BUILDER_BOTH);
  EXPECT_EQ(TrialOf({1, 1.01, 0.99, 1, 1.2, 1, 1, 1}).compiler(), kNvrtc);
  EXPECT_EQ(TrialOf({1, 1.01, 0.9, 1, 1.2, 1, 1, 1}).BuilderFor(ScreenOf(0)), v1::BUILDER_NVCC);
}

TEST(CompilerTrial, AShortSearchTriesNvrtcOnlyWhereItCanSaveTime) {
  const auto builder = [](const std::vector<double>& seconds) {
    return ShortTrialAfter(seconds).BuilderFor(ScreenOf(0));
  };
  EXPECT_EQ(builder({}), v1::BUILDER_NVCC);
  EXPECT_EQ(builder({0.4}), v1::BUILDER_BOTH);
  EXPECT_EQ(builder({0.9, 1}), v1::BUILDER_NVCC);
  // Builds that are all equally slow are mostly headers.
  EXPECT_EQ(builder(std::vector(12, 4.0)), v1::BUILDER_BOTH);

  CompilerTrial spread = ShortTrialAfter({0.8, 1, 1, 1.2, 1.3, 1.4, 1.5, 1.7, 2, 2.2, 2.4, 3});
  EXPECT_EQ(spread.BuilderFor(ScreenOf(0)), v1::BUILDER_NVCC);
  EXPECT_EQ(spread.compiler(), kNvcc);
  EXPECT_FALSE(spread.needs_nvcc());
}

TEST(CompilerTrial, AShortSearchNoticesAtOnceThatOnlyNvrtcWorks) {
  CompilerTrial trial(15);
  v1::Measurement measurement;
  measurement.set_compiler(kNvrtc);
  trial.Add(measurement);
  EXPECT_EQ(trial.compiler(), kNvrtc);
}

TEST(CompilerTrial, ABaseThatOnlyNvrtcBuildsBadlyChoosesNvcc) {
  const CompilerTrial trial = TrialOf(std::vector(8, 1.19));
  EXPECT_EQ(trial.compiler(), kNvcc);
  EXPECT_THAT(trial.note(), testing::HasSubstr("1.19 to 1.19 times"));
}

}  // namespace
}  // namespace warpsweep

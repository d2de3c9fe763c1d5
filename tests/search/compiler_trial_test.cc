#include "search/prove/compiler_trial.h"

#include <gmock/gmock.h>

#include "core/results/result.h"

namespace warpsweep {
namespace {

CompilerTrial TrialOf(const std::vector<double>& ratios) {
  CompilerTrial trial(60);
  for (const double ratio : ratios) {
    v1::Measurement measurement;
    measurement.set_compiler(kNvcc);
    measurement.set_nvrtc_ratio(ratio);
    trial.Add(measurement);
  }
  return trial;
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

// Returns the trial of a search of 15 s, after nvcc's first builds have taken these times.
CompilerTrial ShortTrialAfter(const std::vector<double>& seconds) {
  CompilerTrial trial(15);
  for (const double each : seconds) {
    v1::Measurement measurement;
    measurement.set_compiler(kNvcc);
    measurement.set_compile_seconds(each);
    trial.Add(measurement);
  }
  return trial;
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

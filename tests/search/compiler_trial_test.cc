#include "search/prove/compiler_trial.h"

#include <gmock/gmock.h>

#include "core/results/result.h"

namespace warpsweep {
namespace {

CompilerTrial TrialOf(const std::vector<double>& ratios) {
  CompilerTrial trial;
  for (const double ratio : ratios) {
    v1::Measurement measurement;
    measurement.set_compiler(kNvcc);
    measurement.set_nvrtc_ratio(ratio);
    trial.Add(measurement);
  }
  return trial;
}

TEST(CompilerTrial, NvrtcSearchesOnlyOnceItHasAgreedWithNvcc) {
  EXPECT_EQ(TrialOf({1, 1, 1}).builder(), v1::BUILDER_BOTH);
  EXPECT_EQ(TrialOf({1, 1.01, 0.99, 1, 1.2, 1, 1, 1}).compiler(), kNvrtc);
  EXPECT_EQ(TrialOf({1, 1.01, 0.9, 1, 1.2, 1, 1, 1}).builder(), v1::BUILDER_NVCC);
}

TEST(CompilerTrial, ABaseThatOnlyNvrtcBuildsBadlyChoosesNvcc) {
  const CompilerTrial trial = TrialOf(std::vector(8, 1.19));
  EXPECT_EQ(trial.compiler(), kNvcc);
  EXPECT_THAT(trial.note(), testing::HasSubstr("1.19 to 1.19 times"));
}

}  // namespace
}  // namespace warpsweep

// tests/gpu/checks_test.cc tries the same on each floating type, with the GPU's own comparison.

#include "spec/data/tolerance.h"

#include <cmath>

#include "tests/spec/job.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

class ToleranceTest : public JobTest {
 protected:
  // A planted fault is caught if it is `error` away from an expected value of `scale`.
  spec::FittedTolerance Fit(const std::string& check, double scale, double error) const {
    const spec::Program program = BaseProgram(kJob + check);
    return spec::FitTolerance(program.comparisons.at(0), program.buffers.at(0), scale,
                              [&](spec::Fault fault, spec::Tolerance tolerance) {
                                const double off = fault == spec::Fault::kShifted ? error : scale;
                                return spec::Sighting{
                                    true, off > tolerance.absolute + tolerance.relative * scale};
                              });
  }
};

TEST_F(ToleranceTest, TheDefaultFollowsTheScaleOfTheValues) {
  for (int power = -6; power <= 6; ++power) {
    const double scale = std::pow(10, power);
    const spec::FittedTolerance fitted = Fit("", scale, scale / 100);
    EXPECT_EQ(fitted.warning, "");
    EXPECT_DOUBLE_EQ(fitted.tolerance.absolute, 1e-4 * scale);
  }
}

TEST_F(ToleranceTest, ADefaultTightensUntilItCatchesEveryFault) {
  EXPECT_DOUBLE_EQ(Fit("", 1, 6e-5).tolerance.relative, 2.5e-5);
  EXPECT_THAT(Fit("", 1, 1e-6).warning,
              HasSubstr("shifted by one element; its values differ too little"));
  EXPECT_THAT(Fit("", 0, 0).warning, HasSubstr("every expected value is 0"));
}

TEST_F(ToleranceTest, AUsersToleranceStaysAndIsReportedIfItIsWeak) {
  const spec::FittedTolerance fitted = Fit("check.atol = 0.01", 1e-3, 1);
  EXPECT_EQ(fitted.tolerance.absolute, 0.01);
  EXPECT_THAT(fitted.warning,
              HasSubstr("passes an output that is all zeros, or doubled, or without"));
  EXPECT_EQ(Fit("check.atol = 0.01", 1, 1).warning, "");
}

}  // namespace
}  // namespace warpsweep

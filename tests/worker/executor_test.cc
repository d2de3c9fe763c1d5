#include "worker/executor.h"

#include <gmock/gmock.h>

#include "tests/support/fake_device.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

v1::Variant Named(const std::string& name) {
  v1::Variant variant;
  variant.set_name(name);
  return variant;
}

v1::Lease ScreenOf(const std::vector<std::string>& names) {
  v1::Lease lease;
  v1::Screen& screen = *lease.mutable_screen();
  for (const std::string& name : names) *screen.add_variants() = Named(name);
  *screen.add_workloads() = SizedWorkload(1024);
  screen.add_weights(1);
  screen.add_speedup_cutoffs(1.1);
  screen.set_score_cutoff(1.1);
  return lease;
}

v1::Lease ConfirmOf(const std::vector<std::string>& names) {
  v1::Lease lease;
  for (const std::string& name : names) *lease.mutable_confirm()->add_variants() = Named(name);
  for (const uint64_t size : {1024, 4096}) {
    v1::Heat& heat = *lease.mutable_confirm()->add_heats();
    *heat.mutable_workload() = SizedWorkload(size);
    heat.set_rounds(20);
    for (uint32_t i = 0; i < names.size(); ++i) heat.add_variants(i);
  }
  return lease;
}

TEST(Executor, ClearLosersGetOneSampleAndContendersMore) {
  FakeDevice device;
  device.noise = [](Random& random) { return 1 + 0.02 * Normal(random); };
  device.speedup = [](auto& variant, auto) { return variant.name() == "slow" ? 0.7 : 1.2; };
  const auto report = Executor(device).Execute(ScreenOf({"slow", "fast"}), {}).screen();
  EXPECT_EQ(report.measurements(0).samples(0).gpu_seconds_size(), 1);
  EXPECT_EQ(report.measurements(1).samples(0).gpu_seconds_size(), 31);
  EXPECT_NEAR(Speedups(report.measurements(1))[0], 1.2, 0.03);
}

TEST(Executor, EqualCodeIsMeasuredOnce) {
  FakeDevice device;
  device.behaviour = [](auto& variant) { return variant.name().substr(0, 1); };
  const auto report = Executor(device).Execute(ScreenOf({"a1", "b", "a2"}), {}).screen();
  EXPECT_EQ(report.measurements(1).same_as(), "");
  EXPECT_EQ(report.measurements(2).same_as(), "a1");
  EXPECT_EQ(report.measurements(2).variant().name(), "a2");
  EXPECT_EQ(Speedups(report.measurements(2)), Speedups(report.measurements(0)));
}

TEST(Executor, ZeroNanAndInfiniteTimesAreRefused) {
  for (const double speedup : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    FakeDevice device;
    device.speedup = [&](auto& variant, auto) { return variant.name() == "odd" ? speedup : 1.0; };
    Executor executor(device);
    const auto screen = executor.Execute(ScreenOf({"odd", "fine"}), {}).screen();
    EXPECT_EQ(screen.measurements(0).failure().status(), v1::VARIANT_STATUS_INVALID_TIME);
    EXPECT_FALSE(screen.measurements(1).has_failure());
    const auto confirm = executor.Execute(ConfirmOf({"odd", "fine"}), {}).confirm();
    EXPECT_EQ(confirm.failures().at("odd").status(), v1::VARIANT_STATUS_INVALID_TIME);
    EXPECT_EQ(confirm.heats(0).variants().at("fine").gpu_seconds_size(), 20);
  }
}

TEST(Executor, AFinalistIsCheckedAtEverySize) {
  FakeDevice device;
  device.fault = [](auto& variant, uint64_t size) -> std::optional<v1::Failure> {
    if (variant.name() != "wrong" || size != 4096) return std::nullopt;
    return MakeFailure(v1::VARIANT_STATUS_WRONG_OUTPUT, "at 4096");
  };
  const auto report = Executor(device).Execute(ConfirmOf({"wrong", "right"}), {}).confirm();
  EXPECT_EQ(report.failures().at("wrong").reason(), "at 4096");
  EXPECT_EQ(report.heats(1).variants().size(), 1);
}

TEST(Executor, DisturbedSamplesAreRetakenAFewTimesAndThenMarked) {
  FakeDevice device;
  int looks = 0;
  int disturbed_looks = kRetakes;
  device.disturbance = [&] { return looks++ < disturbed_looks ? "it was hot" : ""; };
  Executor executor(device);
  const auto passing = executor.Execute(ConfirmOf({"a"}), {}).confirm();
  EXPECT_EQ(passing.disturbance(), "");
  EXPECT_EQ(passing.heats(0).base().gpu_seconds_size(), 20);

  looks = 0;
  disturbed_looks = 1000;
  EXPECT_EQ(executor.Execute(ConfirmOf({"a"}), {}).confirm().disturbance(), "it was hot");
  EXPECT_EQ(looks, kRetakes + 2);
  EXPECT_EQ(executor.Execute(ScreenOf({"a"}), {}).screen().measurements(0).disturbance(),
            "it was hot");
}

TEST(Executor, AFailingBaseIsNoVariantsFault) {
  FakeDevice device;
  device.fault = [](auto&, auto) { return MakeFailure(v1::VARIANT_STATUS_CRASHED, "boom"); };
  EXPECT_THAT(Executor(device).Execute(ScreenOf({"a"}), {}).error(),
              HasSubstr("the base failed (crashed): boom"));
}

}  // namespace
}  // namespace warpsweep

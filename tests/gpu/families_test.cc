#include <future>

#include "core/results/statistics.h"
#include "kernels/shared/item_type.h"
#include "tests/gpu/gpu_test.h"
#include "worker/executor.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

class Families : public GpuTest {
 protected:
  static GpuDevice Open() { return {Probe(), {.program = WorkerProgram()}, Pool(), 1}; }

  static v1::Lease ScreenLease(const v1::Problem& problem, const std::vector<v1::Variant>& variants,
                               const std::vector<uint64_t>& sizes, uint32_t samples = 1) {
    v1::Lease lease;
    *lease.mutable_problem() = problem;
    v1::Screen& screen = *lease.mutable_screen();
    screen.mutable_variants()->Assign(variants.begin(), variants.end());
    screen.set_min_samples(samples);
    for (const uint64_t size : sizes) {
      *screen.add_workloads() = SizedWorkload(size);
      screen.add_weights(1);
      screen.add_speedup_cutoffs(0);
    }
    return lease;
  }

  static v1::Lease ConfirmLease(const v1::Problem& problem,
                                const std::vector<v1::Variant>& variants,
                                const std::vector<uint64_t>& sizes, uint32_t rounds) {
    v1::Lease lease;
    *lease.mutable_problem() = problem;
    lease.mutable_confirm()->mutable_variants()->Assign(variants.begin(), variants.end());
    for (const uint64_t size : sizes) {
      v1::Heat& heat = *lease.mutable_confirm()->add_heats();
      *heat.mutable_workload() = SizedWorkload(size);
      for (const AxisInfo& axis : GetFamily(problem.kernel()).info().axes) {
        (*heat.mutable_workload()->mutable_fields())[axis.name] =
            ToProto(axis.whole ? 300.0 : 0.337);
      }
      heat.set_rounds(rounds);
      for (uint32_t i = 0; i < variants.size(); ++i) heat.add_variants(i);
    }
    return lease;
  }
};

TEST_F(Families, EveryTypeAndOptionGivesTheRightOutputAtAwkwardSizes) {
  std::vector<v1::Problem> problems{OwnTypeProblem("reduce"), OwnTypeProblem("scan"),
                                    OwnTypeProblem("scan inclusive=1")};
  for (const char* words : {"reduce type=i8",
                            "reduce type=u16 offset=8",
                            "reduce type=u64",
                            "reduce type=f16",
                            "reduce type=bf16",
                            "reduce type=f32",
                            "reduce type=f64 offset=8",
                            "reduce type=i8 op=min",
                            "reduce type=u32 op=max",
                            "reduce type=bf16 op=min",
                            "reduce type=f64 op=max",
                            "scan type=i8",
                            "scan type=i16 offset=8",
                            "scan type=u32 inclusive=1",
                            "scan type=i64",
                            "scan type=f16",
                            "scan type=bf16 inclusive=1",
                            "scan type=f32 offset=8",
                            "scan type=f64",
                            "reduce-deterministic",
                            "reduce-deterministic type=f64 offset=8",
                            "radix-sort",
                            "radix-sort type=i8 value=u32",
                            "radix-sort type=f16 value=i8 order=descending",
                            "radix-sort type=f32 value=i64 offset=8",
                            "radix-sort type=i64",
                            "radix-sort type=f64 value=f32",
                            "topk",
                            "topk type=i8 op=min",
                            "topk type=bf16 value=u32",
                            "topk type=u64 value=i16 offset=8",
                            "topk type=f64 op=min"}) {
    problems.push_back(ParseProblem(words));
  }
  const std::vector<uint64_t> sizes{1, 255, 4097, 50'000'017};
  std::vector<v1::Lease> leases;
  for (const v1::Problem& problem : problems) {
    std::vector<v1::Variant> variants{UnusualVariant(problem)};
    if (problem.kernel() == "scan" && Arch() >= 90 && Arch() != 120)
      variants.push_back(VariantsIn("scan", Lookahead())[0]);
    // nvcc is slow, so it builds only the problems with wide offsets. Every family has one.
    leases.emplace_back(ConfirmLease(problem, variants, sizes, 2))
        .mutable_confirm()
        ->set_as_screened(problem.options().at("offset") == "4");
  }
  GpuDevice device = Open();
  Executor executor(device);
  std::vector<std::future<v1::ReportRequest>> reports;
  reports.reserve(leases.size());
  for (const v1::Lease& lease : leases) {
    reports.push_back(std::async(std::launch::async, [&] { return executor.Execute(lease, {}); }));
  }
  for (size_t i = 0; i < leases.size(); ++i) {
    SCOPED_TRACE(ProblemName(leases[i].problem()));
    const v1::ReportRequest report = reports[i].get();
    EXPECT_EQ(report.error(), "");
    EXPECT_EQ(report.confirm().heats_size(), sizes.size());
    for (const auto& [name, failure] : report.confirm().failures()) {
      ADD_FAILURE() << name << ": " << failure.reason();
    }
  }
}

TEST_F(Families, EightByteOffsetsReachPastFourBillionElements) {
  if (Probe().gpus(0).memory_bytes() < uint64_t{20} << 30) GTEST_SKIP() << "it needs 20 GiB";
  GpuDevice device = Open();
  Executor executor(device);
  std::map<std::string, std::future<v1::ReportRequest>> reports;
  for (const char* words :
       {"scan type=i8 offset=8", "topk type=u8 offset=8", "radix-sort type=u8 offset=8"}) {
    reports[words] = std::async(std::launch::async, [&, problem = ParseProblem(words)] {
      return executor.Execute(
          ConfirmLease(problem, {UnusualVariant(problem)}, {(uint64_t{1} << 32) + 12345}, 1), {});
    });
  }
  for (auto& [words, future] : reports) {
    const v1::ReportRequest report = future.get();
    ASSERT_EQ(report.confirm().heats_size(), 1) << words << report.error();
    EXPECT_EQ(report.confirm().heats(0).variants_size(), 1) << words << report.DebugString();
  }
}

// CUB's own fault. If this fails, a newer CUB has mended it and the family's hazard can go.
TEST_F(Families, CubsWrongDeterministicSumOfFourBillionItemsIsCaught) {
  if (Probe().gpus(0).memory_bytes() < uint64_t{20} << 30) GTEST_SKIP() << "it needs 20 GiB";
  GpuDevice device = Open();
  v1::Lease lease = ConfirmLease(ParseProblem("reduce-deterministic offset=8"), {},
                                 {(uint64_t{1} << 32) + 12345}, 1);
  lease.mutable_confirm()->set_as_screened(true);
  EXPECT_THAT(Executor(device).Execute(lease, {}).error(),
              HasSubstr("the base failed (wrong_output)"));
}

TEST_F(Families, ShortLaunchSequencesHaveOneMedianWhateverRanBefore) {
  GpuDevice device = Open();
  v1::Lease lease = ConfirmLease(MakeProblem("scan"), {}, {1 << 16}, 400);
  lease.mutable_confirm()->set_as_screened(true);
  const v1::ReportRequest report = Executor(device).Execute(lease, {});
  ASSERT_EQ(report.confirm().heats_size(), 1) << report.error();
  // Two equal peaks a microsecond apart would make this 1.15.
  const Estimate median = EstimateMedian(report.confirm().heats(0).base().gpu_seconds());
  EXPECT_LT(median.high / median.low, 1.06);
}

TEST_F(Families, RunTimeDelaysBehaveAsCompiledOnesInEveryAlgorithm) {
  // Delays this long set the time, so a setting that did not arrive would show.
  Ranges ranges = Lookback("0:7", "20000");
  ranges["l2w"] = "20000";
  const auto variants = VariantsIn("scan", ranges);
  const v1::Problem problem = MakeProblem("scan");
  GpuDevice device = Open();
  Executor executor(device);
  const auto searched = executor.Execute(ScreenLease(problem, variants, {1 << 26}, 15), {});
  const auto exact = executor.Execute(ConfirmLease(problem, variants, {1 << 26}, 15), {});
  ASSERT_EQ(searched.screen().measurements_size(), 8) << searched.error();
  ASSERT_EQ(exact.confirm().heats_size(), 1) << exact.error();
  for (const v1::Measurement& measurement : searched.screen().measurements()) {
    const std::string& name = measurement.variant().name();
    ASSERT_FALSE(measurement.has_failure()) << name << measurement.failure().reason();
    const double seconds = Median(measurement.samples(0).gpu_seconds());
    EXPECT_GT(seconds, 1.5 * measurement.base_seconds(0)) << name;
    const double compiled = Median(exact.confirm().heats(0).variants().at(name).gpu_seconds());
    EXPECT_NEAR(seconds / compiled, 1, 0.25) << name;
  }
}

TEST_F(Families, MisalignedVectorLoadCrashesAloneAndEqualCodeIsMeasuredOnce) {
  // For f64 these are 3 and 5 items. With 5, neither vector width applies.
  const auto variants = VariantsIn("reduce", {{"ipt", "7,10"}, {"tpb", "448"}, {"ipv", "1,2"}});
  GpuDevice device = Open();
  const auto report =
      Executor(device).Execute(ScreenLease(MakeProblem("reduce", "f64"), variants, {1 << 20}), {});
  const auto& results = report.screen().measurements();
  ASSERT_EQ(results.size(), 4) << report.error();
  EXPECT_EQ(results[1].policy(), "448 threads, 3 items, vec 4");
  EXPECT_EQ(results[1].failure().status(), v1::VARIANT_STATUS_CRASHED);
  EXPECT_THAT(results[1].failure().reason(), HasSubstr("cudaErrorMisalignedAddress"));
  for (const int i : {0, 2, 3})
    EXPECT_FALSE(results[i].has_failure()) << results[i].failure().reason();
  EXPECT_EQ(results[3].same_as(), results[2].variant().name());
  EXPECT_EQ(results[2].samples(0).wall_seconds_size(), results[2].samples(0).gpu_seconds_size());
}

TEST_F(Families, ASizeBeyondGpuMemoryIsNamed) {
  GpuDevice device = Open();
  const auto unfit = device
                         .Prepare(ScreenLease(MakeProblem("scan", "i64", "8"), {}, {}),
                                  {SizedWorkload(1 << 20), SizedWorkload(kMaxElements)})
                         .value_or(v1::Unfit());
  ASSERT_EQ(unfit.workloads_size(), 1);
  EXPECT_EQ(Elements(unfit.workloads(0)), kMaxElements);
}

}  // namespace
}  // namespace warpsweep

// Every declared family on a real GPU.

#include "tests/support/declared.h"

#include "tests/gpu/gpu_test.h"
#include "worker/executor.h"
#include "worker/gpu/family_build.h"
#include "worker/gpu/gpu_device.h"

namespace warpsweep {
namespace {

class DeclaredOnGpu : public WithGpu<testing::TestWithParam<const Family*>> {
 protected:
  const Family& family_ = *GetParam();
};

TEST_P(DeclaredOnGpu, ScreensAndConfirmsUnderEveryCondition) {
  GpuDevice gpu(Probe(), {.program = WorkerProgram()}, Pool(), 1);
  Executor executor(gpu);
  for (const v1::Problem& problem : {family_.Normalize({}), UnusualProblem(family_)}) {
    SCOPED_TRACE(ProblemName(problem));
    Random random(1);
    const v1::Variant variant = RandomVariant(DomainOf(family_, problem), random);
    const Workload workload = WorkloadOf(family_, 5'000'011);
    v1::Lease lease;
    *lease.mutable_problem() = problem;
    v1::Screen& screen = *lease.mutable_screen();
    *screen.add_variants() = variant;
    *screen.add_workloads() = workload;
    screen.add_weights(1);
    screen.add_speedup_cutoffs(0);
    const v1::ReportRequest screened = executor.Execute(lease, {});
    ASSERT_EQ(screened.error(), "");
    EXPECT_EQ(screened.screen().measurements(0).failure().reason(), "") << variant.name();

    *lease.mutable_confirm()->add_variants() = variant;
    std::vector<std::string> conditions = family_.info().conditions;
    conditions.insert(conditions.end(), {kWarm, kMisaligned});
    for (const std::string& condition : conditions) {
      v1::Heat& heat = *lease.mutable_confirm()->add_heats();
      *heat.mutable_workload() = WithCondition(workload, condition);
      heat.add_variants(0);
      heat.set_rounds(3);
    }
    const v1::ReportRequest confirmed = executor.Execute(lease, {});
    EXPECT_EQ(confirmed.error(), "");
    EXPECT_TRUE(confirmed.confirm().failures().empty()) << confirmed.confirm().DebugString();
  }
}

// The planted variant is CUB's own call, after which one item of one output is overwritten.
TEST_P(DeclaredOnGpu, ItsReferenceCatchesAFaultInEveryOutput) {
  link::Prepare prepare;
  const v1::Problem& problem = *prepare.mutable_problem() = family_.Normalize({});
  std::vector<Symbols> units;
  for (const declared::Buffer& buffer : family_.Of(problem).buffers) {
    if (!buffer.output()) continue;
    units.push_back({fmt::format(
        "namespace warpsweep::declared {{ extern \"C\" __attribute__((visibility(\"default\"))) "
        "int WARPSWEEP_UNIT(Invocation* call) {{ const Data& d = *static_cast<const "
        "Data*>(call->data); "
        "if (const int error = Enter<Algorithm>(call)) return error; "
        "return cudaMemsetAsync(d.{0} + d.{0}_size / 16, 0x5a, sizeof *d.{0}, "
        "static_cast<cudaStream_t>(call->stream)); }} }}",
        buffer.name)});
  }
  RunnerClient runner({.program = WorkerProgram()});
  *prepare.mutable_support() = BuildSupport(Pool(), problem, Arch());
  runner.Prepare(prepare);
  for (const Compiled& planted : Pool().Compile(family_.SourceOf(problem), Arch(), units)) {
    ASSERT_EQ(planted.failure.value_or(v1::Failure()).log(), "");
    link::RunRequest request;
    *request.add_launchables()->mutable_kernel() = planted.kernel;
    request.add_steps();
    EXPECT_EQ(runner.Run(request).front().failure().status(), v1::VARIANT_STATUS_WRONG_OUTPUT);
  }
}

INSTANTIATE_TEST_SUITE_P(, DeclaredOnGpu, testing::ValuesIn(LibraryFamilies()), FolderOf);

}  // namespace
}  // namespace warpsweep

#include "core/embedded.h"
#include "kernels/harness.h"
#include "tests/gpu/gpu_test.h"

namespace warpsweep {

std::span<const EmbeddedFile> PlantedSource();

namespace {

using Faults = GpuTest;

struct Case {
  const char* fault;
  v1::VariantStatus status;
  const char* reason;
};

TEST_F(Faults, EachPlantedFaultFailsAloneWithItsReason) {
  const std::vector<Case> cases{
      {"kNone", v1::VARIANT_STATUS_UNSPECIFIED, ""},
      {"kHalfWritten", v1::VARIANT_STATUS_WRONG_OUTPUT, "output 500 is"},
      {"kOneWrong", v1::VARIANT_STATUS_WRONG_OUTPUT, "output 999 is"},
      {"kNan", v1::VARIANT_STATUS_WRONG_OUTPUT, "output 333 is nan"},
      {"kPastTheEnd", v1::VARIANT_STATUS_WRONG_OUTPUT, "wrote outside its output"},
      {"kBadAddress", v1::VARIANT_STATUS_CRASHED, "cudaErrorIllegalAddress"},
      {"kEndless", v1::VARIANT_STATUS_TIMED_OUT, "did not finish in 1 s"},
      {"kNone", v1::VARIANT_STATUS_UNSPECIFIED, ""},
  };
  link::Prepare prepare;
  *prepare.mutable_problem() = MakeProblem("scan", "f32");
  const Family& scan = GetFamily("scan");
  std::vector<Symbols> units;
  for (const Case& each : cases) {
    Symbols& symbols = units.emplace_back(
        scan.Symbols(prepare.problem(), "warpsweep::Lookback<128, 4, true, false, 0, 0, 0>"));
    symbols[2] = fmt::format("planted::Scan<planted::{}>", each.fault);
  }
  const std::string source =
      std::string(DeviceSource(scan.info().source)) + std::string(PlantedSource().front().text);
  const std::vector<Compiled> compiled = Pool().Compile(source, Arch(), units);

  RunnerClient runner({.program = WorkerProgram(), .limit_seconds = 1});
  runner.Prepare(prepare);
  for (size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(cases[i].fault);
    ASSERT_EQ(compiled[i].failure.value_or(v1::Failure()).log(), "");
    link::RunRequest request;
    *request.add_launchables()->mutable_kernel() = compiled[i].kernel;
    *request.add_steps()->mutable_workload() = SizedWorkload(1000);
    const v1::Failure failure = runner.Run(request).front().failure();
    EXPECT_EQ(failure.status(), cases[i].status);
    EXPECT_THAT(failure.reason(), testing::HasSubstr(cases[i].reason));
  }
}

}  // namespace
}  // namespace warpsweep

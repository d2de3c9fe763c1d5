#include <array>
#include <future>

#include "core/embedded.h"
#include "tests/gpu/gpu_test.h"
#include "worker/gpu/family_build.h"
#include "worker/gpu/gpu_device.h"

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
      {"kHalfWritten", v1::VARIANT_STATUS_WRONG_OUTPUT, "out[500] is wrong"},
      {"kOneWrong", v1::VARIANT_STATUS_WRONG_OUTPUT, "out[999] is wrong"},
      {"kNan", v1::VARIANT_STATUS_WRONG_OUTPUT, "out[333] is wrong"},
      {"kPastTheEnd", v1::VARIANT_STATUS_WRONG_OUTPUT, "wrote outside out"},
      {"kBadAddress", v1::VARIANT_STATUS_CRASHED, "cudaErrorIllegalAddress"},
      {"kEndless", v1::VARIANT_STATUS_TIMED_OUT, "did not finish in 1 s"},
      {"kNone", v1::VARIANT_STATUS_UNSPECIFIED, ""},
  };
  link::Prepare prepare;
  *prepare.mutable_problem() = MakeProblem("scan", "f32");
  const Family& scan = GetFamily("scan");
  std::vector<Symbols> units;
  for (const Case& each : cases) {
    Symbols& symbols =
        units.emplace_back(scan.KernelSymbols(prepare.problem(), "warpsweep::Default"));
    symbols[2] = fmt::format("planted::Scan<planted::{}>", each.fault);
  }
  Source source = scan.SourceOf(prepare.problem());
  source.text += PlantedSource().front().text;
  const std::vector<Compiled> compiled = Pool().Compile(source, Arch(), units);

  RunnerClient runner({.program = WorkerProgram(), .limit_seconds = 1});
  *prepare.mutable_support() = BuildSupport(Pool(), prepare.problem(), Arch());
  *prepare.add_workloads() = SizedWorkload(1000);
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

// A kernel that is right for one problem is a planted fault for its neighbour.
TEST_F(Faults, EachReferenceRefusesTheAnswerToAnotherQuestion) {
  const std::vector<std::array<std::string, 3>> cases{
      {"scan type=bf16", "scan type=bf16 inclusive=1", "] is wrong"},
      {"reduce type=u32 op=max", "reduce type=i32 op=max", "out[0] is wrong"},
      {"radix-sort type=f32", "radix-sort type=i32", "keys_out["},
      {"topk value=u32", "topk", "values_out["},
      {"radix-sort value=u8", "radix-sort", "account for every input"},
      {"topk type=u32", "topk type=i32", "account for every input"},
  };
  std::vector<std::future<Program>> programs;
  for (const auto& each : cases) {
    programs.push_back(std::async(std::launch::async, [&] {
      BuildSupport(Pool(), ParseProblem(each[0]), Arch());
      const v1::Problem answered = ParseProblem(each[1]);
      return BuildPrograms(Pool(), answered, Arch(), {UnusualVariant(answered)}, false).front();
    }));
  }
  GpuDevice device(Probe(), {.program = WorkerProgram()}, Pool(), 1);
  for (size_t i = 0; i < cases.size(); ++i) {
    const Program program = programs[i].get();
    v1::Lease lease;
    *lease.mutable_problem() = ParseProblem(cases[i][0]);
    device.Prepare(lease, {});
    EXPECT_THAT(device.Check(program, nullptr).value_or(v1::Failure()).reason(),
                testing::HasSubstr(cases[i][2]))
        << cases[i][0];
  }
}

}  // namespace
}  // namespace warpsweep

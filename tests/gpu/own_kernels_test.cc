// Whole jobs on users' own kernels, through a real coordinator.

#include "tests/gpu/own_jobs.h"
#include "worker/gpu/run/profiler.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::HasSubstr;

const std::string kPlanted = R"(
source = "tests/gpu/planted_variants.cuh"
kernel = "planted"
grid = 4
block = 256
workloads.elements = 1000
buffers = { x = { type = "f32", fill = "1 + i / 8" }, y = { type = "f32" } }
)";

// The limit must stop an endless compile soon, and leave nvcc enough time.
class PlantedJobs : public OwnJobs {
 protected:
  PlantedJobs() { compile_seconds_ = 6; }
};

TEST_F(PlantedJobs, EachPlantedVariantFailsAloneAndTheRightOneWins) {
  const v1::Search search =
      Finish(Upload(kPlanted + "args = ['y', 'x', 'i32(elements)']\nparams.FAULT = '0:10'"));
  EXPECT_EQ(search.winner().variant(), "FAULT_1");
  EXPECT_THAT(
      Failures(),
      testing::UnorderedElementsAre(
          Fails(2, "wrong_output", "y[500] is"), Fails(3, "wrong_output", "y[333] is nan"),
          Fails(4, "wrong_output", "outside the buffer y"),
          Fails(5, "wrong_output", "outside the buffer y"),
          Fails(6, "crashed", "cudaErrorIllegalAddress"), Fails(7, "wrong_output", "the input x"),
          Fails(8, "timed_out", "did not finish in 1 s"), Fails(9, "compile_failed", "planted"),
          Fails(10, "compile_failed", "did not finish in 6 s")));
}

TEST_F(OwnJobs, AVariantWhoseCompilerIsKilledFailsAlone) {
  const uint64_t id =
      Submit(Upload(kPlanted + "args = ['y', 'x', 'i32(elements)']\nparams.FAULT = [0, 1, 10]"));
  Await(id, [](const v1::Job& job) {
    return !job.searches().empty() && job.searches(0).evaluated() == 2;
  });
  const std::jthread killer([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(100)))
      SignalCompilers(SIGKILL);
  });
  EXPECT_EQ(Await(id).searches(0).winner().variant(), "FAULT_1");
  EXPECT_THAT(Failures(), testing::ElementsAre(testing::Pair(
                              "FAULT_10", HasSubstr("killed again when it ran alone"))));
}

TEST_F(OwnJobs, WhatIsWrongWithTheBaseEndsTheJobWithItsCause) {
  for (const auto& [rest, cause] :
       {std::pair("args = ['y', 'x']\nparams.FAULT = 0",
                  "job.toml:3: planted takes 3 arguments, but gets 2"),
        {"args = ['y', 'x', 'i64(1)']\nparams.FAULT = 0",
         "argument 3 of planted is an integer (i32), but gets a scalar of type i64"},
        {"args = ['y', 'x', 'i32(999)']\nparams.FAULT = 0", "y[999] is NaN, or was never written"},
        {"args = ['y', 'x', 'i32(1000)']\nparams.FAULT = 9", "planted_variants.cuh:4"}}) {
    const v1::Job job = Await(Submit(Upload(kPlanted + rest)));
    EXPECT_EQ(job.state(), v1::JOB_STATE_FAILED);
    EXPECT_THAT(job.message(), HasSubstr(cause));
  }
}

TEST_F(OwnJobs, AWorkerIsCalibratedAndResultsStayUnderItsCeiling) {
  const v1::Search search = Finish(
      Upload(kPlanted +
             "args = ['y', 'x', 'i32(elements)']\nparams.FAULT = '0:1'\nbytes = '8 * elements'"));
  const v1::Worker worker = client_->Call(v1::ListWorkersRequest()).workers(0);
  EXPECT_EQ(worker.health(), v1::WORKER_HEALTH_OK) << worker.message();
  const v1::Calibration& card = worker.calibration();
  EXPECT_NEAR(card.triad_gb_per_second() / card.copy_gb_per_second(), 1, 0.2);
  const v1::Speedup& speedup = search.winner().speedups(0);
  EXPECT_DOUBLE_EQ(speedup.gb_per_second(), 8000 / speedup.seconds() / 1e9);
  EXPECT_THAT(speedup.percent_of_ceiling(), testing::AllOf(testing::Gt(0), testing::Lt(100)));
}

TEST_F(OwnJobs, AProfileGivesEachPhaseItsLaunchesAndLeavesOutAWrongVariant) {
  if (FindNcu().empty()) GTEST_SKIP() << "there is no ncu";
  const std::string launch =
      "kernel = 'planted', grid = 4, block = 256, args = ['y', 'x', 'i32(elements)']";
  v1::JobSpec spec = Upload(fmt::format(R"toml(
source = "tests/gpu/planted_variants.cuh"
workloads.elements = 1000
params.FAULT = "0:2"
buffers = {{ x = {{ type = "f32", fill = "1 + i / 8" }}, y = {{ type = "f32" }} }}
phases = [{{ name = "unseen", timed = false, {0} }},
          {{ name = "once", bytes = 8000, steps = [{{ memset = "y" }}, {{ {0} }}] }},
          {{ name = "thrice", for = "k in range(3)", {0} }}]
)toml",
                                        launch));
  spec.mutable_verify()->set_profile(true);
  for (const char* name : {"FAULT_1", "FAULT_2"}) spec.mutable_verify()->add_variants(name);
  const v1::Search search = Finish(spec);
  ASSERT_EQ(search.profiles_size(), 2);
  EXPECT_THAT(search.notes(), Contains(HasSubstr("FAULT_2 failed")));
  const v1::Profile& profile = search.profiles(1);
  EXPECT_EQ(profile.variant(), "FAULT_1");
  ASSERT_EQ(profile.phases_size(), 2);
  EXPECT_EQ(profile.phases(0).algorithm_bytes(), 8000);
  EXPECT_EQ(profile.phases(0).kernels(0).launches(), 1);
  EXPECT_EQ(profile.phases(1).kernels(0).launches(), 3);
  EXPECT_EQ(profile.phases(1).kernels(0).name(), "planted");
  EXPECT_GT(profile.phases(1).kernels(0).registers(), 0);
}

TEST_F(OwnJobs, EveryKindOfLaunchAndBufferWorks) {
  if (Arch() != 90) GTEST_SKIP() << "it needs sm_90";
  const std::array<int32_t, 4> table{3, 5, 7, 9};
  scratch_.Write("table.bin", {reinterpret_cast<const char*>(table.data()), sizeof table});
  const v1::Search search = Finish(Upload(R"toml(
source = "tests/gpu/features.cuh"
arch = "sm_90a"
cache = "warm"
max_registers = "registers"
workloads.elements = 4096
params = { registers = 64, idle = [1, 2], tpb = { values = [128, 256], as = "runtime" } }
scalars = { n = "i32(elements)", blocks = "elements // tpb" }
buffers.y = { type = "i32", fill = "i", role = "inout" }
buffers.table = { type = "i32", file = "table.bin", symbol = "table" }
buffers.ones = { type = "i32", size = "tpb", fill = 0, role = "scratch" }
check.buffers.y.expected = "4096 - i + 600 * (9 - 2 * (i % 4))"
phases = [
  { name = "count", timed = false, kernel = "count", grid = 1, block = 32, args = ["ones", "i32(tpb)"] },
  { name = "many", for = "k in range(600)", kernel = "add", grid = "blocks", block = "tpb", args = ["y"] },
  { name = "clusters", kernel = "exchange<100000>", grid = "blocks", block = "tpb", cluster = 2, shared = 100000, args = ["y", "ones"] },
  { name = "grid", kernel = "together", grid = "blocks", block = "tpb", cooperative = true, args = ["y", "n"] },
])toml"));
  EXPECT_THAT(Failures(), testing::IsEmpty());
  EXPECT_EQ(search.evaluated(), 4);
  EXPECT_THAT(search.notes(), Contains(HasSubstr("parameter idle never changes")));
  ASSERT_EQ(search.winner().speedups_size(), 1);
  const v1::Speedup& speedup = search.winner().speedups(0);
  ASSERT_EQ(speedup.phases_size(), 3);
  EXPECT_EQ(speedup.phases(0).name(), "many");
  EXPECT_GT(speedup.phases(0).seconds(), 10 * speedup.phases(2).seconds());
  EXPECT_TRUE(speedup.has_max_error());
  EXPECT_GE(speedup.memory_bytes(), 4 * 4096);
}

TEST_F(OwnJobs, AT1FileOfEachDialectIsTunedWhole) {
  for (const auto& [file, valid] : {std::pair("kernel_tuner.json", 22), {"ktt.json", 12}}) {
    SCOPED_TRACE(file);
    const v1::Search search = Finish(UploadFile(scratch_.Path("examples/saxpy/") + file));
    EXPECT_EQ(search.evaluated(), valid);
    EXPECT_EQ(search.failed(), 0);
    EXPECT_EQ(search.winner().speedups_size(), 1);
  }
}

TEST_F(OwnJobs, TheExamplesOfALauncherAStructAndATensorMapAreTuned) {
  for (const std::string name : {"launcher/softmax", "struct/stencil", "tensor-map/pool"}) {
    SCOPED_TRACE(name);
    if (name.starts_with("tensor-map") && Arch() < 90) continue;
    const v1::Search search = Finish(UploadFile(scratch_.Path("examples/" + name + ".toml")));
    EXPECT_EQ(search.evaluated(), search.total());
    EXPECT_EQ(search.failed(), 0);
    EXPECT_THAT(search.warnings(), testing::IsEmpty());
    EXPECT_EQ(search.winner().compiler(), kNvcc);
  }
}

TEST_F(OwnJobs, AStructsMembersOffsetsAndTheSmCountReachTheKernel) {
  scratch_.Write("k.cu", R"(
    struct Job { char tag; const int* from; int* none; int steps[2]; int spare = 7; int* to; };
    __global__ void k(Job job) {
      *job.to = job.none == nullptr && job.tag == 3 && job.spare == 7 && job.steps[1] == gridDim.x
                    ? *job.from + job.steps[1] : 0;
    })");
  const v1::Search search = Finish(Upload(fmt::format(R"(
source = "k.cu"
kernel = "k"
grid = "sm_count"
block = "threads"
args = [{{ tag = 3, from = "x + 5", none = "null", steps = [0, "sm_count"], to = "y" }}]
params.threads = [1, 2]
buffers = {{ x = {{ type = "i32", size = 8, fill = "i" }}, y = {{ type = "i32", size = 1 }} }}
check.buffers.y.expected = {})",
                                                      5 + Probe().gpus(0).sm_count())));
  EXPECT_EQ(search.evaluated() - search.failed(), 2);
}

TEST_F(OwnJobs, EachKindOfNumberIsComparedAsItself) {
  scratch_.Write("k.cu", R"(
    __global__ void k(signed char* i8, unsigned long long* u64, short* f16, short* bf16, double* f64) {
      *i8 = FAULT == 1 ? -2 : -1;
      *u64 = (1ULL << 62) + (FAULT == 2);
      *f16 = FAULT == 3 ? 0x4000 : 0x3e00;
      *bf16 = FAULT == 4 ? 0x4000 : 0x3fc0;
      *f64 = FAULT == 5 ? 1 / (*f64 = 0) : 1.25;
    })");
  const v1::Search search = Finish(Upload(R"(
source = "k.cu"
kernel = "k"
grid = 1
block = 1
args = ["a", "b", "c", "d", "e"]
params.FAULT = "0:5"
workloads.elements = 1
buffers = { a.type = "i8", b.type = "u64", c.type = "f16", d.type = "bf16", e.type = "f64" }
[check.buffers]
a = { expected = 1, atol = 2 }
b = { expected = "2**62" }
c = { expected = 1, atol = 0.5 }
d = { expected = 1, atol = 0.5 }
e = { expected = 1, rtol = 0.25 }
)"));
  const auto says = [](const char* text) { return testing::Pair(testing::_, HasSubstr(text)); };
  EXPECT_THAT(Failures(),
              testing::ElementsAre(says("a[0] is -2 but should be 1"), says("b[0] is"),
                                   says("c[0] is 2 "), says("d[0] is 2 "), says("e[0] is inf")));
  ASSERT_EQ(search.winner().speedups_size(), 1);
  EXPECT_EQ(search.winner().speedups(0).max_error(), 2);
}

}  // namespace
}  // namespace warpsweep

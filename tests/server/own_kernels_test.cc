// Jobs on users' own kernels, as far as they go without a GPU.

#include "core/hash.h"
#include "core/results/result.h"
#include "os/paths.h"
#include "proto/channel.h"
#include "tests/server/fleet.h"
#include "warpsweep/v1/worker_service.grpc.pb.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// It has a family's name on purpose.
const std::string kSpec = R"(
name = "reduce"
source = "k.cu"
kernel = "k"
args = ["y", "x"]
grid = 1
block = "32 * ipt"
constraints = ["ipt != 9"]
base.ipt = 8
params = { ipt = "7:10", idle = [0, 1] }
workloads = { elements = ["2^10", "2^13"], mode = 1 }
buffers.y = { type = "u8" }
buffers.x = { type = "u8", file = "x.bin" }
)";

class OwnKernels : public Fleet {
 protected:
  OwnKernels() {
    scratch_.Write("k.cu", "// ipt idle\n");
    scratch_.Write("x.bin", data_);
  }

  FakeDevice& OwnGpu() {
    FakeDevice& gpu = NewGpu();
    gpu.blobs = scratch_.Path("blobs");
    gpu.behaviour = [](const v1::Variant& variant) {
      return std::to_string(IntParam(variant, "ipt"));
    };
    return gpu;
  }

  v1::GetBestResponse BestOf(const v1::Problem& problem) {
    v1::GetBestRequest request;
    *request.mutable_problem() = problem;
    return client_->Call(request);
  }

  const std::string data_ = std::string(5 << 19, 'x') + "end";  // Several chunks.
};

TEST_F(OwnKernels, EveryValueOfARunTimeParameterIsScreenedOnce) {
  FakeDevice& gpu = NewGpu();
  gpu.blobs = scratch_.Path("blobs");
  gpu.speedup = [](auto&, auto) { return 1.0; };
  gpu.fault = [](const v1::Variant& variant, auto) {
    return variant.name() == kBase || IntParam(variant, "n") % 7 == 0
               ? std::nullopt
               : std::optional(MakeFailure(v1::VARIANT_STATUS_CRASHED, "planted"));
  };
  Attach(gpu);
  v1::JobSpec job = Upload(R"toml(source = "k.cu"
    kernel = "k"
    args = ["y", "i32(n)"]
    grid = 1
    block = 1
    params.n = { values = "0:7", as = "runtime" }
    buffers.y = { type = "u8", size = 1 })toml");
  constexpr int kJobs = 40;
  for (int seed = 1; seed <= kJobs; ++seed) {
    job.set_seed(seed);
    job.set_no_warm_start(true);
    EXPECT_EQ(Finish(job).evaluated(), 8) << seed;
  }
  EXPECT_THAT(gpu.screened(), testing::Each(testing::Pair(testing::_, kJobs)));
}

TEST_F(OwnKernels, AJobSurvivesARestartAndItsFilesReachTheWorker) {
  const uint64_t id = Submit(Upload(kSpec));
  Restart();
  std::filesystem::create_directories(scratch_.Path("blobs"));
  scratch_.Write("blobs/" + Sha256(data_), "damaged");
  Attach(OwnGpu());
  const v1::Job job = Await(id);
  ASSERT_EQ(job.state(), v1::JOB_STATE_DONE) << job.message();
  EXPECT_EQ(scratch_.Read("blobs/" + Sha256(data_)), data_);
  EXPECT_EQ(job.searches(0).evaluated(), 6);
  EXPECT_EQ(Items(job.searches(0).winner()), 10);

  const v1::Answer answer = BestOf(job.spec().problem()).answer();
  EXPECT_EQ(IntParam(answer.base(), "ipt"), 8);
  std::vector<uint64_t> sizes;
  for (const v1::Speedup& s : answer.bands(0).result().speedups())
    sizes.push_back(Elements(s.workload()));
  EXPECT_THAT(sizes, testing::ElementsAre(1024, 2048, 4096, 8192));
  EXPECT_EQ(Best().match(), v1::MATCH_NONE) << "CUB's reduce is another kernel";
}

TEST_F(OwnKernels, AParameterThatChangesNothingIsReported) {
  Attach(OwnGpu());
  const auto notes = Finish(Upload(kSpec)).notes();
  EXPECT_THAT(notes, Contains(HasSubstr("parameter idle never changes")));
  EXPECT_THAT(notes, Not(Contains(HasSubstr("parameter ipt"))));
  // One that nothing mentions needs no measurement.
  scratch_.Write("k.cu", "// ipt\n");
  v1::JobSpec spec = Upload(kSpec);
  spec.set_max_variants(1);
  EXPECT_THAT(Finish(spec).notes(), Contains(HasSubstr("parameter idle never changes")));
}

TEST_F(OwnKernels, AnEditedSourceIsAnotherProblemThatStartsWarm) {
  Attach(OwnGpu());
  const v1::Problem first = Await(Submit(Upload(kSpec))).spec().problem();
  v1::JobSpec narrowed = Upload(kSpec);
  (*narrowed.mutable_params())["ipt"] = "7";
  EXPECT_EQ(ProblemName(Await(Submit(narrowed)).spec().problem()), ProblemName(first));
  scratch_.Write("k.cu", "// ipt idle, edited\n");
  const v1::Job second = Await(Submit(Upload(kSpec)));
  EXPECT_NE(ProblemName(second.spec().problem()), ProblemName(first));
  EXPECT_EQ(second.searches(0).priors(), 1);
}

TEST_F(OwnKernels, ABaseThatFailsBetweenTheSizesCostsOnlyThose) {
  FakeDevice& gpu = OwnGpu();
  gpu.fault = [](const v1::Variant&, uint64_t size) {
    return size == 2048
               ? std::optional(MakeFailure(v1::VARIANT_STATUS_WRONG_OUTPUT, "not a square"))
               : std::nullopt;
  };
  Attach(gpu);
  const v1::Search search = Finish(Upload(kSpec));
  EXPECT_EQ(Items(search.winner()), 10);
  EXPECT_THAT(search.notes(), Contains(HasSubstr("not a square")));
}

TEST_F(OwnKernels, AxesCanBeChangedAndNamedVariantsVerified) {
  Attach(OwnGpu());
  v1::JobSpec spec = Upload(kSpec);
  v1::Axis& axis = *spec.add_axes();
  axis.set_name("mode");
  *axis.add_values() = ToProto(5.0);
  spec.mutable_verify()->add_variants("ipt_12.idle_0");
  const v1::Result result = Finish(spec).verified(0).result();
  EXPECT_NEAR(result.score(), 1.2, 0.01);
  EXPECT_EQ(WorkloadName(result.speedups(0).workload()), "2^10 mode=5");
  for (const auto& [name, why] : {std::pair("ipt_9.idle_0", "ipt != 9"),
                                  {"ipt_7", "such as ipt_7.idle_0"},
                                  {"ipt_7,8.idle_0", "more than one"}}) {
    spec.mutable_verify()->set_variants(0, name);
    EXPECT_THAT([&] { Submit(spec); }, RefusesWith(why));
  }
}

TEST_F(OwnKernels, AJobWaitsForAGpuThatCanRunIt) {
  FakeDevice& old = OwnGpu();
  old.arch = "sm_80";
  Attach(old);
  const uint64_t id = Submit(Upload("arch = 'sm_90a'" + kSpec));
  Await(id,
        [](const v1::Job& job) { return job.message().find("needs sm_90a") != std::string::npos; });
  Attach(OwnGpu());
  EXPECT_EQ(Await(id).searches(0).environment().gpu().arch(), "sm_90");
}

TEST_F(OwnKernels, ALauncherWaitsForAWorkerThatMayRunItAndSaysSoAtOnce) {
  Attach(OwnGpu());
  WaitUntil([&] { return client_->Call(v1::ListWorkersRequest()).workers_size() == 1; });
  v1::SubmitJobRequest request;
  *request.mutable_spec() =
      Upload("source = 'k.cu'\nlauncher = 'k'\nparams.ipt = '7:8'\ncheck = false");
  const v1::SubmitJobResponse response = client_->Call(request);
  const v1::Job& job = response.job();
  EXPECT_TRUE(response.lacks_worker());
  EXPECT_THAT(job.message(), HasSubstr("--allow-host-code"));
  FakeDevice& allowed = OwnGpu();
  allowed.runs_host_code = true;
  Attach(allowed);
  EXPECT_EQ(Await(job.id()).state(), v1::JOB_STATE_DONE);
  EXPECT_THAT(gpus_.front().screened(), testing::IsEmpty());
}

TEST_F(OwnKernels, AWinnerOfTheFirstReleaseCarriesAWarningUntilItIsVerified) {
  FakeDevice& old = OwnGpu();
  old.compiler = "";
  Attach(old);
  v1::JobSpec spec = Upload(kSpec);
  const v1::Problem problem = Await(Submit(spec)).spec().problem();
  EXPECT_THAT(BestOf(problem).answer().warnings(), Contains(HasSubstr("warpsweep verify")));
  workers_.clear();
  Attach(OwnGpu());
  spec.mutable_verify();
  Finish(spec);
  const v1::Answer answer = BestOf(problem).answer();
  EXPECT_THAT(answer.warnings(), testing::IsEmpty());
  EXPECT_EQ(answer.result().compiler(), kNvcc);
  EXPECT_EQ(Items(answer.result()), 10);
}

TEST_F(OwnKernels, WhatIsMissingOrMalformedIsRefused) {
  v1::JobSpec spec;
  spec.mutable_problem()->set_spec_sha256(Sha256("text"));
  EXPECT_THAT([&] { client_->Upload(Sha256("text"), "other"); }, RefusesWith("send it again"));
  EXPECT_THAT([&] { client_->Upload("../text", "text"); }, RefusesWith("hexadecimal"));
  EXPECT_THAT([&] { Submit(spec); }, RefusesWith("send it with UploadBlob"));
  client_->Upload(Sha256("text"), "text");
  EXPECT_THAT([&] { Submit(spec); }, RefusesWith("not a serialised KernelSpec"));

  const std::string bytes = ReadSpec(scratch_.Write("job.toml", kSpec)).spec.Blob();
  client_->Upload(Sha256(bytes), bytes);
  spec.mutable_problem()->set_spec_sha256(Sha256(bytes));
  EXPECT_THAT([&] { Submit(spec); }, RefusesWith(Sha256(data_).substr(0, 20)));
  spec = Upload(kSpec);
  (*spec.mutable_problem()->mutable_options())["type"] = "f32";
  EXPECT_THAT([&] { Submit(spec); }, RefusesWith("a spec takes no --type"));
  EXPECT_EQ(client_->Call(v1::ListJobsRequest()).jobs_size(), 0);
}

TEST_F(OwnKernels, TheRecordHasTheFilesAndEverySample) {
  Attach(OwnGpu());
  v1::ExportRecordRequest request;
  request.set_job_id(1);
  request.set_search_id(Finish(Upload(kSpec)).id());
  v1::SearchRecord record;
  client_->Export(request, [&](const v1::SearchRecord& part) { record.MergeFrom(part); });
  ASSERT_EQ(record.files_size(), 2);
  EXPECT_EQ(record.files(0).sha256(), Sha256("// ipt idle\n"));
  EXPECT_EQ(record.files(1).sha256(), Sha256(data_));
  EXPECT_EQ(record.measurements_size(), 6);
  EXPECT_TRUE(record.reports().rbegin()->report().has_confirm());
  EXPECT_EQ(record.reports(0).gpu().model(), "Fake H100");
}

TEST_F(OwnKernels, DataGoesOnlyToAWorkerWithALeaseAndIsRemovedEverywhere) {
  const uint64_t id = Submit(Upload(kSpec));
  v1::RemoveDataRequest removal;
  removal.set_job_id(id);
  EXPECT_THAT([&] { client_->Call(removal); }, RefusesWith("cancel it first"));
  v1::FetchBlobRequest fetch;
  fetch.set_sha256(Sha256(data_));
  const auto context = CallContext(std::chrono::seconds(60));
  EXPECT_EQ(v1::WorkerService::NewStub(Dial(Address()))
                ->FetchBlob(context.get(), fetch)
                ->Finish()
                .error_code(),
            grpc::NOT_FOUND);

  FakeDevice& gpu = OwnGpu();
  Attach(gpu);
  const v1::Job job = Await(id);
  workers_.clear();
  EXPECT_EQ(client_->Call(removal).bytes(), data_.size());
  for (const char* file : {"fleet.db", "fleet.db-wal"})
    EXPECT_THAT(scratch_.Read(file), Not(HasSubstr(data_.substr(0, 1000)))) << file;
  // A worker that was away hears of it too.
  ASSERT_TRUE(std::filesystem::exists(gpu.blobs / Sha256(data_)));
  Restart();
  Attach(gpu);
  WaitUntil([&] { return !std::filesystem::exists(gpu.blobs / Sha256(data_)); });
  EXPECT_EQ(Items(BestOf(job.spec().problem()).answer().result()), 10);
  EXPECT_THAT([&] { Submit(job.spec()); }, testing::Throws<Error>());
}

TEST_F(OwnKernels, IdleCompilersBuildALikelyFinalistWhileScreeningEnds) {
  // The last variant's compile ends only once a finalist has been asked for.
  struct Gpu : FakeDevice {
    std::vector<Program> Build(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                               const std::stop_token& stop) override {
      if (lease.has_confirm() && lease.confirm().heats().empty()) early = true;
      if (variants.front().name() == "ipt_10") WaitUntil([&] { return early.load(); });
      return FakeDevice::Build(lease, variants, stop);
    }
    std::atomic<bool> early = false;
  } gpu;
  gpu.compiler = kNvrtc;
  gpu.blobs = scratch_.Path("blobs");
  v1::JobSpec spec = Upload(kSpec.substr(0, kSpec.find("params")) +
                            "params.ipt = [7, 10]\nbuffers.y = { type = 'u8', size = 1 "
                            "}\nbuffers.x = { type = 'u8', size = 1 }");
  spec.set_strategy(v1::STRATEGY_EXHAUSTIVE);
  const LeaseLoop loop(Address(), gpu);
  EXPECT_EQ(Finish(spec).evaluated(), 2);
  EXPECT_TRUE(gpu.early);
}

}  // namespace
}  // namespace warpsweep

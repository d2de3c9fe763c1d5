// No job, caller or clock may hold up the others.

#include <grpc/grpc.h>

#include "core/hash.h"
#include "core/results/result.h"
#include "db/blobs.h"
#include "db/database.h"
#include "db/jobs.h"
#include "proto/channel.h"
#include "tests/server/fleet.h"
#include "warpsweep/v1/client_service.grpc.pb.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

class Stalls : public Fleet {
 protected:
  using Watcher = grpc::ClientReader<v1::WatchJobResponse>;

  FakeDevice& SpecGpu() {
    FakeDevice& gpu = gpus_.emplace_back();
    gpu.blobs = scratch_.Path("blobs");
    return gpu;
  }

  // Only the base meets its constraint, and only trying all 10^15 points could show that.
  v1::JobSpec Hopeless() {
    scratch_.Write("k.cu", "// a b c d e\n");
    return Upload(R"(
source = "k.cu"
kernel = "k"
args = ["y"]
block = 1
grid = 1
constraints = ["(a + b + c + d + e) * 2 % 4 == 1 or a + b + c + d + e == 5"]
base = { a = 1, b = 1, c = 1, d = 1, e = 1 }
params = { a = "1:1000", b = "1:1000", c = "1:1000", d = "1:1000", e = "1:1000" }
workloads.elements = [1]
buffers.y = { type = "f32" }
)");
  }

  bool HasBlob(const std::string& bytes) {
    return db::BlobSize(*db::Open(scratch_.Path("fleet.db"), false), Sha256(bytes)).has_value();
  }
};

TEST_F(Stalls, ASparseSpaceTunesLikeAnyOther) {
  Attach(SpecGpu());
  v1::JobSpec spec = UploadFile(WARPSWEEP_SOURCE_DIR "/tests/cases/service/sparse-space/k.toml");
  spec.set_budget_seconds(3600);
  for (const v1::Strategy strategy :
       {v1::STRATEGY_EXHAUSTIVE, v1::STRATEGY_RANDOM, v1::STRATEGY_AUTO}) {
    spec.set_strategy(strategy);
    spec.set_max_variants(strategy == v1::STRATEGY_AUTO ? 200 : 0);
    EXPECT_EQ(Finish(spec).evaluated(), strategy == v1::STRATEGY_AUTO ? 200 : 1296) << strategy;
  }
}

TEST_F(Stalls, AJobThatFindsNothingToTryCanBeCancelledAndLetsOthersRun) {
  Attach(SpecGpu());
  Attach(SpecGpu());
  v1::JobSpec spec = Hopeless();
  spec.set_budget_seconds(3600);
  v1::CancelJobRequest cancel;
  cancel.set_job_id(Submit(spec));
  const auto searching = [](const v1::Job& job) {
    return !job.searches().empty() && job.searches(0).elapsed_seconds() > 0;
  };
  Await(cancel.job_id(), searching);
  Restart();
  EXPECT_EQ(Finish(Spec()).evaluated(), 4);
  EXPECT_EQ(client_->Call(cancel).job().state(), v1::JOB_STATE_CANCELLED);
}

TEST_F(Stalls, AJobThatFindsNothingToTryEndsWithItsBudget) {
  Attach(SpecGpu());
  v1::JobSpec spec = Hopeless();
  spec.set_budget_seconds(0.5);
  EXPECT_TRUE(HasEnded(Await(Submit(spec)).state()));
}

TEST_F(Stalls, AWorkerThatKeepsRejoiningDoesNotBlockAnotherModelsFailover) {
  FakeDevice& first = NewGpu();
  first.stall_after = 1;
  Attach(first);
  v1::JobSpec spec = Spec("7:24");
  spec.set_arch("sm_90");
  const uint64_t job = Submit(spec);
  WaitUntil([&] { return !first.screened().empty(); });
  workers_.clear();
  FakeDevice& upgraded = NewGpu();
  upgraded.driver = "590";
  Attach(upgraded);
  FakeDevice& restless = NewGpu();
  restless.model = "Fake A100";
  restless.arch = "sm_80";
  PassTimeUntil([&] {
    const LeaseLoop visit(Address(), restless);
    return !upgraded.screened().empty();
  });
  EXPECT_EQ(Await(job).state(), v1::JOB_STATE_DONE);
}

TEST_F(Stalls, AWorkerOfTheFirstReleaseGetsFamiliesButNoSpecs) {
  FakeDevice& old = SpecGpu();
  old.spec_revision = 0;
  Attach(old);
  const uint64_t waiting =
      Submit(UploadFile(WARPSWEEP_SOURCE_DIR "/tests/cases/service/sparse-space/k.toml"));
  EXPECT_EQ(Finish(Spec()).evaluated(), 4);
  const v1::Job job = Await(waiting, [](const v1::Job&) { return true; });
  EXPECT_TRUE(job.searches().empty());
  EXPECT_THAT(job.message(), HasSubstr("its release is too old"));
}

TEST_F(Stalls, StoppingTheLastServerDoesNotShutGrpcDown) {
  client_.reset();
  coordinator_.reset();
  EXPECT_TRUE(grpc_is_initialized());
}

TEST_F(Stalls, WatchesTakeNoThreadsAndNoCallsOfTheirToken) {
  tokens_ = true;
  Restart();
  v1::CreateTokenRequest token;
  token.set_name("reader");
  token.set_role(v1::ROLE_READER);
  const auto stub =
      v1::ClientService::NewStub(Dial(Address(), {.token = client_->Call(token).secret()}));
  v1::WatchJobRequest request;
  request.set_job_id(Submit(Spec()));
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = threads();
  std::list<grpc::ClientContext> contexts(900);
  std::vector<std::unique_ptr<Watcher>> watches;
  v1::WatchJobResponse state;
  for (grpc::ClientContext& context : contexts)
    ASSERT_TRUE(watches.emplace_back(stub->WatchJob(&context, request))->Read(&state));
  EXPECT_LT(threads(), before + 50);
  // Their tokens are checked again each second.
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  v1::ListJobsResponse jobs;
  EXPECT_TRUE(stub->ListJobs(CallContext(std::chrono::seconds(60)).get(), {}, &jobs).ok());
  v1::CancelJobRequest cancel;
  cancel.set_job_id(request.job_id());
  client_->Call(cancel);
  for (const auto& watch : watches) {
    state.Clear();
    for (v1::WatchJobResponse next; watch->Read(&next);) state = next;
    EXPECT_EQ(state.job().state(), v1::JOB_STATE_CANCELLED);
    EXPECT_TRUE(watch->Finish().ok());
  }
}

TEST_F(Stalls, AHugeJobIsRefusedAndOnesThatAreStoredAlreadyCanBeListed) {
  v1::JobSpec spec = Spec("7" + std::string(size_t{3} << 19, ' '));
  EXPECT_THAT([&] { Submit(spec); }, RefusesWith("over the limit of 1 MiB"));
  spec = Spec("7" + std::string(size_t{33} << 20, ' '));
  EXPECT_THAT([&] { Submit(spec); }, RefusesWith("over the limit of 2048 KiB"));
  for (int copy = 0; copy < 2; ++copy) {
    v1::Job job;
    job.set_state(v1::JOB_STATE_CANCELLED);
    *job.mutable_spec() = spec;
    db::AddJob(*db::Open(scratch_.Path("fleet.db"), true), job, "");
  }
  const auto count = [](const auto& all) { return all.jobs_size(); };
  EXPECT_EQ(client_->List(v1::ListJobsRequest(), 50, count).jobs_size(), 2);
}

TEST_F(Stalls, ABlobThatNoJobNeedsGoesAfterADay) {
  const v1::JobSpec spec = Hopeless();
  Submit(spec);
  client_->Upload(Sha256("stray"), "stray");
  clock_.wall_seconds = absl::ToUnixSeconds(absl::Now());
  Restart();
  ASSERT_TRUE(HasBlob("stray"));
  clock_.wall_seconds += 90'000;
  clock_.skipped_seconds += 90'000;
  WaitUntil([&] { return !HasBlob("stray"); });
  EXPECT_TRUE(
      db::BlobSize(*db::Open(scratch_.Path("fleet.db"), false), spec.problem().spec_sha256()));
}

TEST_F(Stalls, AClockThatIsAYearAheadThinsNoNewJob) {
  Attach(NewGpu());
  Finish(Spec());
  workers_.clear();
  client_->Upload(Sha256("stray"), "stray");
  keep_seconds_ = 90 * 86400;
  clock_.wall_seconds = absl::ToUnixSeconds(absl::Now() + absl::Hours(365 * 24));
  Restart();
  // The stray blob goes at the end of a round in which the job could have been thinned.
  clock_.skipped_seconds += 90'000;
  WaitUntil([&] { return !HasBlob("stray"); });
  v1::ExportRecordingRequest request;
  request.set_job_id(1);
  EXPECT_EQ(client_->Call(request).rows_size(), 4);
}

}  // namespace
}  // namespace warpsweep

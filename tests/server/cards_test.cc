// These tests give a fleet cards that are busy, old, small or new.

#include "proto/channel.h"
#include "tests/server/fleet.h"
#include "warpsweep/v1/worker_service.grpc.pb.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::HasSubstr;

class OddCard : public FakeDevice {
 public:
  v1::RegisterRequest Describe() const override {
    v1::RegisterRequest request = FakeDevice::Describe();
    request.mutable_environment()->mutable_toolchain()->set_nvrtc(nvrtc);
    return request;
  }

  bool BaseFailsWhenLarge(const v1::Problem& /*problem*/) const override { return true; }

  std::vector<Program> Build(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                             const std::stop_token& stop) override {
    if (!lease.confirm().heats().empty()) ++confirms;
    return FakeDevice::Build(lease, variants, stop);
  }

  std::string nvrtc;
  std::atomic<int> confirms = 0;
};

class Cards : public Fleet {
 protected:
  ~Cards() override { workers_.clear(); }

  static constexpr const char* kBusy = "another process (pid 7, python) was using the GPU";

  OddCard first_;
  OddCard second_;
};

TEST_F(Cards, WithOneOfFourBusyEveryJobPublishes) {
  first_.disturbance = [] { return kBusy; };
  Attach(first_);
  for (int i = 0; i < 3; ++i) Attach(NewGpu());
  std::vector<uint64_t> jobs;
  for (int i = 0; i < 16; ++i) jobs.push_back(Submit(Spec(fmt::format("7:{}", 10 + i))));
  for (const uint64_t id : jobs) {
    const v1::Job job = Await(id);
    ASSERT_EQ(job.state(), v1::JOB_STATE_DONE) << job.message();
    EXPECT_TRUE(job.searches(0).winner().confirmed());
    EXPECT_EQ(job.searches(0).winner().disturbance(), "");
  }
}

TEST_F(Cards, ACardThatTurnsBusyWhileConfirmingHandsOver) {
  std::atomic<bool> joined = false;
  first_.speedup = NewGpu().speedup;
  first_.disturbance = [&] {
    if (first_.confirms == 0) return "";
    joined.wait(false);
    return kBusy;
  };
  Attach(first_);
  const uint64_t id = Submit(Spec());
  WaitUntil([&] { return first_.confirms > 0; });
  Attach(NewGpu());
  joined = true;
  joined.notify_all();
  const v1::Search search = Await(id).searches(0);
  EXPECT_EQ(Items(search.winner()), 10) << search.error();
  EXPECT_THAT(search.notes(), Contains(HasSubstr("could not confirm, since another process")));
  EXPECT_EQ(first_.confirms, 1);
}

TEST_F(Cards, ACardThatScreenedBusyLeavesConfirmingToAQuietOne) {
  std::atomic<bool> joined = false;
  first_.disturbance = [&] {
    if (!first_.screened().empty()) joined.wait(false);
    return kBusy;
  };
  Attach(first_);
  const uint64_t id = Submit(Spec("10"));
  WaitUntil([&] { return !first_.screened().empty(); });
  // The quiet worker is registered but does not poll, so only the busy one asks for work.
  const auto stub = v1::WorkerService::NewStub(Dial(Address(), {}));
  v1::RegisterRequest quiet = first_.Describe();
  quiet.set_protocol_version(kProtocolVersion);
  v1::RegisterResponse registered;
  EXPECT_TRUE(stub->Register(CallContext(std::chrono::seconds(60)).get(), quiet, &registered).ok());
  joined = true;
  joined.notify_all();
  Await(id,
        [](const v1::Job& job) { return job.searches(0).phase() == v1::SEARCH_PHASE_CONFIRMING; });
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  EXPECT_EQ(first_.confirms, 0);

  PassTimeUntil([&] { return CountWorkers() == 1; });
  EXPECT_THAT(Await(id).message(),
              HasSubstr("no winner is published, since another process (pid 7"));
  EXPECT_EQ(first_.confirms, 1);
}

TEST_F(Cards, AnOldCardOfAnEarlierWorkerTakesNoJob) {
  first_.model = "Fake V100";
  first_.arch = "sm_70";
  Attach(first_);
  v1::JobSpec spec = Spec();
  spec.set_arch("all");
  const uint64_t id = Submit(spec);
  const auto refused = [](const v1::Job& job) {
    return job.message().find("it is sm_70") != std::string::npos;
  };
  ASSERT_EQ(Await(id, refused).state(), v1::JOB_STATE_QUEUED);
  Attach(NewGpu());
  const v1::Job job = Await(id);
  EXPECT_EQ(job.state(), v1::JOB_STATE_DONE);
  EXPECT_EQ(job.searches_size(), 1);
  EXPECT_TRUE(first_.screened().empty());
}

TEST_F(Cards, SizesFromTheFirstAtWhichTheBaseIsWrongAreLeftOut) {
  first_.speedup = NewGpu().speedup;
  first_.fault = [](const v1::Variant& variant, uint64_t size) -> std::optional<v1::Failure> {
    if (variant.name() != kBase || size != 1 << 24) return std::nullopt;
    return MakeFailure(v1::VARIANT_STATUS_WRONG_OUTPUT, "output 0 is -1e33");
  };
  Attach(first_);
  v1::JobSpec spec = Spec();
  spec.add_sizes(1 << 28);
  const v1::Search search = Finish(spec);
  EXPECT_EQ(Items(search.winner()), 10);
  EXPECT_EQ(search.winner().speedups_size(), 1);
  EXPECT_THAT(search.notes(),
              testing::ElementsAre(HasSubstr("size 2^24 is skipped: CUB's own result is wrong"),
                                   HasSubstr("size 2^28 is skipped")));
  spec.set_sizes(0, 1 << 26);
  EXPECT_THAT(Await(Submit(spec)).message(), HasSubstr("no size fits this GPU, since CUB's own"));
}

TEST_F(Cards, LookAheadIsSearchedOnSm120OnlyWithNewCompilers) {
  first_.arch = second_.arch = "sm_120";
  first_.nvrtc = "13.3.1";
  second_.nvrtc = "13.4.1";
  Attach(first_);
  v1::JobSpec spec;
  spec.mutable_problem()->set_kernel("scan");
  spec.mutable_params()->insert({"algorithm", "lookahead"});
  spec.set_arch("sm_120");
  spec.set_max_variants(2);
  const uint64_t id = Submit(spec);
  const auto refused = [](const v1::Job& job) {
    return job.message().find("not sm_120 with CUDA 13.3") != std::string::npos;
  };
  ASSERT_EQ(Await(id, refused).state(), v1::JOB_STATE_QUEUED);
  Attach(second_);
  EXPECT_EQ(Await(id).state(), v1::JOB_STATE_DONE);
  EXPECT_TRUE(first_.screened().empty());
  EXPECT_FALSE(second_.screened().empty());
}

}  // namespace
}  // namespace warpsweep

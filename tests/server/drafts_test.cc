#include "core/hash.h"
#include "tests/server/fleet.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Property;

// Its full builds claim two seconds each. The best variant is n = 70.
class DraftingGpu : public FakeDevice {
 public:
  double draft_seconds = 0.4;
  std::function<double(int)> draft_speedup = [](int n) { return 3 * Truth(n); };

  // Gives what a full build claims, and may wait meanwhile.
  std::function<double(const v1::Lease&, int, const std::stop_token&)> full_seconds =
      [](const auto&...) { return 2; };

  static double Truth(int n) { return 1.5 - std::abs(n - 70) / 100.0; }

  DraftingGpu() { compiler = kNvrtc; }

  std::vector<Program> Build(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                             const std::stop_token& stop) override {
    std::vector<Program> programs = FakeDevice::Build(lease, variants, stop);
    for (Program& program : programs) {
      program.draft = lease.screen().drafts() && program.variant.name() != kBase;
      const int n = program.variant.name() == kBase ? 0 : IntParam(program.variant, "n");
      program.compile_seconds = program.draft ? draft_seconds : full_seconds(lease, n, stop);
    }
    return programs;
  }

  std::optional<TimingFailure> Time(const std::vector<Shots>& shots) override {
    for (const Shots& shot : shots) {
      const auto speedup_of = [&](int n) {
        return shot.program->draft ? draft_speedup(n) : Truth(n);
      };
      const v1::Variant& variant = shot.program->variant;
      for (int i = 0; i < shot.count; ++i)
        shot.samples->add_gpu_seconds(
            (1e-4 + i * 1e-9) / (variant.name() == kBase ? 1 : speedup_of(IntParam(variant, "n"))));
    }
    return std::nullopt;
  }
};

class Drafts : public Fleet {
 protected:
  Drafts() {
    worker_seconds_ = 1e6;  // A test that skips time must not lose its worker.
    Restart();
    scratch_.Write("k.cu", "// n\n");
    job_ = Upload(
        "source = 'k.cu'\nkernel = 'k'\ngrid = 1\nblock = 32\nparams.n = '1:200'\nbuffers.y = { "
        "type = 'u8', size = 1 }\n");
    job_.set_budget_seconds(3600);
    job_.set_strategy(v1::STRATEGY_RANDOM);
    job_.set_seed(1);
    gpu_.blobs = scratch_.Path("blobs");
  }
  ~Drafts() override { workers_.clear(); }

  v1::Search Tune() {
    Attach(gpu_);
    const v1::Search search = Finish(job_);
    EXPECT_EQ(search.evaluated(), 200);
    EXPECT_EQ(search.winner().variant(), "n_70");
    EXPECT_NEAR(search.winner().score(), 1.5, 0.001);
    EXPECT_FALSE(search.winner().draft() || search.fastest().draft());
    return search;
  }

  DraftingGpu gpu_;
  v1::JobSpec job_;
};

// These drafts look three times as fast as any real build.
TEST_F(Drafts, ThatKeepTheOrderScreenAndAreMarkedButNeverPublished) {
  const v1::Search search = Tune();
  EXPECT_THAT(search.notes(), Contains(HasSubstr("drafts screen the variants")));
  EXPECT_GT(search.drafts(), 100);

  v1::ListResultsRequest list;
  list.set_job_id(1);
  list.set_page_size(1000);
  const v1::ListResultsResponse listed = client_->Call(list);
  ASSERT_EQ(listed.results_size(), 200);
  EXPECT_EQ(std::ranges::count_if(listed.results(), &v1::Result::draft), search.drafts());
  for (const v1::Result& result : listed.results())
    EXPECT_NEAR(result.score() / DraftingGpu::Truth(IntParam(VariantOf(result), "n")),
                result.draft() ? 3 : 1, 0.01);

  v1::ExportRecordingRequest recording;
  recording.set_job_id(1);
  EXPECT_EQ(client_->Call(recording).rows_size(), 200 - search.drafts());
  v1::DescribeJobRequest describe;
  describe.set_job_id(1);
  EXPECT_THAT(client_->Call(describe).progress(),
              Each(Property(&v1::DescribeJobResponse::Step::score, testing::Lt(1.51))));
}

TEST_F(Drafts, ThatRankOtherwiseAreNotUsed) {
  gpu_.draft_speedup = [](int n) { return 1 + static_cast<double>(Mix(n, 1) % 100) / 100; };
  const v1::Search search = Tune();
  EXPECT_EQ(search.drafts(), 0);
  EXPECT_THAT(search.notes(), Contains(HasSubstr("drafts are not used")));
}

// These tell good variants from bad ones, but not the good ones apart.
TEST_F(Drafts, ThatMisjudgeTheLeadersAreNotUsed) {
  gpu_.draft_speedup = [](int n) { return std::min(DraftingGpu::Truth(n), 0.8); };
  const v1::Search search = Tune();
  EXPECT_EQ(search.drafts(), 0);
  EXPECT_THAT(search.notes(), Contains(HasSubstr("misjudged the faster half")));
}

// The drafts are true for the first variants, and later hide the best.
TEST_F(Drafts, ThatHideAGoodVariantFromASpotCheckAreAllBuiltInFull) {
  job_.set_strategy(v1::STRATEGY_EXHAUSTIVE);
  gpu_.draft_speedup = [](int n) { return n > 50 && n < 130 ? 0.3 : DraftingGpu::Truth(n); };
  // With equal costs, an exhaustive search follows the range.
  const v1::Search search = Tune();
  EXPECT_THAT(search.notes(), Contains(HasSubstr("drafts screen the variants")));
  EXPECT_THAT(search.notes(), Contains(HasSubstr("drafts are no longer used")));
  EXPECT_EQ(search.drafts(), 0);
}

TEST_F(Drafts, InProportionServeASearchThatLearns) {
  job_.set_strategy(v1::STRATEGY_AUTO);
  EXPECT_GT(Tune().drafts(), 100);
}

TEST_F(Drafts, ThatSaveLittleAreNotUsed) {
  gpu_.draft_seconds = 1.5;
  EXPECT_THAT(Tune().notes(),
              Contains(HasSubstr("drafts are not used: on 16 variants, they took 75%")));
}

TEST_F(Drafts, WhoseFullBuildOutlastsTheBudgetAreLeftOutWithANote) {
  gpu_.full_seconds = [&](const v1::Lease&, int n, const std::stop_token& stop) {
    v1::GetJobRequest request;
    request.set_job_id(1);
    while (n == 70 && !stop.stop_requested()) {
      if (client_->Call(request).job().searches(0).evaluated() == 200)
        clock_.skipped_seconds += 100;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return 2;
  };
  Attach(gpu_);
  const v1::Search search = Finish(job_);
  EXPECT_NE(search.winner().variant(), "n_70");
  EXPECT_GT(search.winner().score(), 1);
  EXPECT_THAT(search.notes(), Contains(HasSubstr("no time to build")));
}

using SlowBuilds = Drafts;

TEST_F(SlowBuilds, GoFirstInAnExhaustiveSearchWhoseBudgetIsAmple) {
  job_ = Upload(
      "source = 'k.cu'\nkernel = 'k'\ngrid = 1\nblock = '32 * m'\nparams = { m = '1:25', n = '1:4' "
      "}\nbuffers.y = { type = 'u8', size = 1 }\n");
  job_.set_strategy(v1::STRATEGY_EXHAUSTIVE);
  job_.set_budget_seconds(3600);
  job_.set_no_drafts(true);
  std::atomic<int> screened = 0;
  std::atomic<int> last_slow = 0;
  gpu_.full_seconds = [&](const v1::Lease& lease, int n, const std::stop_token&) {
    if (!lease.has_screen() || n == 0) return 1;
    const int place = ++screened;
    if (n == 4) last_slow = place;
    return n == 4 ? 8 : 1;
  };
  Attach(gpu_);
  EXPECT_EQ(Finish(job_).evaluated(), 100);
  EXPECT_LT(last_slow, 75);
  workers_.clear();
}

TEST_F(SlowBuilds, ALeaderThatNvccCannotBuildInTimeIsNoFinalistUnlessItIsTheBest) {
  job_.set_no_drafts(true);
  std::atomic<bool> timed_again = false;
  gpu_.full_seconds = [&](const v1::Lease& lease, int n, const std::stop_token&) {
    if (n == 69 && !lease.confirm().heats().empty()) timed_again = true;
    return n == 69 || n == 70 ? 5000 : 2;
  };
  EXPECT_THAT(Tune().notes(), Contains(HasSubstr("no time to build 1 of the leading variants")));
  EXPECT_FALSE(timed_again);
  workers_.clear();
}

TEST_F(Drafts, AreNotTriedWithoutABudgetOrAgainstTheUsersWish) {
  gpu_.draft_speedup = [](int) -> double { throw Failed("no draft was wanted"); };
  job_.set_no_drafts(true);
  EXPECT_EQ(Tune().drafts(), 0);
  workers_.clear();
  job_.set_no_drafts(false);
  job_.set_budget_seconds(0);
  job_.set_strategy(v1::STRATEGY_EXHAUSTIVE);
  EXPECT_EQ(Tune().drafts(), 0);
}

}  // namespace
}  // namespace warpsweep

#include <google/protobuf/util/time_util.h>

#include "core/results/result.h"
#include "server/sweeps/sweep_findings.h"
#include "tests/server/fleet.h"
#include "tests/support/expect.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr int64_t kHour = 3600;
constexpr int64_t kDay = 24 * kHour;

class Sweeps : public Fleet {
 protected:
  Sweeps() {
    worker_seconds_ = 1;
    Restart();
    sweep_.set_name("Nightly");
    sweep_.set_schedule("0 2 * * *");
    sweep_.set_window_seconds(4 * kHour);
    *sweep_.add_jobs() = Spec();
  }

  ~Sweeps() override { workers_.clear(); }

  // With ipt 10 it is `gain_` times as fast as the base, and else slower than that.
  FakeDevice& Card(const std::string& uuid = "GPU-1") {
    FakeDevice& gpu = NewGpu();
    gpu.uuid = uuid;
    gpu.speedup = [this](const v1::Variant& variant, uint64_t) {
      return IntParam(variant, "ipt") == 10 ? gain_.load() : 0.9;
    };
    return gpu;
  }

  void Add() {
    v1::AddSweepRequest request;
    *request.mutable_sweep() = sweep_;
    client_->Call(request);
  }

  std::vector<v1::SweepRun> Runs() {
    v1::ListSweepRunsRequest request;
    request.set_page_size(1);
    return ToVector(client_->Call(request).runs());
  }

  v1::SweepRun AwaitRun(uint64_t id, const std::function<bool(const v1::SweepRun&)>& reached = {}) {
    v1::GetSweepRunRequest request;
    request.set_name("nightly");
    request.set_run_id(id);
    WaitUntil([&] { return !Runs().empty() && Runs().front().id() >= id; });
    v1::SweepRun run;
    WaitUntil([&] {
      run = client_->Call(request).run();
      return HasEnded(run.state()) || (reached && reached(run));
    });
    return run;
  }

  static bool HasJob(const v1::SweepRun& run) {
    return !run.targets().empty() && run.targets(0).job_id() != 0;
  }

  v1::SweepRun Night() {
    clock_.wall_seconds += kDay;
    return AwaitRun(++nights_);
  }

  v1::Job JobOf(uint64_t id) {
    v1::GetJobRequest request;
    request.set_job_id(id);
    return client_->Call(request).job();
  }

  v1::Sweep sweep_;
  uint64_t nights_ = 0;
  std::atomic<double> gain_ = 1.2;
};

TEST_F(Sweeps, AStartWithTheClockAYearAheadCostsNoNight) {
  Attach(Card());
  Add();
  clock_.wall_seconds += 365 * kDay;
  AwaitRun(++nights_);
  clock_.wall_seconds -= 365 * kDay;
  Restart();
  WaitUntil([&] {
    return client_->Call(v1::ListSweepsRequest()).sweeps(0).next_run_time().seconds() <
           clock_.wall_seconds + kDay;
  });
  EXPECT_EQ(Night().id(), 2);
}

TEST_F(Sweeps, AJobThatFailsIsAFindingOfItsOwn) {
  FakeDevice& gpu = Card();
  gpu.fault = [](const v1::Variant& variant, uint64_t) {
    return variant.name() == kBase
               ? std::nullopt
               : std::optional(MakeFailure(v1::VARIANT_STATUS_CRASHED, "it crashed"));
  };
  Attach(gpu);
  Add();
  EXPECT_THAT(Night().failures(), ElementsAre(HasSubstr("all 4 variants failed")));
}

TEST_F(Sweeps, AHundredQuietNightsRaiseNoRegressionAndAPlantedOneIsReportedOnItsFirst) {
  // Skewed noise of 2%, and each night's own offsets of 0.5%.
  FakeDevice& gpu = Card();
  gpu.noise = [](Random& random) {
    return std::exp(0.02 * Normal(random)) * (random.Below(20) == 0 ? 1.3 : 1);
  };
  Attach(gpu);
  Add();
  EXPECT_THAT(Night().new_winners(), SizeIs(1));
  Random random(1);
  int alarms = 0;
  for (int night = 0; night < 100; ++night) {
    gain_ = 1.2 * (1 + 0.005 * Normal(random));
    gpu.base_seconds = 1e-3 * (1 + 0.005 * Normal(random));
    const v1::SweepRun run = Night();
    ASSERT_EQ(run.targets(0).verified(), 2) << "overall, and its band";
    alarms += run.regressions().empty() && run.withdrawn().empty() ? 0 : 1;
  }
  std::printf("%d false regressions in 100 nights\n", alarms);
  EXPECT_LE(alarms, 1);

  gain_ = 1.2 / 1.05;
  gpu.base_seconds = 1e-3;
  const v1::SweepRun planted = Night();
  ASSERT_THAT(planted.regressions(), SizeIs(2));
  EXPECT_THAT(planted.regressions(0).message(), HasSubstr("% worse at 2^"));
  EXPECT_THAT(planted.withdrawn(), IsEmpty()) << "it still beats the base";
  EXPECT_THAT(Night().regressions(), IsEmpty())
      << "the search that followed has renewed its figures";

  gpu.base_seconds = 1.05e-3;
  const v1::SweepRun slower = Night();
  ASSERT_THAT(slower.regressions(), SizeIs(2)) << "the base is slower too, so no speedup shows it";
  EXPECT_THAT(slower.regressions(0).message(), HasSubstr("its time rose"));
}

TEST_F(Sweeps, AWinnerThatNoLongerBeatsTheBaseIsWithdrawnUnlessItIsPinned) {
  Attach(Card());
  Add();
  Night();
  v1::PinWinnerRequest pin;
  *pin.mutable_problem() = Reduce();
  client_->Call(pin);
  gain_ = 0.97;
  const v1::SweepRun pinned = Night();
  EXPECT_THAT(pinned.regressions(), SizeIs(2));
  EXPECT_THAT(pinned.notes(), Contains(HasSubstr("but it is pinned")));
  EXPECT_EQ(Items(Best(1 << 22).answer().result()), 10);

  v1::UnpinWinnerRequest unpin;
  *unpin.mutable_problem() = Reduce();
  client_->Call(unpin);
  EXPECT_THAT(Night().withdrawn(), SizeIs(2));
  EXPECT_EQ(Items(Best().answer().result()), 0);
  EXPECT_EQ(Items(Best(1 << 22).answer().result()), 0);

  v1::ListHistoryRequest history;
  *history.mutable_problem() = Reduce();
  const v1::ListHistoryResponse list = client_->Call(history);
  ASSERT_THAT(list.entries(), SizeIs(3)) << "found, withdrawn, and searched afresh";
  EXPECT_THAT(list.entries(1).answer().notes(),
              Contains(HasSubstr("is withdrawn as the overall winner")));
  EXPECT_THAT(list.entries(1).answer().bands(),
              ElementsAre(testing::Property(&v1::Band::result,
                                            testing::Property(&v1::Result::variant, kBase))));
  pin.set_entry_id(list.entries(2).id());
  client_->Call(pin);
  EXPECT_TRUE(Best().answer().pinned());
  EXPECT_EQ(Items(Best(1 << 22).answer().result()), 10);
}

TEST_F(Sweeps, AShippedWinnerThatDoesNotHoldHereIsWithdrawnWithNoneOfItsFigures) {
  v1::GetBestRequest best;
  (*sweep_.mutable_jobs(0)->mutable_problem()->mutable_options())["type"] = "f64";
  *best.mutable_problem() = sweep_.jobs(0).problem();
  best.set_size(1 << 28);
  const v1::Answer shipped = client_->Call(best).answer();
  ASSERT_NE(shipped.result().variant(), kBase);
  FakeDevice& gpu = Card();
  gpu.model = shipped.environment().gpu().model();
  gain_ = 0.9;
  Attach(gpu);
  Add();
  EXPECT_THAT(Night().withdrawn(), testing::Not(IsEmpty()));
  const v1::Answer now = client_->Call(best).answer();
  EXPECT_EQ(now.result().variant(), kBase);
  EXPECT_EQ(now.environment().origin(), v1::ORIGIN_MEASURED);
  for (const v1::Band& band : now.bands()) {
    for (const v1::Speedup& speedup : band.result().speedups())
      EXPECT_TRUE(speedup.base_seconds() == 0 || std::abs(speedup.base_seconds() - 1e-3) < 1e-5);
  }
}

TEST_F(Sweeps, SearchesGoOnFromNightToNightAndTryNoVariantTwice) {
  *sweep_.mutable_jobs(0) = Spec("7:24");
  sweep_.mutable_jobs(0)->set_max_variants(5);
  FakeDevice& gpu = Card();
  gpu.stall_after = 7;
  Attach(gpu);
  Add();
  clock_.wall_seconds += kDay;
  WaitUntil([&] { return gpu.screened().size() >= 5; });
  AwaitRun(++nights_,
           [](const v1::SweepRun& run) { return HasJob(run) && run.targets(0).searches() == 1; });
  clock_.wall_seconds += 4 * kHour;
  const v1::SweepRun cut = AwaitRun(nights_);
  EXPECT_EQ(cut.targets(0).stage(), v1::TARGET_STAGE_SEARCH);
  EXPECT_EQ(JobOf(2).state(), v1::JOB_STATE_CANCELLED);
  const std::map<std::string, int> first = gpu.screened();

  gpu.stall_after = SIZE_MAX;
  EXPECT_EQ(Night().targets(0).stage(), v1::TARGET_STAGE_COVERED);
  EXPECT_EQ(JobOf(2).state(), v1::JOB_STATE_DONE) << "it was resumed";
  EXPECT_EQ(JobOf(2).searches(0).inherited(), 5);
  EXPECT_THAT(gpu.screened(), SizeIs(18));
  // Only what was on loan when the window closed can have been built again.
  for (const auto& [variant, times] : gpu.screened()) EXPECT_LE(times, 1 + first.count(variant));
  EXPECT_EQ(Items(Best().answer().result()), 10);
  const std::map<std::string, int> all = gpu.screened();
  EXPECT_EQ(Night().targets(0).searches(), 0);
  EXPECT_EQ(gpu.screened(), all);
}

TEST_F(Sweeps, AProblemGetsMoreTurnsTheFurtherItsBaseIsFromTheBandwidth) {
  FakeDevice& gpu = Card();
  gpu.gb_per_second = 8.0 * (1 << 24) / gpu.base_seconds / 1e9;
  Attach(gpu);
  sweep_.clear_jobs();
  for (const char* type : {"u64", "u8"}) {
    v1::JobSpec& job = *sweep_.add_jobs() = Spec("7:12");
    (*job.mutable_problem()->mutable_options())["type"] = type;
    job.set_max_variants(1);
  }
  Add();
  Night();
  std::vector<std::string> turns;
  const v1::ListJobsResponse listed = client_->Call(v1::ListJobsRequest());
  for (const v1::Job& job : listed.jobs())
    turns.insert(turns.begin(), job.spec().problem().options().at("type"));
  turns.resize(6);
  EXPECT_THAT(turns, testing::ElementsAre("u64", "u8", "u8", "u8", "u8", "u8"));
}

TEST_F(Sweeps, ANewDriverIsReportedAndMakesItsSearchesStale) {
  Attach(Card());
  Add();
  Night();
  workers_.clear();
  FakeDevice& updated = Card();
  updated.driver = "590";
  updated.gb_per_second = 2800;
  Attach(updated);

  FakeDevice& sibling = Card("GPU-3");
  sibling.driver = "590";
  Attach(sibling);
  EXPECT_TRUE(Best().answer().stale());
  const v1::SweepRun run = Night();
  EXPECT_THAT(
      run.environment_changes(),
      ElementsAre("Fake H100 (2 cards): driver 580 is now 590", HasSubstr("3000 GB/s are now 2800"),
                  testing::MatchesRegex("Fake H100 GPU-3 on .* is new")));
  EXPECT_THAT(run.slow_cards(), ElementsAre(testing::MatchesRegex(".*GPU-1.*6.7% below.*")));
  EXPECT_EQ(run.targets(0).evaluated(), 4);
  EXPECT_THAT(run.new_winners(), IsEmpty());
  EXPECT_FALSE(Best().answer().stale());
}

TEST_F(Sweeps, MissedTimesGiveOneRunWhichOutlivesARestartAndSkipsAnAbsentModel) {
  for (const char* gpu : {"h100", "B200"}) sweep_.add_gpus(gpu);
  Add();
  FakeDevice& gpu = Card();
  gpu.stall_after = 0;
  coordinator_.reset();
  clock_.wall_seconds += 3 * kDay;
  Restart();
  Attach(gpu);
  FakeDevice& unwanted = Card("GPU-2");
  unwanted.model = "Fake A100";
  Attach(unwanted);
  AwaitRun(1, HasJob);
  Restart();
  gpu.stall_after = SIZE_MAX;
  const v1::SweepRun run = AwaitRun(1);
  EXPECT_EQ(run.targets(0).stage(), v1::TARGET_STAGE_COVERED);
  EXPECT_THAT(run.notes(), ElementsAre("B200 is skipped: it has no worker"));
  EXPECT_THAT(unwanted.screened(), IsEmpty());
  EXPECT_EQ(client_->Call(v1::ListSweepsRequest()).sweeps(0).next_run_time().seconds(),
            clock_.wall_seconds + 14 * kHour);
  EXPECT_EQ(Runs().front().id(), 1);
}

TEST_F(Sweeps, APersonsJobGoesFirstWhateverItsPriority) {
  *sweep_.mutable_jobs(0) = Spec("7:24");
  (*sweep_.mutable_jobs(0)->mutable_params())["tpb"] = "128:1024:32";
  FakeDevice& gpu = Card();
  gpu.stall_after = 0;
  Attach(gpu);
  Add();
  clock_.wall_seconds += kDay;
  AwaitRun(1, HasJob);
  v1::JobSpec mine = Spec();
  mine.set_priority(-5);
  const uint64_t id = Submit(mine);
  gpu.stall_after = SIZE_MAX;
  EXPECT_TRUE(Await(id).finish_time() < Await(1).finish_time());
}

TEST_F(Sweeps, AUsersOwnKernelIsVerifiedAndItsResultsShowBandwidth) {
  scratch_.Write("k.cu", "// ipt\n");
  *sweep_.mutable_jobs(0) = Upload(R"(
source = "k.cu"
kernel = "k"
grid = 1
block = 32
workloads.elements = ["2^20", "2^22"]
params.ipt = "7:10"
buffers.y = { type = "f32" }
bytes = "1200 * elements + 0 // (elements - 2^21) * 0"  # It fails between the sizes.
)");
  FakeDevice& gpu = Card();
  gpu.blobs = scratch_.Path("blobs");
  Attach(gpu);
  Add();
  const v1::SweepRun first = Night();
  ASSERT_THAT(first.new_winners(), SizeIs(1));
  const v1::Speedup speedup = JobOf(first.new_winners(0).job_id()).searches(0).winner().speedups(0);
  EXPECT_NEAR(speedup.gb_per_second(), 1510, 5);
  EXPECT_NEAR(speedup.percent_of_ceiling(), 50.3, 0.2);
  const v1::SweepTarget target = Night().targets(0);
  EXPECT_GT(target.verified(), 0);
  EXPECT_EQ(target.searches(), 0);
}

TEST_F(Sweeps, RemovingASweepEndsItsRunAndItsJobsButAddingItAgainDoesNot) {
  FakeDevice& gpu = Card();
  gpu.stall_after = 0;
  Attach(gpu);
  Add();
  clock_.wall_seconds += kDay;
  AwaitRun(1, HasJob);
  Add();
  EXPECT_EQ(Runs().front().state(), v1::JOB_STATE_RUNNING);
  v1::RemoveSweepRequest request;
  request.set_name(" NIGHTLY");
  client_->Call(request);
  EXPECT_EQ(Runs().front().state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(JobOf(1).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_THAT([&] { client_->Call(request); }, RefusesWith("there is no sweep"));
}

TEST_F(Sweeps, AModelsWholeNameLeavesOutALongerOne) {
  for (const char* model : {"NVIDIA H200", "NVIDIA H200 NVL"}) {
    FakeDevice& gpu = Card(model);
    gpu.model = model;
    Attach(gpu);
  }
  sweep_.add_gpus("H200");
  Add();
  const v1::SweepRun run = Night();
  ASSERT_THAT(run.targets(), SizeIs(1));
  EXPECT_EQ(run.targets(0).gpu(), "NVIDIA H200");
}

TEST(SweepFindings, AWinnerThatKeepsOnlyABandIsListedForThatBand) {
  v1::Job job;
  v1::Search& search = *job.add_searches();
  v1::SweepTarget target;
  v1::SweepRun run;
  search.mutable_winner()->set_variant("first");
  TakeSearched(job, target, run);
  target.add_published("first");
  search.mutable_winner()->set_variant("second");
  v1::Band& band = *search.add_bands();
  band.set_max_elements(64);
  band.mutable_result()->set_variant("first");
  TakeSearched(job, target, run);
  std::vector<std::pair<std::string, uint64_t>> found;
  for (const v1::SweepFinding& finding : run.new_winners())
    found.emplace_back(finding.variant(), finding.max_elements());
  EXPECT_THAT(found, ElementsAre(testing::Pair("second", 0), testing::Pair("first", 64)));
}

}  // namespace
}  // namespace warpsweep

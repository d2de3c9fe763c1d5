#include "db/jobs.h"

#include "db/database.h"
#include "db/results.h"
#include "tests/server/fleet.h"
#include "tests/support/variants.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Pair;

using Jobs = Fleet;

auto FailsAt(std::map<int, v1::VariantStatus> statuses, uint64_t from_size = 0) {
  return [statuses = std::move(statuses), from_size](const v1::Variant& variant,
                                                     uint64_t size) -> std::optional<v1::Failure> {
    const auto found = statuses.find(variant.name() == kBase ? 0 : IntParam(variant, "ipt"));
    if (found == statuses.end() || size < from_size) return std::nullopt;
    return MakeFailure(found->second, "planted", "its log");
  };
}

TEST_F(Jobs, FindsConfirmsAndPublishesTheWinner) {
  Attach(NewGpu());
  const v1::Search search = Finish(Spec());
  EXPECT_EQ(search.evaluated(), 4);
  EXPECT_EQ(search.winner().variant(), "ipt_10.tpb_128.ipv_1");
  EXPECT_NEAR(search.winner().score(), 1.1, 0.005);
  EXPECT_TRUE(search.winner().confirmed());
  EXPECT_EQ(search.winner().speedups_size(), 2);
  EXPECT_EQ(Best().answer().result().variant(), search.winner().variant());
  EXPECT_EQ(Best().answer().result().origin(), v1::ORIGIN_MEASURED);
}

TEST_F(Jobs, TheBaseWinsWhenNothingBeatsIt) {
  Attach(NewGpu());
  EXPECT_EQ(Finish(Spec("5:8")).winner().variant(), kBase);
  EXPECT_EQ(Best().answer().result().score(), 1);
}

TEST_F(Jobs, EveryStrategyTriesEachDistinctVariantOnceAcrossWorkers) {
  for (const auto strategy : {v1::STRATEGY_EXHAUSTIVE, v1::STRATEGY_RANDOM, v1::STRATEGY_AUTO}) {
    workers_.clear();
    FakeDevice& first = NewGpu();
    FakeDevice& second = NewGpu();
    Attach(first);
    Attach(second);
    v1::JobSpec spec = Spec();
    spec.clear_params();
    spec.set_strategy(strategy);
    spec.set_budget_seconds(3600);  // The default may run out under a sanitizer.
    EXPECT_EQ(Finish(spec).evaluated(), 599);
    EXPECT_EQ(first.screened().size() + second.screened().size(), 599);
    EXPECT_THAT(first.screened(), Each(Pair(testing::_, 1)));
  }
}

TEST_F(Jobs, StopsAtItsLimitsOnTheTwoBillionPointSpace) {
  Attach(NewGpu());
  v1::JobSpec spec;
  spec.mutable_problem()->set_kernel("scan");
  spec.add_sizes(1 << 20);
  spec.set_max_variants(333);
  EXPECT_EQ(Finish(spec).evaluated(), 333);
  spec.set_max_variants(0);
  spec.set_budget_seconds(1);
  spec.set_strategy(v1::STRATEGY_EXHAUSTIVE);
  EXPECT_THAT(Finish(spec).notes(), Contains(HasSubstr("budget ran out")));
}

TEST_F(Jobs, AFailingVariantCostsOnlyItselfAndKeepsItsLog) {
  FakeDevice& gpu = NewGpu();
  gpu.fault = FailsAt({{11, v1::VARIANT_STATUS_COMPILE_FAILED},
                       {12, v1::VARIANT_STATUS_WRONG_OUTPUT},
                       {13, v1::VARIANT_STATUS_CRASHED},
                       {14, v1::VARIANT_STATUS_TIMED_OUT}});
  Attach(gpu);
  const v1::Search search = Finish(Spec("7:14"));
  EXPECT_EQ(search.failed(), 4);
  EXPECT_EQ(Items(search.winner()), 10);
  v1::ListResultsRequest request;
  request.set_job_id(1);
  request.set_failed(true);
  const auto list = client_->Call(request);
  std::set<int> statuses;
  for (const v1::FailedVariant& failed : list.failures()) {
    statuses.insert(failed.status());
    EXPECT_EQ(failed.log(), "its log");
  }
  EXPECT_EQ(statuses.size(), 4);
}

TEST_F(Jobs, AFinalistThatIsWrongAtOneSizeIsNotPublished) {
  FakeDevice& gpu = NewGpu();
  gpu.fault = FailsAt({{10, v1::VARIANT_STATUS_WRONG_OUTPUT}}, 1 << 24);
  Attach(gpu);
  const v1::Search search = Finish(Spec());
  EXPECT_EQ(Items(search.winner()), 9);
  EXPECT_EQ(Items(search.fastest()), 9);
  EXPECT_EQ(search.failed(), 1);
  EXPECT_EQ(Items(Best(1 << 20).answer().result()), 9);
}

TEST_F(Jobs, SaysWhyWhenEverythingFails) {
  FakeDevice& gpu = NewGpu();
  gpu.fault = FailsAt({{7, v1::VARIANT_STATUS_CRASHED}, {8, v1::VARIANT_STATUS_CRASHED}});
  Attach(gpu);
  const v1::Job job = Await(Submit(Spec("7:8")));
  EXPECT_EQ(job.state(), v1::JOB_STATE_FAILED);
  EXPECT_THAT(job.message(), testing::MatchesRegex("all 2 variants failed: 2 crashed .*planted.*"));
  EXPECT_EQ(Best().match(), v1::MATCH_NONE);
}

TEST_F(Jobs, ABrokenWorkerFailsAJobOnlyIfItIsAlone) {
  FakeDevice& broken = NewGpu();
  broken.fault = FailsAt({{0, v1::VARIANT_STATUS_CRASHED}});
  Attach(broken);
  EXPECT_THAT(Await(Submit(Spec())).message(), HasSubstr("the base failed (crashed): planted"));
  Attach(NewGpu());
  EXPECT_EQ(Finish(Spec("1:40")).evaluated(), 40);
}

TEST_F(Jobs, ASizeThatDoesNotFitIsSkippedWithANote) {
  FakeDevice& gpu = NewGpu();
  gpu.largest = 1 << 22;
  Attach(gpu);
  const v1::Search search = Finish(Spec());
  EXPECT_THAT(search.notes(), testing::ElementsAre("size 2^24 is skipped: it does not fit"));
  EXPECT_EQ(search.winner().speedups_size(), 1);
  EXPECT_EQ(search.evaluated(), 4);
  v1::JobSpec huge = Spec();
  huge.set_sizes(0, 1 << 23);
  EXPECT_THAT(Await(Submit(huge)).message(), HasSubstr("no size fits"));
}

TEST_F(Jobs, ADisturbedGpuPublishesNothing) {
  FakeDevice& gpu = NewGpu();
  gpu.disturbance = [] { return "another process was using the GPU"; };
  Attach(gpu);
  const v1::Job job = Await(Submit(Spec()));
  EXPECT_THAT(job.message(), HasSubstr("no winner is published, since another process"));
  EXPECT_FALSE(job.searches(0).has_winner());
  EXPECT_NE(job.searches(0).fastest().disturbance(), "");
  EXPECT_EQ(Best().match(), v1::MATCH_NONE);
}

TEST_F(Jobs, ResumingRetriesNothingNotEvenFailures) {
  FakeDevice& before = NewGpu();
  before.fault = FailsAt({{1, v1::VARIANT_STATUS_CRASHED}});
  before.stall_after = 20;
  Attach(before);
  v1::JobSpec spec = Spec("1:60");
  spec.set_strategy(v1::STRATEGY_EXHAUSTIVE);
  v1::CancelJobRequest cancel;
  cancel.set_job_id(Submit(spec));
  Await(cancel.job_id(), [&](const v1::Job& job) {
    return !job.searches().empty() && job.searches(0).failed() == 1 &&
           job.searches(0).evaluated() >= 20;
  });
  const v1::Job stopped = client_->Call(cancel).job();
  EXPECT_EQ(stopped.state(), v1::JOB_STATE_CANCELLED);
  workers_.clear();

  Restart();
  FakeDevice& after = NewGpu();
  Attach(after);
  EXPECT_EQ(Submit(spec), cancel.job_id());
  const v1::Search search = Await(cancel.job_id()).searches(0);
  EXPECT_EQ(search.evaluated(), 60);
  EXPECT_EQ(search.failed(), 1);
  EXPECT_EQ(after.screened().size(), 60 - stopped.searches(0).evaluated());
}

// Release 0.1 measured both vector widths of an odd number of items.
TEST_F(Jobs, ResumingCoversTheSpaceEvenIfTwoStoredResultsAreOnePolicy) {
  FakeDevice& before = NewGpu();
  before.stall_after = 4;
  Attach(before);
  v1::JobSpec spec = Spec("5:83:2");
  (*spec.mutable_params())["ipv"] = "1:2";
  spec.set_strategy(v1::STRATEGY_EXHAUSTIVE);
  v1::CancelJobRequest cancel;
  cancel.set_job_id(Submit(spec));
  Await(cancel.job_id(), [](const v1::Job& now) {
    return !now.searches().empty() && now.searches(0).evaluated() >= 4;
  });
  const v1::Job job = client_->Call(cancel).job();
  const v1::Search& stopped = job.searches(0);
  ASSERT_EQ(stopped.total(), 40);
  workers_.clear();
  coordinator_.reset();
  {
    const auto db = db::Open(scratch_.Path("fleet.db"), true);
    auto twin =
        db->Select("SELECT body FROM results").First<v1::Measurement>().value_or(v1::Measurement());
    const v1::Variant first = twin.variant();
    *twin.mutable_variant() = Named(
        MakeProblem("reduce", "u32"),
        fmt::format("ipt_{}.tpb_128.ipv_{}", IntParam(first, "ipt"), 3 - IntParam(first, "ipv")));
    db::AddResult(*db, stopped.id(), db->Select("SELECT lease FROM results").Ids().at(0), twin,
                  db::LoadPlan(*db, stopped.id()));
  }

  Restart();
  FakeDevice& after = NewGpu();
  Attach(after);
  EXPECT_EQ(Submit(spec), cancel.job_id());
  EXPECT_TRUE(Await(cancel.job_id()).searches(0).covered());
  EXPECT_EQ(after.screened().size(), 40 - stopped.evaluated());
}

TEST_F(Jobs, ASearchMovesOnWhenItsToolchainHasLeft) {
  worker_seconds_ = 1;
  Restart();
  FakeDevice& old = NewGpu();
  old.stall_after = 4;
  Attach(old);
  const uint64_t id = Submit(Spec("1:60"));
  Await(id, [](const v1::Job& job) { return job.state() == v1::JOB_STATE_RUNNING; });
  FakeDevice& upgraded = NewGpu();
  upgraded.driver = "590";
  Attach(upgraded);
  workers_.pop_front();
  const v1::Job job = Await(id);
  ASSERT_EQ(job.searches_size(), 2);
  EXPECT_EQ(job.searches(0).phase(), v1::SEARCH_PHASE_SUPERSEDED);
  EXPECT_EQ(job.searches(1).evaluated(), 60);
  EXPECT_EQ(upgraded.screened().size(), 60);
}

TEST_F(Jobs, HigherPriorityGoesFirstAndAJobWaitsForItsArchitecture) {
  v1::JobSpec elsewhere = Spec();
  elsewhere.set_arch("sm_80");
  elsewhere.set_priority(9);
  v1::JobSpec urgent = Spec("7:9");
  urgent.set_priority(5);
  const std::vector<uint64_t> ids{Submit(elsewhere), Submit(Spec()), Submit(urgent)};
  Attach(NewGpu());
  EXPECT_GT(Await(ids[1]).searches(0).id(), Await(ids[2]).searches(0).id());
  v1::GetJobRequest request;
  request.set_job_id(ids[0]);
  EXPECT_EQ(client_->Call(request).job().message(), "waiting for a worker with sm_80");
}

TEST_F(Jobs, ACancelThatCannotBeStoredChangesNothing) {
  v1::CancelJobRequest request;
  request.set_job_id(Submit(Spec()));
  const auto db = db::Open(scratch_.Path("fleet.db"), false);
  db->RunScript("CREATE TRIGGER refusal BEFORE UPDATE ON jobs WHEN new.state = " +
                std::to_string(v1::JOB_STATE_CANCELLED) +
                " BEGIN SELECT raise(FAIL, 'no room'); END");
  EXPECT_THAT([&] { client_->Call(request); }, testing::ThrowsMessage<Error>(HasSubstr("no room")));
  Attach(NewGpu());
  EXPECT_EQ(Await(request.job_id()).state(), v1::JOB_STATE_DONE);
}

TEST_F(Jobs, AnIdempotencyKeyAddsOneJobAndListsArePaged) {
  v1::SubmitJobRequest request;
  *request.mutable_spec() = Spec();
  request.set_idempotency_key("once");
  EXPECT_EQ(client_->Call(request).job().id(), 1);
  EXPECT_EQ(client_->Call(request).job().id(), 1);
  request.mutable_spec()->set_budget_seconds(5);
  EXPECT_THAT([&] { client_->Call(request); }, RefusesWith("belongs to job 1"));
  *request.mutable_spec() = Spec("8");
  EXPECT_THAT([&] { client_->Call(request); }, RefusesWith("belongs to job 1"));

  EXPECT_EQ(Submit(Spec()), 2);
  EXPECT_EQ(Submit(Spec()), 3);
  v1::ListJobsRequest list;
  list.set_page_size(2);
  list.set_page_token(client_->Call(list).next_page_token());
  const auto last = client_->Call(list);
  ASSERT_EQ(last.jobs_size(), 1);
  EXPECT_EQ(last.jobs(0).id(), 1);
  EXPECT_EQ(last.next_page_token(), "");
}

TEST_F(Jobs, AWarmStartGoesStraightToWhatWonElsewhere) {
  const auto peaked = [](const v1::Variant& v, uint64_t) {
    return IntParam(v, "ipt") == 11 && IntParam(v, "tpb") == 416 ? 1.2 : 1.0;
  };
  v1::JobSpec spec = Spec();
  spec.set_budget_seconds(3600);  // The default may run out under a sanitizer.
  spec.clear_params();
  FakeDevice& other = NewGpu();
  other.speedup = peaked;
  other.model = "Fake A100";
  other.arch = "sm_80";
  Attach(other);
  Finish(spec);
  workers_.clear();

  FakeDevice& gpu = NewGpu();
  gpu.speedup = peaked;
  Attach(gpu);
  spec.set_max_variants(12);
  spec.set_no_warm_start(true);
  const v1::Search cold = Finish(spec);
  EXPECT_EQ(cold.priors(), 0);
  EXPECT_EQ(cold.winner().variant(), kBase);
  spec.set_no_warm_start(false);
  (*spec.mutable_problem()->mutable_options())["type"] = "i32";
  const v1::Search warm = Finish(spec);
  EXPECT_EQ(warm.priors(), 3) << "the two searches above, and the shipped winners";
  EXPECT_NEAR(warm.winner().score(), 1.2, 0.01);
}

TEST_F(Jobs, AShippedWinnerIsPlacedEvenIfScreeningPassedItBy) {
  v1::GetBestRequest best;
  best.mutable_problem()->set_kernel("radix-sort");
  best.set_size(1 << 16);
  const std::string shipped = client_->Call(best).answer().result().variant();
  FakeDevice& gpu = NewGpu();
  gpu.speedup = [&](const v1::Variant& v, uint64_t) { return v.name() == shipped ? 1.2 : 1.0; };
  Attach(gpu);
  v1::JobSpec spec;
  *spec.mutable_problem() = best.problem();
  spec.add_sizes(1 << 16);
  spec.set_max_variants(1);
  spec.set_no_warm_start(true);
  EXPECT_THAT(Finish(spec).bands(),
              testing::Each(testing::ResultOf(
                  [](const v1::Band& band) { return band.result().variant(); }, kBase)));
  spec.set_no_warm_start(false);
  const v1::Search warm = Finish(spec);
  ASSERT_FALSE(gpu.screened().contains(shipped));
  ASSERT_EQ(warm.bands_size(), 1);
  EXPECT_EQ(warm.bands(0).result().variant(), shipped);
  EXPECT_NEAR(warm.bands(0).result().score(), 1.2, 0.01);
}

}  // namespace
}  // namespace warpsweep

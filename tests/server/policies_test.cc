// The small rules that scheduling is made of.

#include <gmock/gmock.h>

#include "core/wire.h"
#include "search/prove/leaderboard.h"
#include "server/http/host_check.h"
#include "server/searches/backlog.h"
#include "server/searches/lease_table.h"
#include "server/searches/pacing.h"
#include "tests/support/expect.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {
namespace {

TEST(Backlogs, ABatchThatKeepsKillingWorkersIsIsolatedThenSplitThenBlamed) {
  using Standing = Backlog::Standing;
  Backlog backlog;
  backlog.Add({std::vector<v1::Variant>(3)}, true);
  backlog.Add(backlog.Take(Standing::kUsual).value(), false);
  backlog.Add(backlog.Take(Standing::kUsual).value(), true);
  backlog.Add(backlog.Take(Standing::kSuspect).value(), true);
  const Backlog::Batch single = backlog.Take(Standing::kSuspect).value();
  EXPECT_EQ(single.variants.size(), 1);
  EXPECT_FALSE(backlog.Has(Standing::kGuilty));
  backlog.Add(single, true);
  EXPECT_TRUE(backlog.Has(Standing::kGuilty));
}

TEST(Timetables, SlowSamplesEndScreeningEarlierButLeaveItMostOfTheBudget) {
  Timetable timetable(60, false);
  const double usual = timetable.screening_ends();
  timetable.ObserveBase(std::vector{0.01});
  EXPECT_LT(timetable.screening_ends(), usual);
  timetable.ObserveBase(std::vector{10.0});
  EXPECT_DOUBLE_EQ(timetable.screening_ends(), 33);
  EXPECT_TRUE(std::isinf(Timetable(0, false).screening_ends()));
}

TEST(Timetables, SlowFinalistsAreBuiltInOneWaveUnlessTimeIsLeft) {
  Timetable timetable(60, false);
  EXPECT_EQ(timetable.BuildsEach(timetable.screening_ends()), 2);
  timetable.ObserveLeader(8);
  EXPECT_EQ(timetable.BuildsEach(timetable.screening_ends()), 1);
  EXPECT_EQ(timetable.BuildsEach(10), 2);
}

TEST(Timetables, KeepTimeToBuildASlowKernelThatLeadsAtOneSizeOnly) {
  Leaderboard leaders(0.02);
  const auto add = [&](uint32_t kernel, double small, double large, double compile_seconds) {
    Observation observation{{0, {kernel}}};
    observation.score = (small + large) / 2;
    observation.speedups = {small, large};
    observation.compile_seconds = compile_seconds;
    leaders.Add(observation, kernel);
  };
  add(0, 0.1, 1.0, 30);  // This one is overtaken.
  add(1, 0.1, 1.5, 10);
  add(1, 0.1, 1.6, 0);  // Another run-time setting needs no compile.
  for (uint32_t kernel = 2; kernel < 100; ++kernel) add(kernel, 1.1, 1.1, 0.5);
  EXPECT_EQ(leaders.SlowestCompile(), 10);

  Timetable timetable(60, false);
  const double usual = timetable.screening_ends();
  timetable.set_slowest_finalist(leaders.SlowestCompile());
  EXPECT_NEAR(usual - timetable.screening_ends(), 8, 1e-9);
}

TEST(Timetables, ManyWorkloadsKeepTheTimeThatTheShortestConfirmationTakes) {
  Timetable timetable(60, false, Batching(7, true));
  timetable.ObserveBase(std::vector(60, 230e-6));
  EXPECT_GT(60 - timetable.screening_ends(), timetable.build_seconds() + 15);
  EXPECT_GT(60 - timetable.overtime_ends(), timetable.build_seconds() + 10);
}

TEST(Batches, OfAWholeSpaceAreLargeUntilItsEndIsNear) {
  const auto kernels = [](uint64_t tried) {
    return CompilingRequest(false, 16, tried, 804, 0.4).new_kernels;
  };
  EXPECT_EQ(kernels(40), 16);
  EXPECT_EQ(kernels(700), 6);
  EXPECT_EQ(kernels(790), 1);
}

TEST(Timetables, DraftsEndInTimeForTheirLeadersToBeBuilt) {
  Timetable timetable(15, true);
  timetable.ObserveLeader(4);
  timetable.set_drafting(true);
  EXPECT_GT(timetable.screening_ends() - timetable.compiling_ends(), 2);
  EXPECT_EQ(timetable.build_seconds(), 0);
}

TEST(Timetables, NoTimeIsKeptForBuildsOrAnAuditThatWillNotHappen) {
  Timetable timetable(15, true);
  timetable.ObserveBase(std::vector{1e-3});
  timetable.ObserveLeader(4);
  const double usual = timetable.screening_ends();
  timetable.set_finalists_built(true);
  timetable.SkipAudit();
  EXPECT_NEAR(timetable.screening_ends() - usual, 3, 1e-9);
}

TEST(Timetables, ASearchThatLearnsQueuesSlowKernelsOnlyIfTheyWaitForTheGpu) {
  const auto slots = [](bool learns, double compile_seconds, double gpu_seconds) {
    Timetable timetable(60, true);
    v1::Usage usage;
    usage.set_kernels_compiled(1);
    usage.set_compile_seconds(compile_seconds);
    usage.set_gpu_held_seconds(gpu_seconds);
    for (int i = 0; i < 30; ++i) timetable.ObserveLease(compile_seconds + gpu_seconds, usage);
    return Slots(16, timetable.SpareShare(learns)).compiling;
  };
  EXPECT_EQ(slots(true, 2, 0.02), 16);
  EXPECT_EQ(slots(true, 2, 0.5), 20);
  EXPECT_EQ(slots(true, 0.2, 0.002), 20);
  EXPECT_EQ(slots(false, 2, 0.02), 20);
}

TEST(LeaseTables, OnlyTheFinalistsBuildsOutlastScreening) {
  LeaseTable table;
  for (const uint64_t id : {1, 2, 3}) {
    v1::Lease lease;
    lease.set_id(id);
    (id == 1 ? lease.mutable_screen()->add_variants() : lease.mutable_confirm()->add_variants())
        ->set_name(id == 2 ? "overtaken" : "finalist");
    table.Add({7, lease, false});
  }
  table.KeepOnlyBuildsOf({"finalist"});
  EXPECT_THAT(table.Of(7), testing::ElementsAre(3));
}

TEST(Batches, OfOneWaveWithRunTimeParametersReachTheGpuFarApart) {
  const Batching batching(10, true);
  EXPECT_LT(batching.Kernels(66, false, 15),
            0.6 * static_cast<double>(batching.Kernels(66, false, 0)));
}

TEST(Batches, OfSlowKernelsThatShareNothingHoldOne) {
  const auto kernels = [](double seconds, CompileSharing sharing) {
    return CompilingRequest(true, 16, 50, 5000, seconds, sharing).new_kernels;
  };
  EXPECT_EQ(kernels(1, CompileSharing::kNothing), 1);
  EXPECT_GT(kernels(0.1, CompileSharing::kNothing), 1);
  EXPECT_GT(kernels(1, CompileSharing::kHeaders), 1);
}

TEST(Batches, FitTheTimeThatIsLeftOnASlowHostToo) {
  constexpr double kHeaders = 30;
  const auto cost = [&](size_t kernels) {
    return kHeaders * (1 + static_cast<double>(kernels) / 10);
  };
  Batching batching(10, false);
  for (size_t kernels = 1; kernels < 30; ++kernels) batching.Observe(cost(kernels), kernels);
  for (const double left : {40.0, 65.0, 150.0, 1000.0}) {
    for (uint64_t first = 0; first < 8; ++first) {
      double spent = 0;
      for (uint64_t number = first; left - spent >= batching.least_seconds(); ++number)
        spent += cost(batching.Kernels(left - spent, true, number));
      EXPECT_LE(spent, left);
      EXPECT_GE(spent, 0.7 * left);
    }
  }
  EXPECT_GT(batching.Kernels(HUGE_VAL, false, 0), 2 * batching.Kernels(HUGE_VAL, true, 0));
  EXPECT_EQ(batching.Kernels(-5, true, 0), 1);
}

TEST(HostHeaders, OnlyAPublicNameThatNobodyGaveIsRefused) {
  for (const char* own :
       {"", "127.0.0.1:8080", "10.1.2.3", "[::1]:80", "localhost", "coordinator:9090",
        "warpsweep.tuning.svc", "a.b.svc.cluster.local:80", "Tuner.Example.org.:443"})
    EXPECT_TRUE(IsOwnHost(own, {"tuner.example.org"})) << own;
  for (const char* other :
       {"example.org", "127.0.0.1.example.org:80", "localhost.example.org", "x.tuner.example.org"})
    EXPECT_FALSE(IsOwnHost(other, {"tuner.example.org"})) << other;
}

TEST(ParsedSizes, ManyEmptyPartsAreRefusedBeforeTheyAreParsed) {
  v1::ImportWinnersRequest request;
  request.add_answers();
  const std::string one = request.SerializeAsString();
  EXPECT_LT(ParsedBytes(*v1::ImportWinnersRequest::descriptor(), one), 4096);
  std::string many;
  for (int i = 0; i < 4'000'000; ++i) many += one;
  EXPECT_THROW(ParsedBytes(*v1::ImportWinnersRequest::descriptor(), many), Error);
}

}  // namespace
}  // namespace warpsweep

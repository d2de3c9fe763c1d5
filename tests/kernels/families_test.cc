#include "core/space/workload.h"
#include "core/toolchain.h"
#include "kernels/ranges.h"
#include "kernels/registry.h"
#include "kernels/shared/inputs.h"
#include "kernels/shared/sources.h"
#include "tests/support/expect.h"
#include "tests/support/variants.h"

namespace warpsweep {
namespace {

std::string PolicyText(const std::string& kernel, const std::string& type, const Ranges& ranges) {
  const auto policy =
      GetFamily(kernel).Resolve(MakeProblem(kernel, type), VariantsIn(kernel, ranges).at(0));
  return policy ? policy->text : "illegal";
}

std::vector<std::string> Algorithms(const Ranges& ranges, int arch) {
  const Space space = FamilySpace(GetFamily("scan").info().algorithms, ranges, arch);
  std::vector<std::string> names;
  for (const Algorithm& algorithm : space.algorithms()) names.push_back(algorithm.name);
  return names;
}

TEST(Families, AWinnerTurnsStaleOnlyWithItsOwnFamilysSource) {
  v1::Toolchain first_release;
  first_release.set_source_sha256(
      "05ded8576813d947ff5104f5cc71189579c3cacf58e42e4fc29d9dfcc80a2256");
  v1::Toolchain now;
  AddSourceHashes(now);
  v1::Toolchain changed = now;
  changed.mutable_families(0)->set_sha256("another");
  changed.set_source_sha256("another");
  for (const Family* family : Families()) {
    v1::Problem problem = family->Normalize({});
    EXPECT_EQ(ToolchainChanges(first_release, now, &problem).empty(), family->info().quick)
        << ToolchainChanges(first_release, now, &problem) << SourceSha256(now, problem);
    EXPECT_EQ(ToolchainChanges(now, changed, &problem).empty(), family != Families().front());
    (*problem.mutable_options())[kSpecOption] = "a user's kernel of the same name";
    EXPECT_EQ(ToolchainChanges(first_release, changed, &problem), "");
  }
}

TEST(Families, HaveCcclsSpaces) {
  const Family& reduce = GetFamily("reduce");
  const Domain f32 = reduce.MakeDomain(MakeProblem("reduce", "f32"),
                                       FamilySpace(reduce.info().algorithms, {}, 90));
  EXPECT_EQ(f32.space().size(), 1044);
  EXPECT_EQ(f32.CountDistinct(), 599);
  EXPECT_EQ(FamilySpace(GetFamily("scan").info().algorithms, {}, 80).size(), 2'065'165'632);
  EXPECT_EQ(FamilySpace(GetFamily("scan").info().algorithms, {}, 90).size(),
            2'065'165'632 + 51'200);
  EXPECT_EQ(VariantsIn("scan", Lookback())[0].name(),
            "ipt_19.tpb_288.ns_856.dcid_1.l2w_1105.trp_1.ld_0");
}

TEST(Families, ScaleNominalValuesByTheAccumulator) {
  const Ranges seven{{"ipt", "7"}, {"tpb", "448"}, {"ipv", "2"}};
  EXPECT_EQ(PolicyText("reduce", "f64", seven), "448 threads, 3 items, vec 4");
  EXPECT_EQ(PolicyText("reduce", "i8", seven), "448 threads, 7 items, vec 1");
  EXPECT_EQ(PolicyText("reduce", "f32", {{"ipt", "23"}, {"tpb", "1024"}, {"ipv", "1"}}),
            "544 threads, 23 items, vec 1");
}

TEST(Families, DelaysShareAKernelAndNoDelayIgnoresItsTime) {
  const Family& scan = GetFamily("scan");
  const Domain domain = scan.MakeDomain(
      MakeProblem("scan"), FamilySpace(scan.info().algorithms, Lookback("0:1", "4,8"), 0));
  std::set<uint64_t> kernels;
  for (uint64_t i = 0; i < 4; ++i) {
    kernels.insert(
        domain.Identify({0, domain.space().algorithms()[0].At(i)}).value_or(Identity()).kernel);
  }
  EXPECT_EQ(kernels.size(), 2);
  EXPECT_EQ(domain.CountDistinct(), 3);
}

TEST(Families, ScanAddsFourBillionElementsWithWideOffsets) {
  EXPECT_EQ(GetFamily("scan").Sizes(MakeProblem("scan", "i32", "8"), {}).back(), uint64_t{1} << 32);
  EXPECT_THAT([] { GetFamily("scan").Sizes(MakeProblem("scan"), {uint64_t{1} << 32}); },
              RefusesWith("add --offset 8"));
}

TEST(Families, ScaleAsTheirOwnBenchmarksDo) {
  const auto text = [](const std::string& words, const std::string& name) {
    const v1::Problem problem = ParseProblem(words);
    return GetFamily(problem.kernel())
        .Resolve(problem, Named(problem, name))
        .value_or(Policy())
        .text;
  };
  EXPECT_EQ(text("reduce type=i8 op=min", "ipt_7.tpb_128.ipv_1"), "128 threads, 14 items, vec 2");
  EXPECT_EQ(text("reduce-deterministic type=f64", "ipt_12.tpb_192"), "192 threads, 12 items");
  EXPECT_EQ(text("radix-sort type=u8", "ipt_19.tpb_384"), "384 threads, 19 items");
  EXPECT_EQ(text("radix-sort value=u64", "ipt_40.tpb_256"), "256 threads, 20 items");
  EXPECT_EQ(text("topk type=i8", "ipt_3.tpb_256.ld_2"),
            "256 threads, 12 items, BLOCK_LOAD_VECTORIZE, 8 bits per pass");
  // An optional parameter of 0 changes nothing.
  EXPECT_EQ(text("radix-sort", "ipt_19.tpb_384.rank_0.htpb_0"),
            text("radix-sort", "ipt_19.tpb_384"));
}

TEST(Families, RakingTheBinsOfTooManyThreadsIsLeftOutInEitherPass) {
  const auto text = [](const std::string& type, Ranges ranges) {
    ranges.insert({"ipt", "3"});
    return PolicyText("reduce-deterministic", type, ranges);
  };
  EXPECT_EQ(text("f64", {{"tpb", "992"}}), "992 threads, 3 items");
  EXPECT_EQ(text("f64", {{"tpb", "1024"}}), "illegal");
  EXPECT_EQ(text("f64", {{"tpb", "128"}, {"tpb2", "1024"}}), "illegal");
  EXPECT_EQ(text("f64", {{"tpb", "1024"}, {"red", "1"}}),
            "1024 threads, 3 items, multi_tile.reduce_algorithm BLOCK_REDUCE_WARP_REDUCTIONS");
  EXPECT_EQ(text("f32", {{"tpb", "1024"}}), "1024 threads, 3 items");
}

TEST(Families, DefaultRangesLeaveOutOptionalParametersAndReachLargeTilesOfWideKeys) {
  const auto space = [](const std::string& words, bool all = false) {
    const v1::Problem problem = ParseProblem(words);
    return FamilySpace(GetFamily(problem.kernel()).Algorithms(problem), {}, 90, all);
  };
  EXPECT_EQ(space("reduce-deterministic").size(), 638);
  EXPECT_EQ(space("radix-sort").size(), 522);
  EXPECT_EQ(space("topk").size(), 2088);
  EXPECT_EQ(space("topk", true).size(), 2088 * 5 * 2);
  EXPECT_EQ(space("radix-sort type=f64").algorithms()[0].parameters[0].values.back(), Value(48.0));
}

TEST(Families, EntropiesAreThoseOfAndedRandomWords) {
  for (const auto& [entropy, steps] :
       {std::pair(1.0, 128), {0.811, 64}, {0.544, 32}, {0.337, 16}, {0.201, 8}, {0.0, 0}}) {
    EXPECT_EQ(declared::ChanceOfOne(entropy), steps);
  }
}

// ptxas wants 66,080 bytes of shared memory for eight bits.
TEST(Policies, SegmentedSortNeedsRoomForCountersWhateverItRanksWith) {
  const auto with_bits = [](const std::string& bits) {
    Named(MakeProblem("segmented-sort"),
          "ipt_23.tpb_128.bits_" + bits + ".ra_2.ipsw_1.tpsw_1.strp_0.ipmw_6.tpmw_4.mtrp_0.pt_450");
  };
  EXPECT_NO_THROW(with_bits("7"));
  EXPECT_THROW(with_bits("8"), Error);
}

TEST(Ranges, NamedParametersSelectTheirAlgorithm) {
  using testing::ElementsAre;
  EXPECT_THAT(Algorithms({}, 90), ElementsAre("lookback", "lookahead"));
  EXPECT_THAT(Algorithms({}, 120), ElementsAre("lookback"));
  EXPECT_EQ(
      FamilySpace(GetFamily("scan").info().algorithms, {}, 120, false, 1304).algorithms().size(),
      2);
  EXPECT_THAT(Algorithms({{"IPT", "8"}}, 90), ElementsAre("lookback"));
  EXPECT_THAT(Algorithms({{"ipt", "8"}, {"wrps", "2"}}, 90), ElementsAre("lookahead"));
  EXPECT_THAT(Algorithms({{"tpb", "128"}, {"lookahead.ipt", "8"}}, 90),
              ElementsAre("lookback", "lookahead"));
  EXPECT_THAT(Algorithms({{"algorithm", "lookahead, lookback"}}, 80), ElementsAre("lookback"));
  EXPECT_THAT([] { Algorithms({{"wrps", "2"}}, 80); }, RefusesWith("needs sm_90 or later"));
  EXPECT_THAT([] { Algorithms({{"algorithm", "lookahead"}, {"tpb", "128"}}, 90); },
              RefusesWith("not selected"));
  EXPECT_THAT([] { Algorithms({{"tbp", "128"}}, 90); }, RefusesWith("unknown parameter \"tbp\""));
  EXPECT_THAT([] { Algorithms({{"tpb", "2048"}}, 90); }, RefusesWith("from 32 to 1024"));
  EXPECT_THAT([] { Algorithms({{"ipt", "7>(); evil"}}, 90); }, RefusesWith("whole numbers"));
}

}  // namespace
}  // namespace warpsweep

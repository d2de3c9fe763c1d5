#include "core/space/space.h"

#include <set>

#include "core/gpu_names.h"
#include "core/random.h"
#include "core/space/domain.h"
#include "core/text.h"
#include "core/units.h"
#include "tests/support/expect.h"

namespace warpsweep {
namespace {

using testing::ElementsAre;

Space TwoParameters() {
  return Space({{.parameters = {{"ipt", ParseRange("ipt", "7:9")},
                                {"ns", ParseRange("ns", "0:8:4"), true}}}});
}

TEST(Range, IncludesBothEnds) {
  EXPECT_THAT(ParseRange("tpb", " 128 : 192 : 32 "), ElementsAre(128.0, 160.0, 192.0));
  EXPECT_THAT(ParseRange("lbs", "-1:1"), ElementsAre(-1.0, 0.0, 1.0));
  EXPECT_THAT(ParseRange("tpb", "256, 128,256,1:2"), ElementsAre(1.0, 2.0, 128.0, 256.0));
}

TEST(Range, NamesWhatIsWrong) {
  EXPECT_THAT([] { ParseRange("tpb", "128:1024:0"); }, RefusesWith("of tpb has step 0"));
  EXPECT_THAT([] { ParseRange("tpb", "9:3"); }, RefusesWith("is reversed"));
  EXPECT_THAT([] { ParseRange("tpb", "1:x"); }, RefusesWith("\"x\" in place of a number"));
  EXPECT_THAT([] { ParseRange("tpb", "1:2:3:4"); }, RefusesWith("too many parts"));
  EXPECT_THAT([] { ParseRange("tpb", " , "); }, RefusesWith("is empty"));
  EXPECT_THAT([] { ParseRange("tpb", "0:999999999999"); }, RefusesWith("over 65536 values"));
}

TEST(Range, SurvivesFormatting) {
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const auto start = static_cast<int>(random.Below(50)) - 25;
    const auto values = ParseRange(
        "p", fmt::format("{}:{}:{},{}", start, start + 30, 1 + random.Below(9), random.Below(60)));
    EXPECT_EQ(ParseRange("p", FormatRange(values)), values);
  }
}

TEST(Space, NamesVariantsAsCcclDoes) {
  EXPECT_EQ(TwoParameters().ToVariant({0, {1, 2}}).name(), "ipt_8.ns_8");
}

TEST(Space, FindsEveryPointFromItsVariant) {
  const Space space(TwoParameters().ToProto());
  std::set<Point> seen;
  for (uint64_t i = 0; i < space.size(); ++i) {
    const Point point{0, space.algorithms()[0].At(i)};
    EXPECT_EQ(space.Find(space.ToVariant(point)), point);
    seen.insert(point);
  }
  EXPECT_EQ(seen.size(), 9);
}

TEST(Space, HoldsOnlyListedPoints) {
  auto algorithms = TwoParameters().algorithms();
  algorithms[0].listed = {{2, 0}, {0, 1}};
  const Space listed(Space(algorithms).ToProto());
  EXPECT_EQ(listed.size(), 2);
  EXPECT_TRUE(listed.Find(listed.ToVariant({0, {2, 0}})));
  EXPECT_FALSE(listed.Find(listed.ToVariant({0, {2, 1}})));
  algorithms[0].listed = {{3, 0}};
  EXPECT_THAT([&] { return Space(algorithms); }, RefusesWith("outside the ranges"));
}

TEST(Space, RefusesASizeThatWouldOverflow) {
  Algorithm algorithm;
  for (const char* name : {"a", "b", "c", "d", "e"}) {
    algorithm.parameters.push_back({name, ParseRange(name, "1:60000")});
  }
  EXPECT_THAT([&] { return Space({algorithm}); }, RefusesWith("over 2^62 points"));
}

TEST(Domain, CountsLegalAndDistinctPoints) {
  const Domain domain(TwoParameters(), [](const Space&, const Point& p) -> std::optional<Identity> {
    if (p.indexes[0] == 0) return std::nullopt;
    return Identity{p.indexes[1], 0};
  });
  EXPECT_EQ(domain.CountValid(), 6);
  EXPECT_EQ(domain.CountDistinct(), 3);
}

TEST(Units, ReadsSizesAsPeopleWriteThem) {
  for (const char* text : {"1048576", "2^20", "2**20", "1<<20", " 1 << 20 ", "1_048_576"}) {
    EXPECT_EQ(ParseSize(text), 1048576) << text;
  }
  for (const char* text : {"0", "-4", "2^41", "2^-1", "inf"}) {
    EXPECT_THAT([&] { ParseSize(text); }, RefusesWith("out of range")) << text;
  }
  for (const char* text : {"", "big", "1.5", "nan", "2^"}) {
    EXPECT_THAT([&] { ParseSize(text); }, RefusesWith("not a whole number")) << text;
  }
}

TEST(Units, ReadsDurationsAndArchitectures) {
  EXPECT_EQ(ParseDuration("1.5m"), 90);
  EXPECT_EQ(ParseDuration("500 MS"), 0.5);
  EXPECT_EQ(ParseDuration("60"), 60);
  EXPECT_THAT([] { ParseDuration("0s"); }, RefusesWith("not a positive duration"));
  for (const char* text : {"sm_90", "SM90", "90", "9.0"}) EXPECT_EQ(ParseArch(text), "sm_90");
  EXPECT_THAT([] { ParseArch("hopper"); }, RefusesWith("write it as sm_90"));
}

TEST(Text, KeepsEscapesAndBrokenUtf8OutOfMessages) {
  EXPECT_EQ(Printable("a\x1b[2J\xff\xed\xa0\x80µ\n", 100), "a?[2J????µ\n");
  EXPECT_EQ(Printable("µµµ", 3), "µµ...");
}

TEST(Cards, AWholeNameMeansThatModelAlone) {
  const ModelNames all{"NVIDIA H200", "NVIDIA H200 NVL", "NVIDIA H100 NVL"};
  for (const char* name : {"NVIDIA H200", "nvidia-h200", "H200"})
    EXPECT_THAT(ModelsNamed(name, all), ElementsAre("NVIDIA H200")) << name;
  EXPECT_THAT(ModelsNamed("nvl", all), ElementsAre("NVIDIA H100 NVL", "NVIDIA H200 NVL"));
  EXPECT_EQ(ModelsNamed("", all), all);
  EXPECT_THAT(ModelsNamed("H200", {"NVIDIA H200 NVL"}, all), testing::IsEmpty());
  EXPECT_THAT(ModelsNamed("H100", all, {"H100"}), ElementsAre("NVIDIA H100 NVL")) << "a label";
  EXPECT_THAT(ModelsNamed("H200", {"H200", "NVIDIA H200"}), testing::SizeIs(2));
  EXPECT_THAT(OneModelNamed("H200", {"H200", "NVIDIA H200"}), ElementsAre("H200"));
}

TEST(Cards, MatchesModelsByWholeWords) {
  EXPECT_TRUE(NamesModel("h100", "NVIDIA H100 80GB HBM3"));
  EXPECT_TRUE(NamesModel("a100 pcie", "NVIDIA A100-PCIE-40GB"));
  EXPECT_FALSE(NamesModel("A10", "NVIDIA A100-PCIE-40GB"));
  EXPECT_FALSE(NamesModel("%", "NVIDIA A100-PCIE-40GB"));
}

}  // namespace
}  // namespace warpsweep

// Winners as files: import, export and what is shipped.

#include <gmock/gmock.h>

#include "tests/cli/command.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kTunings = R"({
  "source": "a list",
  "reduce": {
    "sm100_accum8_plus_o8": {"items": 9, "threads": 320, "vec": 1, "benchmark": "ipt_9.tpb_320.ipv_1",
                             "speedup": [1.04, 0.99, 1.03, 1.125]},
    "sm86_det_float64": {"items": 5, "threads": 160, "benchmark": "ipt_5.tpb_160", "speedup": [1.2, 1.0, 1.1, 1.5]}},
  "scan": {
    "sm100_lookback_4B_o4": {"items": 11, "threads": 256, "delay": {"ns": 100, "dcid": 6, "l2w": 200},
                             "load": {"transpose": 1, "modifier": 0},
                             "benchmark": "ipt_11.tpb_256.ns_100.dcid_6.l2w_200.trp_1.ld_0", "speedup": [1.1, 1.0, 1.1, 1.3]}}})";

class Winners : public CommandTest {
 protected:
  Outcome ImportChanged(const std::string& from, const std::string& to) {
    std::string text = kTunings;
    data_.Write("changed.json", text.replace(text.find(from), from.size(), to));
    return Run("import @changed.json");
  }

  std::string tunings_ = data_.Write("tunings.json", std::string("\xef\xbb\xbf") + kTunings);
};

TEST_F(Winners, PublishedTuningsAreServedAsImportedAndSurviveARoundTrip) {
  EXPECT_EQ(Json("import @tunings.json").at("added"), 3);
  EXPECT_EQ(Json("import @tunings.json").at("added"), 0);
  const auto best = Json("best reduce --type u64 --offset 8 --arch sm_100");
  EXPECT_EQ(best.at("origin"), "imported");
  EXPECT_EQ(best.at("policy"), "320 threads, 4 items, vec 2");
  EXPECT_EQ(best.at("params").at("vec"), 1);
  EXPECT_EQ(best.at("min"), 0.99);
  EXPECT_EQ(best.at("max"), 1.125);
  EXPECT_TRUE(best.at("speedups").empty());
  EXPECT_EQ(Run("best reduce --type f64 --offset 8 --arch sm_100").code, 3);
  EXPECT_EQ(Json("best scan --type f32 --arch sm_100").at("params").at("dcid"), 6);

  auto expected = nlohmann::json::parse(kTunings);
  expected["source"] = "warpsweep";
  EXPECT_EQ(Run("export --format cccl-json --origin imported").json(), expected);
}

TEST_F(Winners, AHeaderHoldsEachModelsOwn) {
  const std::string both = Run("export scan --type i32 --format cub").out;
  EXPECT_THAT(both, HasSubstr(R"(if (std::strcmp(found.name, "NVIDIA H200") == 0) model = 1;)"));
  EXPECT_THAT(both, HasSubstr("choose(cc, count, current_model())"));
  for (const std::string gpu : {"H100", "H200"}) {
    const std::string variant = Json("best scan --type i32 --size 2^28 --gpu " + gpu).at("variant");
    EXPECT_THAT(both, HasSubstr(variant));
  }
  EXPECT_THAT(Run("export scan --type i32 --format cub --gpu H200").out,
              testing::Not(HasSubstr("current_model")));
}

TEST_F(Winners, AHeaderLeavesImportedOnesOutUnlessAsked) {
  Json("import @tunings.json");
  const Outcome without = Run("export scan --arch sm_100 --format cub");
  EXPECT_EQ(without.code, 3);
  EXPECT_THAT(without.err, HasSubstr("--include-imported"));
  const std::string header = Run("export scan,reduce --type i32,i64 --arch 100 --format CUB "
                                 "--include-imported --namespace a::b")
                                 .out;
  EXPECT_THAT(header,
              testing::AllOf(HasSubstr("namespace a::b {"), HasSubstr("namespace scan_i32 {"),
                             HasSubstr("namespace reduce_i64_o8 {"),
                             HasSubstr("imported from a list"), Not(HasSubstr("deterministic"))));
}

TEST_F(Winners, ABadEntryIsNamedAndNothingIsStored) {
  for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
           {"4B_o4", "3B_o4",
            R"(scan entry "sm100_lookback_3B_o4": its key has the unknown word "3b")"},
           {"\"threads\": 256", "\"threads\": 128", "\"threads\" is not the tpb"},
           {"1.1, 1.3]", "1.1]", "must be [score, min, mean, max]"},
           {"1.1, 1.3]", "1.1, NaN]", "not finite"},
           {"dcid_6", "dcid_9", "from 0 to 7"},
           {"]}}}", "]", "cut short"}}) {
    const Outcome outcome = ImportChanged(from, to);
    EXPECT_EQ(outcome.code, 2) << to;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(Run("export --format csv --origin imported").code, 3);
}

TEST_F(Winners, TheirOwnFormatKeepsBandsAndHeadersAreStable) {
  Json("tune --replay REC --max-variants 300 --seed 1");
  const std::string header = Run("export scan --type i32 --format cub").out;
  EXPECT_THAT(header, HasSubstr(": replayed"));
  Json("tune --replay REC --max-variants 300 --seed 1 --db @again.db");
  EXPECT_EQ(Run("export scan --type i32 --format cub --db @again.db").out, header);

  EXPECT_EQ(Json("export --origin replayed --format winners -o @own.json.gz").at("winners"), 1);
  Json("import @own.json.gz --db @other.db");
  const auto there = Json("best scan --size 2^28 --db @other.db");
  EXPECT_EQ(there.at("origin"), "imported");
  EXPECT_EQ(there.at("variant"), Json("best scan --size 2^28").at("variant"));
  EXPECT_EQ(Json("verify scan --replay REC").at("verified").at(0).at("holds"), true);
}

TEST_F(Winners, AnExportHoldsWhatBestGivesAndNotWhatThatOutranks) {
  const auto own = Json("tune --replay REC --seed 1").at("winner").at("variant");
  ASSERT_NE(own, "base");
  EXPECT_THAT(Run("export scan --type i32 --gpu H100 --format csv").out, Not(HasSubstr("shipped")));
  EXPECT_EQ(Json("export scan --type i32 --gpu H100 --format winners -o @own.json").at("winners"),
            1);
  EXPECT_EQ(Json("import @own.json --db @other.db").at("added"), 1);
  EXPECT_EQ(Json("import @own.json --db @other.db").at("added"), 0);
  EXPECT_EQ(Json("best scan --db @other.db").at("variant"), own);

  Json("import @tunings.json");
  EXPECT_THAT(Run("export scan --type f32 --arch sm_100 --format cub --include-imported").out,
              testing::AllOf(HasSubstr("namespace scan_f32 {"), HasSubstr("ipt_11.tpb_256")));
}

TEST_F(Winners, APinTakesAnImportedOneIntoAHeaderAndAListOfTuningsIsNeverEmpty) {
  EXPECT_EQ(Run("export scan --type f32 --gpu H100 --format cccl-json").code, 3)
      << "its base wins overall";
  Json("import @tunings.json");
  Json("pin scan --type f32 --gpu sm_100");
  EXPECT_THAT(Run("export scan --type f32 --arch sm_100 --format cub").out,
              HasSubstr("ipt_11.tpb_256"));
}

TEST_F(Winners, OfTwoForOneProblemAndCardTheBetterIsImportedOnce) {
  const std::string key = R"("sm86_det_float64")";
  const std::string twin =
      R"("sm86_det_f64": {"benchmark": "ipt_6.tpb_160", "speedup": [1.3, 1.0, 1.2, 1.5]}, )" + key;
  EXPECT_THAT(ImportChanged(key, twin).out, HasSubstr("Imported 3 winners"));
  EXPECT_THAT(ImportChanged(key, twin).out, HasSubstr("Imported 0 winners"));
  EXPECT_EQ(Json("best reduce-deterministic --type f64 --arch sm_86").at("variant"),
            "ipt_6.tpb_160");
}

TEST_F(Winners, AWellKnownCardGetsItsArchitecturesWinner) {
  EXPECT_EQ(Json("best scan --gpu H800").at("match"), "architecture");
  EXPECT_EQ(Run("best scan --gpu A100").code, 3);
}

TEST_F(Winners, AnOwnItemTypeIsExportedByItsSource) {
  data_.Write("item.cuh", "struct Item;\n");
  data_.Write("other.cuh", "class Item;\n");
  auto file = Run("export scan --type i32 --format winners").json();
  auto& answer = file.at("answers").at(0);
  answer["problem"] = Json("space scan --source @item.cuh --set bytes=4").at("plan").at("problem");
  answer.erase("bands");
  data_.Write("own.json", file.dump());
  Json("import @own.json");
  const std::string rest = " --set bytes=4 --format cub --include-imported";
  EXPECT_THAT(Run("export scan --source @item.cuh" + rest).out,
              HasSubstr("namespace scan_custom_"));
  EXPECT_EQ(Run("export scan --source @other.cuh" + rest).code, 3);
}

TEST_F(Winners, ASizeThatIsTextIsRefused) {
  std::string text = Run("export scan --type i32 --format winners").out;
  const std::string size = R"("elements":65536)";
  data_.Write("text.json", text.replace(text.find(size), size.size(), R"("elements":"65536")"));
  EXPECT_THAT(Run("import @text.json").err, HasSubstr("without quotes"));
}

TEST_F(Winners, CsvKeepsTextAsText) {
  EXPECT_EQ(ImportChanged("\"items\": 5,", R"("gpu": "=1+1, \"fast\"",)").code, 0);
  const auto lines = Split(Run("export reduce-deterministic --arch sm_86 --format csv").out, '\n');
  ASSERT_EQ(lines.size(), 3);
  EXPECT_THAT(
      lines[1],
      HasSubstr(
          R"(,sm_86,"'=1+1, ""fast""",imported,,,ipt_5.tpb_160,"160 threads, 5 items",1.2,1,1.1,1.5,)"));
  Json("tune --replay REC --max-variants 20");
  EXPECT_EQ(Split(Run("export --job 1 --format csv").out, '\n').size(), 22);
}

TEST_F(Winners, AFreshInstallAnswersWithShippedWinnersOnSm90) {
  for (const std::string problem :
       {"reduce --type i32", "reduce --type f32", "reduce --type f64", "scan --type i8",
        "scan --type i32", "scan --type f32", "reduce-deterministic --type f32",
        "reduce-deterministic --type f64", "radix-sort --type u32", "radix-sort --type u64",
        "topk --type f32"}) {
    const auto best = Json("best " + problem + " --arch sm_90 --size 2^28");
    EXPECT_EQ(best.at("origin"), "shipped");
    EXPECT_THAT(best.at("gpu").get<std::string>(), HasSubstr("H100"));
    EXPECT_THAT(Run("export " + problem + " --format cub").out, HasSubstr(": shipped"));
  }
  EXPECT_EQ(Run("best scan --arch sm_80").code, 3);
}

}  // namespace
}  // namespace warpsweep

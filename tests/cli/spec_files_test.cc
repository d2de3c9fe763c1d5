// Commands that take a spec, a T1 file or a source.

#include <gmock/gmock.h>

#include "tests/cli/command.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

class SpecFiles : public CommandTest {
 protected:
  std::string spec_ = data_.Write("tile.toml", R"(
source = "absent.cu"
kernel = "tile"
block = "x"
grid = "y"
check = false
constraints = ["x * y <= 64"]
params = { x = "16:64:16", y = [1, 2, 4] }
workloads.elements = ["2^20"]
)");
};

TEST_F(SpecFiles, SpaceCountsVariantsWithoutTheSource) {
  const auto all = Json("space @tile.toml");
  EXPECT_EQ(all.at("size"), 12);
  EXPECT_EQ(all.at("valid"), 7);
  EXPECT_EQ(Json("space @tile.toml --param y=2").at("valid"), 2);
  EXPECT_THAT(Run("space @tile.toml --sizes 2^10,2^12").out, HasSubstr("workloads: 2^10, 2^12"));
}

TEST_F(SpecFiles, SpaceChecksTheWholeSpecOrSaysThatItCannot) {
  EXPECT_THAT(Run("space @tile.toml").out, HasSubstr("cannot run as it is"));
  data_.Write("absent.cu", "");
  EXPECT_TRUE(Json("space @tile.toml").at("notes").empty());
  data_.Write("tile.toml", ReadBytes(spec_).value() + "cache = 'tepid'\n");
  EXPECT_THAT(Run("space @tile.toml").err, HasSubstr("tile.toml:10: cache cannot be"));
}

TEST_F(SpecFiles, ASyntaxErrorGetsTheAdviceThatFitsIt) {
  for (const auto& [text, advice] : std::vector<std::array<std::string, 2>>{
           {"block = x * 2", "need quotes"},
           {"a = 1\na = 2", "each key and table once"},
           {"# caf\xe9 au lait", "in UTF-8"},
           {"int main();", "key = value"},
           {R"({"ConfigurationSpace": {"TuningParameters": [], "Constraints": []}})",
            "Conditions"}}) {
    data_.Write("bad.toml", text);
    EXPECT_THAT(Run("space @bad.toml").err, HasSubstr(advice));
  }
}

TEST_F(SpecFiles, SpaceRefusesWhatItWouldIgnore) {
  EXPECT_THAT(Run("space @tile.toml --type f32").err, HasSubstr("a spec takes no --type"));
  EXPECT_THAT(Run("space @absent.toml").err, HasSubstr("absent.toml"));
}

TEST_F(SpecFiles, SubmitSendsTheFilesAndBadInputMakesNoDatabase) {
  EXPECT_THAT(Run("submit @tile.toml").err, HasSubstr("absent.cu"));
  data_.Write("absent.cu", "");
  for (const std::string flags : {"--param z=1", "--axis k=1", "--type f32", "--param x=128"}) {
    EXPECT_EQ(Run("submit @tile.toml " + flags).code, 2) << flags;
  }
  EXPECT_FALSE(std::filesystem::exists(data_.Path("test.db")));
  EXPECT_EQ(Json("submit @tile.toml").at("spec").at("problem").at("kernel"), "tile");
  EXPECT_EQ(Run("best @tile.toml").code, 3);
}

TEST_F(SpecFiles, AReplayKeepsToTheSpecAndItsWinnerExportsInEveryFormat) {
  nlohmann::json cache{{"device_name", "NVIDIA H100"},
                       {"kernel_name", "tile"},
                       {"tune_params_keys", {"x", "y"}},
                       {"tune_params", {{"x", {16, 32, 64}}, {"y", {1, 2}}}}};
  for (const int x : {64, 32, 16}) {
    for (const int y : {1, 2}) {
      const double time = 1000.0 / (x * y + y);
      cache["cache"][std::to_string(x) + "," + std::to_string(y)] = {
          {"x", x}, {"y", y}, {"time", time}, {"times", {time}}};
    }
  }
  data_.Write("cache.json", cache.dump());
  const auto job = Json("tune @tile.toml --replay @cache.json");
  EXPECT_EQ(job.at("evaluated"), 5) << "a constraint rules out the fastest";
  EXPECT_EQ(job.at("winner").at("variant"), "x_32.y_2");
  EXPECT_NEAR(job.at("winner").at("score").get<double>(), 66.0 / 17, 1e-6);

  EXPECT_THAT(Run("export tile --format header").out, HasSubstr("return {32, 2};"));
  EXPECT_THAT(Run("export tile --format wisdom").out, HasSubstr(R"("config":[32,2])"));
  EXPECT_EQ(Run("export --job 1 --format t4").json().at("results").size(), 5);
  EXPECT_EQ(Run("export --job 1 --format kernel-tuner").json().at("cache").size(), 5);
  const auto search = Run("export --job 1 --format record").json().at("searches").at(0);
  EXPECT_EQ(search.at("environment").at("origin"), "replayed");
  const auto samples = search.at("measurements").at(0).at("samples").at(0);
  EXPECT_EQ(samples.at("gpu_median_seconds"), samples.at("gpu_seconds").at(0));
  EXPECT_THAT(Run("export scan --format header").err, HasSubstr("--format cub"));
  EXPECT_THAT(Run("export --job 1 --format t4 --size 7").err, HasSubstr("has no size"));

  EXPECT_EQ(Json("best @tile.toml").at("variant"), "x_32.y_2");
  EXPECT_THAT(Run("export @tile.toml --format header").out, HasSubstr("return {32, 2};"));
  data_.Write("absent.cu", "");  // Now it is a version of its own, which nothing has measured.
  EXPECT_THAT(Run("best @tile.toml").err, HasSubstr(R"(give the name "tile")"));
}

TEST_F(SpecFiles, HowASourceEndsDoesNotMakeItAnotherProblem) {
  const auto problem = [&](const std::string& text) {
    data_.Write("item.cuh", text);
    return Json("space scan --source @item.cuh --set bytes=8").at("plan").at("problem");
  };
  const auto plain = problem("struct Item;\nstruct Op;\n");
  EXPECT_EQ(problem("struct Item;\r\nstruct Op;"), plain);
  EXPECT_EQ(problem("struct Item;\nstruct Op;\n \n\n"), plain);
  EXPECT_NE(problem("struct Item;\nclass Op;\n"), plain);

  const auto version = [&](const std::string& text) {
    data_.Write("absent.cu", text);
    return Json("submit @tile.toml").at("spec").at("problem");
  };
  EXPECT_EQ(version("int a;"), version("int a;\r\n\r\n"));
  EXPECT_NE(version("int a;"), version("int b;"));
}

TEST_F(SpecFiles, ParamTakesWhatTheFileTakesAndNoTextForANumber) {
  const auto values = [&](const std::string& param) {
    const auto space = Json("space @types.toml --param " + param).at("plan").at("space");
    return space.at("algorithms")
        .at(0)
        .at("parameters")
        .at(param[0] == 'x' ? 0 : 1)
        .at("values")
        .dump();
  };
  data_.Write("types.toml",
              "source = 'absent.cu'\nparams = { x = [1], T = ['int', 'std::pair<int,int>'] }");
  EXPECT_EQ(values("x=2^8"), "[256]");
  EXPECT_EQ(values("x=[64,256]"), "[64,256]");
  EXPECT_EQ(values("x=range(2,6,2)"), "[2,4]");
  EXPECT_EQ(values("T=std::pair<int,int>"), R"(["std::pair<int,int>"])");
  EXPECT_EQ(values("T=cub::LOAD_CA"), R"(["cub::LOAD_CA"])");
  for (const std::string bad : {"1-4", "big"})
    EXPECT_EQ(Run("space @types.toml --param x=" + bad).code, 2) << bad;
}

TEST_F(SpecFiles, AReplayHasTheSpecsBaseWhateverItsRanges) {
  nlohmann::json cache{{"tune_params_keys", {"x"}}};
  for (const int x : {1, 2, 4, 8}) cache["cache"][std::to_string(x)] = {{"x", x}, {"time", 8 / x}};
  data_.Write("cache.json", cache.dump());
  const auto score = [&](const std::string& text, const std::string& flags = "") {
    data_.Write("k.toml", text);
    return Json(Trim("tune @k.toml --replay @cache.json " + flags))
        .at("fastest")
        .at("score")
        .get<double>();
  };
  EXPECT_DOUBLE_EQ(score("params.x = [8]\nbase.x = 2"), 4);
  EXPECT_DOUBLE_EQ(score("params.x = '4,8,1'"), 2) << "the first value, not the least";
  EXPECT_DOUBLE_EQ(score("params.x = [2, 4]", "--param x=4,8"), 4);
  data_.Write("k.toml", "params.x = [3, 4]");
  EXPECT_THAT(Run("tune @k.toml --replay @cache.json").err,
              HasSubstr("no time for the spec's base"));
}

TEST_F(SpecFiles, ARangeCommentMayHaveAnyStyleButNoWordsAfterIt) {
  data_.Write("k.toml", "source = 'k.cu'\nkernel = 'k'\nblock = 1\ngrid = 1\ncheck = false");
  data_.Write("k.cu", "/// %RANGE% A a 1:2 /* why */\n/* %RANGE% B b 1,2,4 */\n");
  EXPECT_EQ(Json("space @k.toml").at("size"), 6);
  data_.Write("k.cu", "// %RANGE% A a 1,2,4 rows each\n");
  EXPECT_THAT(Run("space @k.toml").err, HasSubstr(R"(k.cu:1: "4 rows each" is no value)"));
}

}  // namespace
}  // namespace warpsweep

#include "tests/cli/command.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

using Commands = CommandTest;

void ExpectResultFields(const nlohmann::json& result) {
  for (const char* number : {"score", "min", "mean", "max"})
    EXPECT_TRUE(result.at(number).is_number());
  EXPECT_TRUE(result.at("variant").is_string());
  EXPECT_TRUE(result.at("params").is_object());
  EXPECT_EQ(result.at("origin"), "replayed");
  ASSERT_FALSE(result.at("speedups").empty());
  for (const auto& speedup : result.at("speedups")) {
    EXPECT_TRUE(speedup.at("workload").at("elements").is_number_integer());
    EXPECT_LE(speedup.at("interval").at("low"), speedup.at("speedup"));
    EXPECT_GE(speedup.at("interval").at("high"), speedup.at("speedup"));
  }
}

TEST_F(Commands, AReplayFindsTheRecordedGainsAndSaysThatItIsOne) {
  const auto job = Json("tune Scan --type I32 --replay REC --strategy exhaustive");
  EXPECT_EQ(job.at("state"), "done");
  EXPECT_GT(job.at("evaluated"), 300);
  EXPECT_GT(job.at("elapsed_seconds"), 0);
  ExpectResultFields(job.at("fastest"));
  ExpectResultFields(job.at("winner"));

  const auto best = Json("best scan --arch sm_90 --size 2**28");
  ExpectResultFields(best);
  EXPECT_EQ(best.at("algorithm"), "lookahead");
  EXPECT_GT(best.at("max"), 1.15);
  EXPECT_EQ(best.at("match"), "architecture");
  EXPECT_EQ(best.at("stale"), false);
  EXPECT_GT(best.at("bands").size(), 1);
  EXPECT_NE(Json("best scan --size 65536").at("algorithm"), "lookahead");
  for (const char* command : {"best scan", "top 1", "watch 1"})
    EXPECT_THAT(Run(command).out, HasSubstr("REPLAY"));
  EXPECT_EQ(Json("top 1 --limit 5000").at("results").size(),
            job.at("evaluated").get<size_t>() - job.at("failed").get<size_t>());
  EXPECT_EQ(Json("jobs").at("jobs").at(0).at("winner"), job.at("winner"));

  const Outcome none = Run("best scan --arch sm_80 --json");
  EXPECT_EQ(none.code, 3);
  EXPECT_EQ(none.json().at("match"), "none");
}

TEST_F(Commands, TheSameSeedGivesTheSameReplay) {
  const auto tune = [&](const std::string& rest) {
    auto job = Json("tune --replay REC --max-variants 60 " + rest);
    return std::vector{job.at("fastest"), job.at("winner"), job.at("bands")};
  };
  const auto first = tune("--seed 4 --db @a.db");
  EXPECT_EQ(tune("--seed 4 --db @b.db"), first);
  EXPECT_NE(tune("--seed 5 --db @c.db"), first);
}

TEST_F(Commands, AnExportedRecordingReplaysAndImports) {
  Json("tune --replay REC --max-variants 30 --sizes 1<<24,2^28 --param trp=1");
  EXPECT_EQ(Json("export --job 1 --format recording -o @own.json.gz").at("variants"), 30);
  std::string windows = "\xef\xbb\xbf";
  for (const char c : Run("export --job 1 --format recording").out)
    windows += c == '\n' ? "\r\n" : std::string(1, c);
  data_.Write("windows.json", windows);
  for (const std::string file : {"@own.json.gz", "@windows.json"}) {
    const auto job = Json("tune --replay " + file);
    EXPECT_EQ(job.at("evaluated"), 30);
    EXPECT_EQ(job.at("winner").at("speedups").size(), 2);
  }
  EXPECT_EQ(Json("import @own.json.gz --db @other.db").at("origin"), "imported");
  EXPECT_EQ(Json("import @own.json.gz --db @other.db").at("id"), 1);
  EXPECT_EQ(Json("best scan --db @other.db").at("origin"), "imported");
}

TEST_F(Commands, NoOutputReplacesADatabaseAndAFailedWriteIsAFailure) {
  Json("tune --replay REC --max-variants 20");
  Json("backup @copy.db");
  for (const std::string command : {"report 1", "export --job 1 --format csv"}) {
    for (const char* file : {"test.db", "copy.db", "test.db-wal"})
      EXPECT_THAT(Run(command + " -o @" + file).err, HasSubstr("a database; name another"));
    EXPECT_EQ(Run(command + " -o -").out, Run(command).out);
    EXPECT_EQ(Json(command + " -o @out").at("file"), data_.Path("out"));
    EXPECT_EQ(Shell("$0 " + command + " >/dev/full").code, 1);
  }
  EXPECT_EQ(Shell("$0 export --format cub >/dev/full").code, 1);
  EXPECT_EQ(Json("jobs").at("jobs").size(), 1);
  EXPECT_EQ(Json("jobs --db @copy.db").at("jobs").size(), 1);
}

TEST_F(Commands, AJobOnOneSizeLeavesItsWinnerTheRestOfItsBand) {
  Json("tune --replay REC --seed 1");
  const auto before = Json("best scan --size 100000").at("variant");
  ASSERT_NE(before, "base");
  ASSERT_EQ(
      Json("tune --replay REC --sizes 2^16 --seed 1").at("bands").at(0).at("result").at("variant"),
      before);
  EXPECT_EQ(Json("best scan --size 100000").at("variant"), before);
}

TEST_F(Commands, AJobOnFarSizesLeavesTheBandsBetweenThem) {
  Json("tune --replay REC --seed 1");
  const auto before = Json("best scan --size 2^24");
  ASSERT_NE(before.at("variant"), "base");
  Json("tune --replay REC --sizes 2^16,2^28 --seed 1");
  const auto after = Json("best scan --size 2^24");
  EXPECT_EQ(after.at("variant"), before.at("variant"));
  EXPECT_EQ(after.at("job_id"), 1);
  EXPECT_EQ(Json("best scan --size 2^28").at("job_id"), 2);
  uint64_t covered = 0;
  for (const auto& band : after.at("bands"))
    EXPECT_GT(band.at("min_elements"), std::exchange(covered, band.at("max_elements")));
}

TEST_F(Commands, SpaceAndKernelsNeedNoDatabase) {
  const auto reduce = Json("space reduce --type f32");
  EXPECT_EQ(reduce.at("size"), 1044);
  EXPECT_EQ(reduce.at("valid"), 1044);
  EXPECT_EQ(reduce.at("distinct"), 599);
  EXPECT_EQ(Json("space scan").at("size"), 2065165632);
  EXPECT_EQ(Json("space reduce --param ipt=8:16:4 --param tpb=128,256").at("size"), 12);
  EXPECT_EQ(Json("kernels").at("kernels").at(1).at("name"), "scan");
  EXPECT_TRUE(Json("workers").at("workers").empty());
  EXPECT_TRUE(std::filesystem::is_empty(data_.Path("")));
}

TEST_F(Commands, EachHasHelpWithAnExample) {
  for (const std::string& command :
       Split("tune verify submit jobs watch cancel top best space kernels "
             "export import serve worker workers doctor",
             ' ')) {
    const Outcome help = Run(command + " --help");
    EXPECT_EQ(help.code, 0);
    EXPECT_THAT(help.out, testing::AllOf(HasSubstr("--json"), HasSubstr("  warpsweep " + command)));
  }
}

TEST_F(Commands, BadInputGetsOneMessageAndChangesNothing) {
  const std::string notes = "These are somebody's notes, and no database.\n";
  data_.Write("notes", notes);
  const std::vector<std::pair<const char*, const char*>> cases{
      {"tunes scan", "did you mean \"tune\""},
      {"tune", "tune needs a kernel"},
      {"tune scam", "did you mean \"scan\""},
      {"submit scan --type i33", "unknown type \"i33\""},
      {"tune scan --set opp=sum", "no option \"opp\""},
      {"tune scan --type i8 --set type=i32", "type is given twice"},
      {"tune reduce --param ipx=1", "unknown parameter \"ipx\""},
      {"tune reduce --param tpb=128:1024:0", "has step 0"},
      {"space reduce --param ipt=24:7:1", "is reversed"},
      {"tune reduce --param ipt", "not NAME=VALUE"},
      {"tune scan --param ipt=24 --param tpb=512 --param trp=1", "the space is empty"},
      {"tune scan --replay REC --param ns=99999", "the space is empty"},
      {"tune reduce --replay REC", "the recording is of"},
      {"tune --replay REC --sizes 5", "has no size 5"},
      {"tune --replay @missing", "No such file"},
      {"import @notes", "notes: "},
      {"tune scan --sizes 0", "out of range"},
      {"tune scan --sizes 2^32", "--offset 8"},
      {"tune scan --budget soon", "not a positive duration"},
      {"tune scan --max-variants -3", "--max-variants must be"},
      {"tune scan --strategy best", "unknown strategy"},
      {"tune scan --regression-limit 0.02", "not a percentage"},
      {"tune scan --frobnicate", "--frobnicate"},
      {"submit scan --arch hopper", "not an architecture"},
      {"best nothing", "unknown kernel"},
      {"watch 7", "there is no job 7"},
      {"cancel 7", "there is no job 7"},
      {"top seven", "a job must be"},
      {"export --job 1 --format pdf", "unknown format"},
      {"export --format recording", "add --job"},
      {"export scna --format cub", "did you mean \"scan\""},
      {"export scan --type i33 --format cub", "unknown type"},
      {"export --format cub --namespace a;b", "not a C++ namespace"},
      {"export --format cub --namespace a::class", "not a C++ namespace"},
      {"export --job 1 --format csv --origin measured", "--job says what to export"},
      {"export --source @notes --format cub", "--source needs a kernel"},
      {"import REC --kernel other", "only another tool's kernel"},
      {"import REC --kernel a/b", "taken for a file"},
      {"pin scan --gpu H800", "only on NVIDIA H100"},
      {"jobs --server https://127.0.0.1:0", "is a web address"},
      {"best scan --origin guessed", "unknown origin"},
      {"tune scan --axis entropy=1", "has no axis"},
      {"tune scan --weights 1,2", "2 weights for 4 values"},
      {"tune scan --source @notes", "--set bytes=16"},
      {"tune scan --source @notes --set bytes=8 --type i8", "the source defines the type"},
      {"tune topk --source @notes", "takes no source"},
      {"tune reduce-deterministic --type i32", "unknown type"},
      {"verify reduce ipt_7", "lacks a value"},
      {"jobs --db @notes", "not a warpsweep database"},
      {"tune --replay REC --db @notes", "not a warpsweep database"},
      {"serve --listen 0.0.0.0:0", "--insecure"},
      {"worker --replay REC", "no coordinator is running"},
  };
  for (const auto& [line, cause] : cases) {
    const Outcome outcome = Run(line);
    EXPECT_EQ(outcome.code, 2) << line;
    EXPECT_EQ(outcome.out, "") << line;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << line;
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << line;
  }
  const Outcome unreachable = Run("jobs --server unix:" + data_.Path("nobody"));
  EXPECT_EQ(unreachable.code, 2);
  EXPECT_THAT(unreachable.err, HasSubstr("cannot reach a coordinator"));

  const std::filesystem::directory_iterator files(data_.Path(""));
  EXPECT_EQ(std::distance(begin(files), end(files)), 1);
  EXPECT_EQ(data_.Read("notes"), notes);
}

}  // namespace
}  // namespace warpsweep

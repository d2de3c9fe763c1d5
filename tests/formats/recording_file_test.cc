#include "formats/recording_file.h"

#include <absl/strings/str_replace.h>

#include "core/gpu_names.h"
#include "core/results/result.h"
#include "formats/file.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace warpsweep {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

constexpr const char* kCacheHeader = R"({
"device_name": "NVIDIA A100-PCIE-40GB", "kernel_name": "blur", "problem_size": [64, 64],
"tune_params_keys": ["x", "mode"], "tune_params": {"x": [1, 2, 4, 8, 16], "mode": ["a", "b"]},
"cache": {
)";

constexpr const char* kCacheRows = R"("8,a": {"x": 8, "mode": "a", "time": "RuntimeFailedConfig"},
"4,b": {"x": 4, "mode": "b", "time": 2.0, "times": [1.0, 3.0]},
"16,a": {"x": 16, "mode": "a", "time": "InvalidConfig"},
"2,a": {"x": 2, "mode": "a", "__error__": "CompilationFailedConfig"},
"1,b": {"x": 1, "mode": "b", "time": 5})";

constexpr const char* kT4 = R"({"metadata": {"timeunit": "miliseconds"}, "results": [
{"configuration": {"y": 1, "x": "32"}, "times": {"compilation": 9, "runtimes": [1, 3]},
 "invalidity": "correct", "correctness": 0, "measurements": [{"name": "time", "value": 2, "unit": ""}]},
{"configuration": {"x": 32, "y": 2}, "times": {"runtimes": []}, "invalidity": "correct",
 "measurements": [{"name": "GB/s", "value": 7}, {"name": "time", "value": 5, "unit": "us"}]},
{"configuration": {"y": 3, "x": 32}, "invalidity": "compile", "correctness": 1,
 "measurements": [{"name": "time", "value": "CompilationFailedConfig"}]},
{"configuration": {"y": 4, "x": 32}, "invalidity": "constraints"},
{"configuration": {"y": 5, "x": 32}, "invalidity": "correctness", "times": {"runtimes": [1]}},
{"configuration": {"y": 6, "x": 32}, "invalidity": "timeout"},
{"configuration": {"y": 1, "x": 32}, "invalidity": "runtime"}]})";

std::string Cache(const std::string& rows = kCacheRows) { return kCacheHeader + rows + "}\n}"; }

std::string Replace(const std::string& text, const char* from, const char* to) {
  EXPECT_THAT(text, testing::HasSubstr(from));
  return absl::StrReplaceAll(text, {{from, to}});
}

v1::Recording Read(const std::string& text, const RecordingOptions& options = {}) {
  const Scratch scratch;
  return ReadRecording(scratch.Write("sweep.json", text), options);
}

auto Reading(const std::string& text, const RecordingOptions& options = {}) {
  return [=] { Read(text, options); };
}

std::vector<std::string> Outcomes(const v1::Recording& recording) {
  std::vector<std::string> outcomes;
  for (const v1::RecordedVariant& row : recording.rows()) {
    outcomes.push_back(row.variant().name() + " " +
                       (row.has_failure() ? Word(row.failure().status()) : "ok"));
  }
  return outcomes;
}

std::vector<double> Seconds(const v1::RecordedVariant& row) {
  return ToVector(row.samples(0).gpu_seconds());
}

TEST(KernelTunerCache, GivesRowsInOrderWithSamplesInSeconds) {
  const v1::Recording recording = Read(Cache());
  EXPECT_THAT(Outcomes(recording), ElementsAre("x_8.mode_a launch_failed", "x_4.mode_b ok",
                                               "x_2.mode_a compile_failed", "x_1.mode_b ok"));
  EXPECT_THAT(Seconds(recording.rows(1)), ElementsAre(DoubleEq(1e-3), DoubleEq(3e-3)));
  EXPECT_THAT(Seconds(recording.rows(3)), ElementsAre(DoubleEq(5e-3)));
  EXPECT_EQ(Seconds(recording.base()), Seconds(recording.rows(1)));
  EXPECT_EQ(recording.base().variant().name(), "base");
  EXPECT_EQ(recording.problem().kernel(), "blur");
  EXPECT_EQ(recording.environment().gpu().arch(), "sm_80");
  EXPECT_EQ(recording.environment().origin(), v1::ORIGIN_UNSPECIFIED);
  EXPECT_EQ(recording.workloads_size(), 1);
}

TEST(KernelTunerCache, KeepsTheCompleteRowsWhereverItWasInterrupted) {
  const std::string whole = kCacheHeader + std::string(kCacheRows);
  for (const char* end : {",", ",\r\n", "", "}"}) EXPECT_EQ(Read(whole + end).rows_size(), 4);
  const std::string next =
      R"(,"2,b": {"x": 2, "mode": "b", "time": -1.5e1, "ok": true, "times": [7]})";
  for (size_t size = 0; size < next.size(); ++size) {
    EXPECT_EQ(Read(whole + next.substr(0, size)).rows_size(), 4) << size;
  }
  EXPECT_THAT(Reading(kCacheHeader), RefusesWith("no measured configuration"));
}

TEST(KernelTunerCache, NeverAcceptsAnInvalidTime) {
  for (const char* times : {R"("time": 0)", R"("time": -1)", R"("time": NaN)",
                            R"("time": Infinity)", R"("time": -Infinity)", R"("time": "nan")",
                            R"("time": 1e20)", R"("other": 1)", R"("time": 1, "times": [1, 0])",
                            R"("time": 1, "times": [NaN])", R"("time": 0, "times": [1])"}) {
    EXPECT_EQ(Outcomes(Read(Replace(Cache(), R"("time": 5)", times))).back(),
              "x_1.mode_b invalid_time")
        << times;
  }
  EXPECT_THAT(Reading(Cache(R"("1,a": {"x": 1, "mode": "a", "time": 0})")),
              RefusesWith("none of its 1 variants has a valid time"));
}

TEST(KernelTunerCache, NamesListsAndOtherValues) {
  const std::string text = Cache(R"("a": {"x": 0.5, "mode": "NaN \" NaN", "time": 1},
      "b": {"x": true, "mode": [1, 2], "time": 2}, "c": {"x": null, "mode": "007", "time": 3})");
  EXPECT_THAT(Outcomes(Read(text)), ElementsAre("x_0.5.mode_NaN \" NaN ok", "x_true.mode_[1,2] ok",
                                                "x_None.mode_007 ok"));
  EXPECT_THAT(Seconds(Read(text, {.base = "mode=[1, 2],x=True"}).base()), ElementsAre(2e-3));
}

TEST(T4, GoesByInvalidityAndUnitsAndKeepsTheFirstRepeat) {
  const v1::Recording recording = Read(kT4);
  EXPECT_THAT(Outcomes(recording),
              ElementsAre("y_1.x_32 ok", "y_2.x_32 ok", "y_3.x_32 compile_failed",
                          "y_5.x_32 wrong_output", "y_6.x_32 timed_out"));
  EXPECT_THAT(Seconds(recording.rows(0)), ElementsAre(DoubleEq(1e-3), DoubleEq(3e-3)));
  EXPECT_THAT(Seconds(recording.rows(1)), ElementsAre(DoubleEq(5e-6)));
  EXPECT_THAT(Seconds(Read(Replace(kT4, "miliseconds", "Nanoseconds")).rows(0)),
              ElementsAre(DoubleEq(1e-9), DoubleEq(3e-9)));
}

TEST(Recording, TakesNamesFromTheFileThenTheOptionsThenTheFileName) {
  const RecordingOptions options{.kernel = "mine", .gpu = "NVIDIA H100"};
  EXPECT_EQ(Read(kT4).problem().kernel(), "sweep");
  EXPECT_EQ(Read(kT4).environment().gpu().model(), "sweep");
  EXPECT_EQ(Read(kT4).environment().gpu().arch(), "");
  EXPECT_EQ(Read(kT4, options).environment().gpu().arch(), "sm_90");
  EXPECT_EQ(Read(kT4, {.arch = "8.6"}).environment().gpu().arch(), "sm_86");
  EXPECT_EQ(Read(Cache(), options).problem().kernel(), "mine");
  EXPECT_EQ(Read(Cache(), options).environment().gpu().model(), "NVIDIA A100-PCIE-40GB");
}

TEST(Recording, TakesItsBaseByNameOrByValuesInEveryFormat) {
  for (const std::string& text : {Cache(), FormatRecording(Read(Cache()))}) {
    for (const char* base : {"x_1.mode_b", "x=1,mode=b", " mode = b, x = 1.0", "x=1"}) {
      EXPECT_THAT(Seconds(Read(text, {.base = base}).base()), ElementsAre(DoubleEq(5e-3))) << base;
    }
    EXPECT_THAT(Reading(text, {.base = "x=3"}), RefusesWith("is none of its variants"));
    EXPECT_THAT(Reading(text, {.base = "mode=b"}), RefusesWith("fits 2 of its variants"));
    EXPECT_THAT(Reading(text, {.base = "x=8"}), RefusesWith("choose a variant that works"));
  }
}

TEST(Recording, HasAHashThatCoversTheOptions) {
  const auto hash = [](const RecordingOptions& options) {
    return Read(kT4, options).environment().recording_sha256();
  };
  EXPECT_EQ(hash({}), hash({}));
  for (const RecordingOptions& options :
       {RecordingOptions{.kernel = "k"}, {.gpu = "g"}, {.arch = "90"}, {.base = "y=2"}}) {
    EXPECT_NE(hash(options), hash({}));
  }
}

TEST(Recording, ReadsGzipAndWindowsText) {
  const Scratch scratch;
  for (const std::string& text : {Cache(), std::string(kT4), FormatRecording(Read(kT4))}) {
    WriteTextFile(scratch.Path("a.gz"), "\xef\xbb\xbf" + Replace(text, "\n", "\r\n"));
    EXPECT_EQ(Outcomes(ReadRecording(scratch.Path("a.gz"))), Outcomes(Read(text)));
  }
}

TEST(Recording, NamesTheFileAndTheCauseOfWhatIsMalformed) {
  const std::string own = FormatRecording(Read(kT4));
  const std::vector<std::pair<std::string, const char*>> cases{
      {" \n", "sweep.json: it is empty"},
      {"[1, 2]", "it is not a recording"},
      {"x,time\n1,2\n", "line 1 is not valid JSON"},
      {std::string("\xff\xfe{\0", 4), "UTF-16"},
      {std::string(100'000, '['), "nested over 64 levels"},
      {Replace(Cache(), "2.0,", "2.0"), "line 6 is not valid JSON"},
      {Replace(Cache(), R"("x": 4, )", ""), R"("4,b": it has no value for parameter "x")"},
      {Replace(Cache(), R"(["x", "mode"])", "[1]"), "tune_params_keys"},
      {Cache(R"("1,a": 7)"), "not an object"},
      {std::string(kT4).substr(0, 300), "cut short"},
      {Replace(kT4, "miliseconds", "cycles"), R"(time unit "cycles" is unknown)"},
      {Replace(kT4, "timeout", "slow"), R"(result 6: its "invalidity" is "slow")"},
      {Replace(kT4, R"("y": 3,)", R"("y": 3, "z": 1,)"), "result 3: it has more parameters"},
      {Replace(own, R"("version": 1)", R"("version": 2)"), "upgrade warpsweep"},
      {Replace(own, R"("workloads": [{}])", R"("workloads": 3)"), "malformed"},
      {Replace(own, "0.003", "0"), "zero, negative or not finite"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(Reading(text), RefusesWith(cause));
}

TEST(Cards, AreKnownOnlyByWholeWordsAndWithoutDoubt) {
  EXPECT_EQ(ArchOfCard("NVIDIA RTX A4000"), "sm_86");
  EXPECT_EQ(ArchOfCard("blur-A100-T4"), "sm_80");
  EXPECT_EQ(ArchOfCard("Tesla T4"), "sm_75");
  EXPECT_EQ(ArchOfCard("A100-against-H100"), "");
  EXPECT_EQ(ArchOfCard("AMD Radeon PRO W6600"), "");
}

}  // namespace
}  // namespace warpsweep

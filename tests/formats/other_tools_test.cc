// The units, objectives and layouts of the results that other tuners write.

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/results/recording.h"
#include "core/results/result.h"
#include "formats/file.h"
#include "formats/recording_file.h"
#include "tests/support/expect.h"

namespace warpsweep {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Returns a file of tests/cases/files, with every `from` replaced by `to`.
std::string CaseText(const std::string& name, const std::string& from = "",
                     const std::string& to = "") {
  const std::string text =
      ReadTextFile(WARPSWEEP_SOURCE_DIR "/tests/cases/files/" + name + "/r.json");
  EXPECT_THAT(text, HasSubstr(from));
  return absl::StrReplaceAll(text, {{from, to}});
}

v1::Recording ParseResults(const std::string& text, const RecordingOptions& options = {}) {
  return ParseRecording(text, "r.json", options);
}

auto ParsingResults(const std::string& text) {
  return [=] { ParseResults(text); };
}

std::vector<double> FirstSamples(const v1::Recording& recording) {
  std::vector<double> seconds;
  for (const v1::RecordedVariant& row : recording.rows()) {
    if (!row.has_failure()) seconds.push_back(row.samples(0).gpu_seconds(0));
  }
  return seconds;
}

// Reads a T4 file of one result, which has these members.
v1::Recording ParseT4Result(const std::string& members, const std::string& metadata = "{}") {
  return ParseResults(fmt::format(
      R"({{"metadata": {}, "results": [{{"configuration": {{"x": 1}}, "invalidity": "correct", {}}}]}})",
      metadata, members));
}

TEST(T4Units, TheObjectivesUnitCountsInEverySpelling) {
  const std::map<double, std::vector<std::string>> spellings{
      {1, {"s", "sec", "Seconds", "second"}},
      {1e-3, {"ms", "msec", "Milliseconds", "miliseconds", "milli-seconds", ""}},
      {1e-6, {"Microseconds", "us", "\u00b5s", "\u03bcs", "usec", "usecond", " micro seconds "}},
      {1e-9, {"ns", "NS", "nsecs", "Nanoseconds"}}};
  for (const auto& [seconds, units] : spellings) {
    for (const std::string& unit : units) {
      const v1::Recording recording = ParseResults(CaseText("t4-unit", "Microseconds", unit));
      EXPECT_THAT(FirstSamples(recording),
                  ElementsAre(DoubleEq(500 * seconds), DoubleEq(250 * seconds)))
          << unit;
      EXPECT_THAT(recording.other_objectives(), IsEmpty());
    }
  }
}

TEST(T4Units, AnUnknownUnitIsRefused) {
  EXPECT_THAT(ParsingResults(CaseText("t4-unit", "Microseconds", "cycles")),
              RefusesWith(R"(r.json: result 1: time unit "cycles" is unknown; use seconds)"));
}

TEST(T4Units, MillisecondsAreNotAssumedBesideOtherUnits) {
  const std::string unnamed = CaseText("t4-unit", R"("name": "TotalDuration")", R"("name": "a")");
  EXPECT_THAT(ParsingResults(unnamed), RefusesWith("result 1: its time has no unit"));
  const std::string mixed = CaseText("t4-unit", "250.0,\n     \"unit\"", "250.0, \"other\"");
  EXPECT_THAT(ParsingResults(mixed), RefusesWith("result 2: its time has no unit"));
}

TEST(T4Units, AnObjectiveOfAnyNameIsTheTimeIfItsUnitIsOneOfTime) {
  for (const std::string& text :
       {CaseText("t4-unit", "TotalDuration", "cost"), CaseText("t4-unit", "runtimes", "other")}) {
    EXPECT_THAT(FirstSamples(ParseResults(text)), ElementsAre(DoubleEq(500e-6), DoubleEq(250e-6)));
    EXPECT_THAT(ParseResults(text).other_objectives(), IsEmpty());
  }
}

TEST(T4Units, SamplesTakeTheUnitThatAgreesWithTheMeasurement) {
  for (const char* sample : {"500", "0.5"}) {
    const v1::Recording recording = ParseT4Result(
        fmt::format(R"("times": {{"runtimes": [{}]}}, {})", sample,
                    R"("measurements": [{"name": "time", "value": 500, "unit": "us"}])"),
        R"({"timeunit": "ms"})");
    EXPECT_THAT(FirstSamples(recording), ElementsAre(DoubleEq(500e-6))) << sample;
  }
}

TEST(OtherObjectives, NeverPassForTheTimeOfAT4Result) {
  const v1::Recording recording = ParseT4Result(R"(
      "objectives": ["energy", "compile_time", "time"],
      "measurements": [{"name": "energy", "value": 7, "unit": "J"},
                       {"name": "compile_time", "value": 3, "unit": "s"},
                       {"name": "time", "value": 2, "unit": "ms"}])");
  EXPECT_THAT(FirstSamples(recording), ElementsAre(DoubleEq(2e-3)));
  EXPECT_THAT(recording.other_objectives(), ElementsAre("compile_time", "energy"));
}

TEST(OtherObjectives, GiveANoteThatSurvivesWarpsweepsOwnFormat) {
  const v1::Recording recording = ParseResults(CaseText("other-objective"));
  EXPECT_THAT(ObjectiveNote(recording), testing::Optional(HasSubstr("tuned for nvml_energy")));
  EXPECT_EQ(ObjectiveNote(ParseResults(FormatRecording(recording))), ObjectiveNote(recording));
  const auto with = [](const std::string& objective) {
    return ParseResults(CaseText("other-objective", R"("nvml_energy",)", objective + ","));
  };
  EXPECT_THAT(with(R"(["time", "GFLOP/s"])").other_objectives(), ElementsAre("GFLOP/s"));
  EXPECT_EQ(ObjectiveNote(with(R"("time")")), std::nullopt);
  EXPECT_EQ(ObjectiveNote(with("null")), std::nullopt);
}

TEST(KttResults, GiveTheKernelTheCardAndTimesInTheFilesUnit) {
  const v1::Recording recording = ParseResults(CaseText("ktt-output"));
  EXPECT_EQ(recording.problem().kernel(), "blur");
  EXPECT_EQ(recording.environment().gpu().model(), "NVIDIA GeForce RTX 3090");
  EXPECT_EQ(recording.environment().gpu().arch(), "sm_86");
  EXPECT_EQ(recording.rows(1).variant().name(), "TILE_16");
  EXPECT_THAT(FirstSamples(recording), ElementsAre(DoubleEq(500e-6), DoubleEq(250e-6)));
  EXPECT_THAT(FirstSamples(ParseResults(CaseText("ktt-output", "Microseconds", "Nanoseconds"))),
              ElementsAre(DoubleEq(500e-9), DoubleEq(250e-9)));
}

// Returns KTT results that have a row for each pair of a kernel and a status.
std::string KttRows(const std::vector<std::pair<std::string, std::string>>& rows) {
  std::vector<std::string> results;
  for (const auto& [kernel, status] : rows) {
    results.push_back(fmt::format(
        R"({{"KernelName": "{0}", "Status": "{1}", "TotalDuration": 1,
             "Configuration": [{{"Name": "{0}_x", "Value": {2}}}]}})",
        kernel, status, results.size()));
  }
  return fmt::format(R"({{"Metadata": {{"TimeUnit": "Seconds"}}, "Results": [{}]}})",
                     fmt::join(results, ","));
}

TEST(KttResults, KeepEachKindOfFailure) {
  const v1::Recording recording = ParseResults(KttRows({{"k", "CompilationFailed"},
                                                        {"k", "ComputationFailed"},
                                                        {"k", "DeviceLimitsExceeded"},
                                                        {"k", "ValidationFailed"},
                                                        {"k", "Ok"}}));
  std::vector<std::string> failures;
  for (const v1::RecordedVariant& row : recording.rows()) {
    if (row.has_failure()) failures.push_back(Word(row.failure().status()));
  }
  EXPECT_THAT(failures,
              ElementsAre("compile_failed", "launch_failed", "launch_failed", "wrong_output"));
}

TEST(KttResults, OfSeveralKernelsAreNeverMixed) {
  const std::string text = KttRows({{"a", "Ok"}, {"b", "Ok"}, {"a", "Ok"}});
  EXPECT_THAT(ParsingResults(text), RefusesWith("several kernels (a, b); choose one"));
  EXPECT_EQ(ParseResults(text, {.kernel = "a"}).rows_size(), 2);
  EXPECT_EQ(ParseResults(text, {.kernel = "b"}).rows(0).variant().name(), "b_x_1");
}

TEST(KttResults, ThatAreMalformedOrXmlAreRefusedWithTheWayOut) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {CaseText("ktt-output", "Microseconds", "Ticks"), R"(time unit "Ticks" is unknown)"},
      {CaseText("ktt-output", "TimeUnit", "Other"), R"(has no "TimeUnit")"},
      {CaseText("ktt-output", R"("Ok")", R"("Fine")"), R"(result 1: its "Status" is "Fine")"},
      {CaseText("ktt-output", R"("Value": 16,)", ""), "result 2: each entry"},
      {KttRows({}), "no measured configuration"},
      {"<?xml version=\"1.0\"?>\n<TuningData>\n<Results/></TuningData>", "OutputFormat::JSON"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(ParsingResults(text), RefusesWith(cause));
}

}  // namespace
}  // namespace warpsweep

#include <cstdlib>

#include "core/results/result.h"
#include "formats/recording_file.h"
#include "formats/spec/writers/header_writer.h"
#include "formats/spec/writers/result_writers.h"
#include "tests/spec/job.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

const Space& TestSpace() {
  static const Space kSpace(std::vector<Algorithm>{
      {.parameters = {{"tpb", {32.0, 64.0, 96.0}}, {"f", {0.5, 1.0}}, {"on", {true}}}}});
  return kSpace;
}

// Of its three rows, the first is best at 2^10, the second at 2^20, and the third fails.
v1::Recording MakeRecording() {
  v1::Recording recording;
  recording.mutable_problem()->set_kernel("k");
  recording.mutable_environment()->mutable_gpu()->set_model("NVIDIA H100");
  *recording.mutable_space() = TestSpace().ToProto();
  *recording.add_workloads() = SizedWorkload(1 << 10);
  *recording.add_workloads() = SizedWorkload(1 << 20);
  for (uint32_t i = 0; i < 3; ++i) {
    v1::RecordedVariant& row = *recording.add_rows();
    *row.mutable_variant() = TestSpace().ToVariant({0, {i, 1, 0}});
    if (i == 2) *row.mutable_failure() = MakeFailure(v1::VARIANT_STATUS_COMPILE_FAILED, "no");
    if (i < 2) row.add_samples()->add_gpu_seconds(0.125 * (1 + i));
    if (i < 2) row.add_samples()->add_gpu_seconds(2 - i);
  }
  *recording.mutable_base() = recording.rows(0);
  return recording;
}

TEST(Writers, OtherTunersFormatsReadBack) {
  const Scratch scratch;
  for (const auto format : {FormatT4, FormatKernelTunerCache}) {
    const v1::Recording read = ReadRecording(scratch.Write("a.json", format(MakeRecording(), {})));
    ASSERT_EQ(read.rows_size(), 3);
    EXPECT_EQ(read.environment().gpu().model(), "NVIDIA H100");
    EXPECT_EQ(read.rows(1).variant().name(), "tpb_64.f_1.on_true");
    EXPECT_DOUBLE_EQ(read.rows(1).samples(0).gpu_seconds(0), 1);
    EXPECT_EQ(read.rows(2).failure().status(), v1::VARIANT_STATUS_COMPILE_FAILED);
    EXPECT_THAT([&] { format(MakeRecording(), 2); }, RefusesWith("no workload 2"));
  }
}

TEST(Writers, ACacheIsSpeltAsKernelTunerExpects) {
  const std::string cache = FormatKernelTunerCache(MakeRecording(), 0);
  EXPECT_THAT(cache, HasSubstr("\"problem_size\":[1024]"));
  EXPECT_THAT(cache, HasSubstr("\"64,1.0,True\": {"));
  EXPECT_THAT(cache, testing::EndsWith("}}\n}"));
}

v1::Result Won(uint32_t tpb, uint32_t f, uint64_t size = 1) {
  const std::vector<double> second{1};
  return MakeResult(TestSpace().ToVariant({0, {tpb, f, 0}}),
                    {MakeSpeedup(SizedWorkload(size), second, second)}, second);
}

// With one band, from 10 to 20.
v1::Answer MakeAnswer(const std::string& model, const v1::Result& overall,
                      const v1::Result& banded) {
  v1::Answer answer;
  answer.mutable_problem()->set_kernel("my-kernel");
  answer.mutable_environment()->mutable_gpu()->set_arch("sm_90");
  answer.mutable_environment()->mutable_gpu()->set_model(model);
  *answer.mutable_base() = TestSpace().ToVariant({0, {0, 1, 0}});
  *answer.mutable_result() = overall;
  v1::Band& band = *answer.add_bands();
  band.set_min_elements(10);
  band.set_max_elements(20);
  *band.mutable_result() = banded;
  return answer;
}

TEST(Writers, WisdomHoldsEachModelsWinnerOnEachWorkload) {
  v1::Answer plain = MakeAnswer("H200", Won(1, 1, 99), {});
  plain.clear_bands();
  EXPECT_THAT(
      Split(FormatWisdom({MakeAnswer("H100", Won(1, 1), Won(2, 0, 16)), plain}), '\n'),
      testing::ElementsAre(
          R"({"version":"1.0","objective":"time","key":"my-kernel","tunable_parameters":["f","on","tpb"]})",
          R"({"config":[0.5,true,96],"problem_size":[16],"time":1000.0,"environment":{"device_name":"H100"}})",
          HasSubstr(R"({"config":[1,true,64],"problem_size":[99],)"), ""));
  EXPECT_THAT([&] { FormatWisdom({MakeAnswer("H100", {}, Won(1, 1, uint64_t{1} << 32))}); },
              RefusesWith("limit of 32 bits"));
}

TEST(Writers, AParameterWithAMacrosNameGivesAHeaderThatCompiles) {
  v1::Answer answer = MakeAnswer("H100", Won(1, 1), Won(2, 0));
  for (const char* name : {"linux", "NULL", "errno", "EOF", "MINE"})
    (*answer.mutable_base()->mutable_params()->mutable_fields())[name].set_number_value(7);
  const Scratch scratch;
  scratch.Write("a.h", FormatHeader({answer}));
  const std::string program = scratch.Write("a.cc", R"(#include <cerrno>
    #include <cstdio>
    #define MINE 3
    #include "a.h"
    static_assert(my_kernel_tuning::Select(80).linux_ == 7 && my_kernel_tuning::Select(80).NULL_ == 7);
    static_assert(MINE == 3 && linux == 1);)");
  const std::string command = "c++ -std=gnu++17 -Wall -Wextra -Werror -fsyntax-only " + program;
  // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the command is the test's own.
  EXPECT_EQ(std::system(command.c_str()), 0) << scratch.Read("a.h");
}

TEST(Writers, TheHeaderCompilesAndSelects) {
  v1::Answer first = MakeAnswer("H100\n#error \\", Won(1, 1), Won(2, 0));
  (*first.mutable_base()->mutable_params()->mutable_fields())["class"].set_string_value("a\"b");
  v1::Answer second = MakeAnswer("H200", Won(2, 1), {});
  *second.mutable_base() = first.base();
  (*second.mutable_base()->mutable_params()->mutable_fields())["tpb"].set_number_value(128);
  v1::Answer saturated = first;
  saturated.mutable_environment()->mutable_gpu()->set_model("GH200");
  *saturated.add_bands() = first.bands(0);
  saturated.mutable_bands(1)->set_min_elements(30);
  saturated.mutable_bands(1)->set_max_elements(kSaturatingSize);
  v1::Answer unbanded = first;
  unbanded.mutable_environment()->mutable_gpu()->set_arch("sm_100");
  unbanded.clear_bands();
  const Scratch scratch;
  scratch.Write("a.h", FormatHeader({first, second, saturated, unbanded}));
  const std::string program = scratch.Write("a.cc", R"(#include "a.h"
    using namespace my_kernel_tuning;
    static_assert(Select(90).tpb == 64 && Select(90, 9).tpb == 32 && Select(90, 21).tpb == 32);
    static_assert(Select(90, 25, "GH200").tpb == 32 && Select(90, 1ull << 40, "GH200").tpb == 96);
    static_assert(Select(100).tpb == 64 && Select(100, 9).tpb == 64);
    static_assert(Select(90, 10).tpb == 96 && Select(90, 20).f == 0.5);
    static_assert(Select(90, 0, "H200").tpb == 96 && Select(90, 0, "H20").tpb == 64);
    static_assert(Select(90, 10, "H200").tpb == 128);
    static_assert(Select(80).tpb == 32 && Select(80).on && Select(80).class_[1] == '"');)");
  const std::string command = "c++ -std=c++17 -Wall -Wextra -Werror -fsyntax-only " + program;
  // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the command is the test's own.
  EXPECT_EQ(std::system(command.c_str()), 0) << scratch.Read("a.h");
}

}  // namespace
}  // namespace warpsweep

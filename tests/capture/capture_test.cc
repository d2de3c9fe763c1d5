// Runs `warpsweep capture` on programs that nvcc has built, on the machine that fake/ makes.

#include <fmt/format.h>

#include <csignal>

#include "tests/cli/command.h"

namespace warpsweep {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kOddities = "$ODDITIES";

class Capture : public CommandTest {
 protected:
  // Gives the start of a command that runs a line of sh in the scratch folder.
  std::vector<std::string> Command(const std::string& line) const {
    const std::string root = WARPSWEEP_FAKE_GPU;
    return {"/usr/bin/env",
            "-C",
            data_.Path(""),
            "WARPSWEEP_DB=" + logs_.Path("test.db"),
            "XDG_CACHE_HOME=" + root + "/cache",
            "WARPSWEEP_CUPTI=" + root + "/libcuda.so.1",
            "WARPSWEEP_TEST_KERNELS=" + root + "/libfake_kernels.so",
            "SECRET=hunter2",
            fmt::format("ODDITIES={}/tests/capture/programs", WARPSWEEP_SOURCE_DIR),
            fmt::format("PATH={0}/bin:{0}:{1}", root, GetEnv("PATH")),
            "sh",
            "-c",
            line};
  }

  Outcome Do(const std::string& line) {
    return Running(Command(line), logs_.Path(std::to_string(++started_))).Finish();
  }

  nlohmann::json Captured(const std::string& words) {
    const Outcome outcome = Do("warpsweep capture --json " + words);
    EXPECT_EQ(outcome.code, 0) << outcome.err;
    return outcome.json();
  }

  std::string Text(const std::string& file) const {
    return ReadBytes(data_.Path(file)).value_or("");
  }

  std::vector<std::string> Files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(data_.Path("")))
      names.push_back(entry.path().filename());
    return names;
  }
};

TEST_F(Capture, TheExampleIsCapturedTunedAndPatched) {
  std::filesystem::copy(WARPSWEEP_SOURCE_DIR "/examples/capture/dust.cu", data_.Path("dust.cu"));
  const Outcome captured = Do("warpsweep capture -- dust 20 2");
  ASSERT_EQ(captured.code, 0) << captured.err;
  EXPECT_EQ(captured.out, Do("dust 20 2").out);
  EXPECT_THAT(captured.err, ContainsRegex("87.3% .* Diffuse<32> +captured/Diffuse.toml"));
  EXPECT_THAT(Text("captured/Diffuse.toml"),
              AllOf(HasSubstr("Diffuse<ROW_LANES>"), HasSubstr("dust.cu"), HasSubstr("Guess")));
  EXPECT_THAT(Text("captured/Mirror.toml"),
              AllOf(HasSubstr(R"(block = ["TILE", "TILE"])"), HasSubstr("ceil_div(side, TILE)")));
  EXPECT_THAT(Text("captured/Drift.toml"), HasSubstr("DUST_THREADS"));
  EXPECT_EQ(std::filesystem::status(data_.Path("captured")).permissions(),
            std::filesystem::perms::owner_all);
  EXPECT_EQ(Do("grep -r hunter2 captured").code, 1);

  const Outcome tuned = Do("warpsweep tune captured --budget 20s --json");
  ASSERT_EQ(tuned.code, 0) << tuned.err;
  const double share = tuned.json()["kernels"][0]["share"];
  EXPECT_NEAR(tuned.json()["expected_speedup"], 1 / (1 - share / 2), 0.02);

  const Outcome patched = Do("warpsweep export captured --format patch | patch -p1");
  ASSERT_EQ(patched.code, 0) << patched.err << patched.out;
  EXPECT_THAT(Text("dust.cu"), HasSubstr("#define ROW_LANES 8\n#define TILE 32\n"));

  std::filesystem::create_directory(data_.Path("later"));
  data_.Write("later/capture.json", R"({"version": 2})");
  EXPECT_THAT(Do("warpsweep tune later").err, HasSubstr("has version 2"));
  data_.Write("later/capture.json", "{");
  EXPECT_THAT(Do("warpsweep tune later").err, HasSubstr("capture.json is damaged ("));

  EXPECT_GT(Do("warpsweep forget captured --json").json()["files"], 5);
  EXPECT_EQ(Do("warpsweep forget captured --json").json()["files"], 0);
}

TEST_F(Capture, VariablesTablesOfPointersAndSeveralShapesAreReplayed) {
  const nlohmann::json capture = Captured(
      fmt::format("--source {} --kernel '*' -- oddities scale large larger table", kOddities));
  for (const auto& kernel : capture["kernels"])
    EXPECT_THAT(kernel.value("source", ""), HasSubstr("oddities.cu")) << kernel;
  EXPECT_THAT(Text("captured/AddRows.toml"),
              AllOf(HasSubstr("holds_addresses"), HasSubstr("+ 24")));
  // The smallest launch has too little of the time to be kept.
  EXPECT_THAT(Text("captured/Scale.toml"),
              AllOf(HasSubstr("factors"), HasSubstr("calls"), HasSubstr("[0.251, 0.749]"),
                    HasSubstr("ceil_div(n, block_x)")));
  EXPECT_EQ(Do("warpsweep check captured/Scale.toml").code, 0);
}

TEST_F(Capture, PoolsClustersPackedArgumentsAndTensorMapsAreReplayed) {
  Captured(fmt::format("--source {} -o ex -- oddities clusters map", kOddities));
  EXPECT_THAT(Text("ex/Jitter.toml"), HasSubstr("cluster = [2"));
  EXPECT_THAT(
      Text("ex/Unmap.toml"),
      AllOf(HasSubstr(R"("map + 64", sizes = ["32", "8"], strides = ["64"], box = ["16", "4"])"),
            HasSubstr("swizzle = 64, l2_promotion = 128")));
  Captured("-o packed -- oddities packed");
  EXPECT_THAT(Text("packed/Jitter.toml"), HasSubstr("i32(777)"));
}

TEST_F(Capture, WithNoSourceTheCubinIsKept) {
  const nlohmann::json kernel =
      Captured("-- sh -c 'oddities threads & oddities fork scale; wait'")["kernels"][0];
  EXPECT_EQ(kernel["launches"], 33);
  EXPECT_THAT(kernel["notes"].dump(), HasSubstr("only its launch can be tuned"));
  EXPECT_THAT(Text("captured/Scale.toml"), AllOf(HasSubstr("cubin = "), HasSubstr("block_x")));
}

TEST_F(Capture, AKernelThatDoesNotRepeatItselfGetsItsSpreadOrAReason) {
  const auto kernel = [&](const char* act) {
    return Captured(fmt::format("--source {} -- oddities {}", kOddities, act))["kernels"][0].dump();
  };
  EXPECT_THAT(kernel("chaos"), HasSubstr("other values in out on every run"));
  EXPECT_THAT(Files(), IsEmpty());
  EXPECT_THAT(kernel("jitter"), ContainsRegex("out differs by up to 0.009.* tolerance is 0.03"));
}

TEST_F(Capture, WhatCannotBeCapturedIsNamedAndLeavesNoFolder) {
  EXPECT_THAT(Captured("-- oddities host")["kernels"][0]["reason"],
              HasSubstr("pointer to host memory"));
  EXPECT_THAT(Captured("-- oddities graph scale")["kernels"][0]["reason"],
              HasSubstr("while a CUDA graph was being recorded"));
  EXPECT_THAT(Captured("-- oddities allocate")["notes"], ElementsAre("the program ran no kernel"));
  EXPECT_THAT(Captured("-- true")["notes"][0], HasSubstr("did not use CUDA"));
  EXPECT_THAT(Captured("--kernel Nothing -- oddities scale")["notes"][0],
              HasSubstr("no kernel's name has Nothing"));
  EXPECT_EQ(Captured("--rank-only -- oddities scale table scale")["kernels"][0]["launches"], 2);
  const Outcome missing = Do("warpsweep capture -- ./absent");
  EXPECT_NE(missing.code, 0);
  EXPECT_THAT(missing.err, HasSubstr("absent"));

  // A limit on a file's size stands in for a full disk.
  const Outcome full = Do("ulimit -f 200; warpsweep capture -- oddities larger print");
  EXPECT_EQ(full.code, 0);
  EXPECT_EQ(full.out, "printed\n");
  EXPECT_THAT(full.err, HasSubstr("nothing is captured, since its data could not be written"));
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(Capture, TheProgramsEndAndSignalsPassThrough) {
  EXPECT_EQ(Do("warpsweep capture --rank-only -- oddities scale fail").code, 7);
  const Outcome crashed = Do("warpsweep capture -- oddities scale crash");
  EXPECT_EQ(crashed.code, 128 + SIGKILL);
  EXPECT_THAT(crashed.err, HasSubstr("ended by signal 9"));
  EXPECT_THAT(Text("captured/Scale.toml"), Not(IsEmpty()));
  EXPECT_THAT(Do("warpsweep capture -o captured -- oddities print").err,
              HasSubstr("exists already"));

  Running paused(Command("exec warpsweep capture --rank-only -- oddities print pause"),
                 logs_.Path("paused"));
  WaitUntil([&] { return !paused.out().empty(); });
  paused.process().Signal(SIGTERM);
  EXPECT_THAT(paused.Finish().err, HasSubstr("ended by signal 15"));
}

}  // namespace
}  // namespace warpsweep

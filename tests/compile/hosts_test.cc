// These tests give the compile pool a toolkit whose nvcc is a script, and fake cgroup files.

#include <future>
#include <thread>

#include "tests/support/compiling.h"
#include "tests/support/expect.h"
#include "tests/support/fake_cgroups.h"
#include "worker/gpu/compile/compiler_count.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

class OddHost : public testing::Test {
 protected:
  OddHost() {
    const Toolkit real = FindToolkit();
    std::filesystem::create_directories(scratch_.Path("cuda/bin"));
    std::filesystem::create_directory_symlink(real.include, scratch_.Path("cuda/include"));
    std::filesystem::create_directory_symlink(real.nvrtc.parent_path(), scratch_.Path("cuda/lib"));
    setenv("CUDA_HOME", scratch_.Path("cuda").c_str(), 1);
  }

  ~OddHost() override {
    for (const auto& [name, value] : saved_) {
      if (value.empty()) {
        unsetenv(name);
      } else {
        setenv(name, value.c_str(), 1);
      }
    }
  }

  void WriteNvcc(const std::string& script) const {
    std::filesystem::permissions(scratch_.Write("cuda/bin/nvcc", "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  }

  // This nvcc passes the probe. In other compiles it does `first`, names the kernel in its PTX, and
  // then gives NVRTC's cubin.
  void WriteWorkingNvcc(const std::string& first) const {
    CompilePool nvrtc({WorkerProgram(), scratch_.Path("other cache")});
    std::filesystem::copy_file(Fill(nvrtc).kernel.binary_path(), scratch_.Path("cuda/bin/cubin"));
    WriteNvcc(
        R"(case "$*" in *probe.cu*) printf 'warpsweep release 13.9.1' >warpsweep_binary; exit ;;
*--cubin*) cat ${0%/*}/cubin >warpsweep_binary; exit ;; esac
)" + first +
        "\necho '.u64 warpsweep_addresses_0[1] = {_Z4FillPi};' >warpsweep_probed.ptx\n");
  }

  CompilePool::Options Options(int compilers = 1) const {
    return {.program = WorkerProgram(),
            .cache = scratch_.Path("cache"),
            .compilers = compilers,
            .cgroups = cgroups_.Read()};
  }

  static Compiled Fill(CompilePool& pool, const std::string& comment = "") {
    const Source source{.name = "fill",
                        .text = "__global__ void Fill(int* out) { *out = 1; }  // " + comment,
                        .by_nvcc = true};
    return pool.Compile(source, 90, {{"Fill"}})[0];
  }

  static std::string Reason(const Compiled& compiled) {
    return compiled.failure ? compiled.failure->reason() : "";
  }

  const std::vector<std::pair<const char*, std::string>> saved_{
      {"CUDA_HOME", GetEnv("CUDA_HOME")}, {"LD_LIBRARY_PATH", GetEnv("LD_LIBRARY_PATH")}};
  Scratch scratch_;
  FakeCgroups cgroups_;
};

TEST(NvccProbe, TheRealNvccPassesAndGivesItsVersion) {
  const NvccProbe probe = ProbeNvcc(FindToolkit());
  EXPECT_THAT(probe.version, testing::MatchesRegex(R"(13\.[0-9]+\.[0-9]+)")) << probe.fault;
}

TEST_F(OddHost, AnNvccThatOnlyPreprocessesGivesWayToNvrtcWithANote) {
  EXPECT_EQ(CompilePool(Options()).nvcc_note(), "");
  WriteNvcc(
      R"(case "$*" in -E*) echo release=13,0,88; exit ;; esac; echo 'cicc: not found' >&2; exit 127)");
  CompilePool pool(Options());
  EXPECT_EQ(pool.Toolchain(90).nvcc(), "");
  EXPECT_THAT(pool.nvcc_note(),
              testing::EndsWith("cannot compile a small kernel: cicc: not found"));
  EXPECT_EQ(Reason(Fill(pool)), "");

  link::RunReply probe;
  probe.add_gpus()->set_arch("sm_90");
  v1::Lease lease;
  *lease.mutable_problem() = MakeProblem("reduce");
  lease.mutable_confirm();
  v1::Variant base;
  base.set_name(kBase);
  const Program program =
      GpuDevice(probe, {.program = "/bin/true"}, pool, 1).Build(lease, {base}, {}).at(0);
  EXPECT_FALSE(program.failure);
  EXPECT_THAT(program.notes, testing::ElementsAre(pool.nvcc_note()));
}

TEST_F(OddHost, APassedProbeStandsUntilNvccChanges) {
  const std::filesystem::path nvcc = scratch_.Path("cuda/bin/nvcc");
  // The second try covers a period that ends between the two probes.
  std::string version;
  for (int tries = 0; tries < 2 && version.empty(); ++tries) {
    WriteNvcc("printf 'warpsweep release 13.9.1' >warpsweep_binary");
    const auto written = std::filesystem::last_write_time(nvcc);
    ASSERT_TRUE(CompilePool(Options()).has_nvcc());
    WriteNvcc("exit 1");
    std::filesystem::last_write_time(nvcc, written);
    version = CompilePool(Options()).Toolchain(90).nvcc();
  }
  EXPECT_EQ(version, "13.9.1");
  std::filesystem::last_write_time(
      nvcc, std::filesystem::last_write_time(nvcc) + std::chrono::seconds(1));
  EXPECT_FALSE(CompilePool(Options()).has_nvcc());
}

TEST_F(OddHost, CompilersKeepTheFoldersOfLibrariesAndNoOthers) {
  std::filesystem::create_directory(scratch_.Path("libs"));
  scratch_.Write("libs/libisl.so.23", "");
  WriteWorkingNvcc(R"(cat "$LD_LIBRARY_PATH/libisl.so.23" || exit 1)");
  setenv("LD_LIBRARY_PATH",
         (":.:" + scratch_.Path("libs") + ":" + scratch_.Path("") + ":/none").c_str(), 1);
  CompilePool pool(Options());
  ASSERT_EQ(pool.Toolchain(90).nvcc(), "13.9.1");
  EXPECT_EQ(Reason(Fill(pool)), "");
}

TEST_F(OddHost, AKilledCompileIsRetriedWithNoOtherCompilerAlive) {
  WriteWorkingNvcc("sleep 1; if grep -q hungry device.cu && mkdir ../killed; then kill -9 $$; fi");
  CompilePool pool(Options(2));
  auto other = std::async(std::launch::async, [&] { return Fill(pool, "other"); });
  EXPECT_EQ(Reason(Fill(pool)), "");
  EXPECT_EQ(Reason(other.get()), "");
  ASSERT_EQ(SignalCompilers(0).size(), 2);
  EXPECT_EQ(Reason(Fill(pool, "hungry")), "");
  EXPECT_EQ(SignalCompilers(0).size(), 1);
}

TEST_F(OddHost, AVariantThatIsKilledAloneTooIsToldOfMemory) {
  WriteWorkingNvcc("exit 137");
  CompilePool pool(Options());
  const Compiled compiled = Fill(pool);
  EXPECT_THAT(Reason(compiled), HasSubstr("give the worker more memory"));
  EXPECT_FALSE(compiled.settled);
}

TEST_F(OddHost, AKilledStepOfTheHostCompilerShowsInTheCgroup) {
  WriteWorkingNvcc("sleep 0.3; if mkdir ../failed; then echo error; exit 1; fi; rmdir ../failed");
  const std::string events = "sys/fs/cgroup/jobs/7/memory.events";
  cgroups_.Write(events, "oom_kill 0\n");
  CompilePool pool(Options());
  {
    const std::jthread killer([&](const std::stop_token& stop) {
      for (int kills = 1; !stop.stop_requested(); ++kills) {
        cgroups_.Write(events, fmt::format("oom_kill {}\n", kills));
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    });
    EXPECT_EQ(Reason(Fill(pool)), "");
  }
  EXPECT_EQ(Reason(Fill(pool, "with no kill")), "nvcc: error");
}

TEST_F(OddHost, TheNumberOfCompilersFollowsCoresAndMemory) {
  cgroups_.Write("sys/fs/cgroup/jobs/memory.max", "3221225472\n");
  EXPECT_EQ(CompilersThatFit(true, cgroups_.Read(), 64), 2);
  EXPECT_EQ(CompilersThatFit(false, cgroups_.Read(), 64), 4);
  EXPECT_EQ(CompilersThatFit(false, cgroups_.Read(), 3), 3);
  cgroups_.Write("sys/fs/cgroup/jobs/memory.max", "268435456\n");
  EXPECT_EQ(CompilePool(Options(CompilePool::kAsManyAsFit)).size(), 1);
  EXPECT_EQ(CompilePool(Options(5)).size(), 5);
}

}  // namespace
}  // namespace warpsweep

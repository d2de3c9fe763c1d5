// The real NVRTC, in real compiler processes. No GPU is needed.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <future>

#include "core/results/result.h"
#include "core/text.h"
#include "tests/support/compiling.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

const Source kSource{.name = "fill", .text = R"(
template <int N> __global__ void Fill(int* out) {
  static_assert(N != 13, "unlucky");
  *out = N / 2;
})"};

class Compiling : public testing::Test {
 protected:
  CompilePool::Options Options() const { return {WorkerProgram(), scratch_.Path("cache"), 1}; }

  static std::string Log(const std::optional<v1::Failure>& failure) {
    return failure ? Word(failure->status()) + ": " + failure->log() : "";
  }

  Scratch scratch_;
};

TEST_F(Compiling, EveryScanAlgorithmGivesCodeOfItsOwn) {
  CompilePool pool(Options());
  std::vector<v1::Variant> scans = VariantsIn("scan", Lookback("0:7"));
  scans.push_back(VariantsIn("scan", Lookahead())[0]);
  scans.emplace_back().set_name(kBase);
  std::vector<Program> programs =
      BuildPrograms(pool, MakeProblem("scan", "i8", "8"), 90, scans, false);
  programs.push_back(BuildPrograms(pool, MakeProblem("scan", "f64"), 80, {scans[3]}, true)[0]);
  std::set<std::string> codes;
  for (const Program& program : programs) {
    EXPECT_EQ(Log(program.failure), "") << program.variant.name();
    codes.insert(Split(program.behaviour, ' ')[0]);
  }
  EXPECT_EQ(codes.size(), programs.size());
}

TEST_F(Compiling, LegalityAgreesWithTheCompilerAtTheEdgeOfSharedMemory) {
  CompilePool pool(Options());
  const Family& scan = GetFamily("scan");
  const v1::Problem problem = MakeProblem("scan");
  for (const auto& [items, threads] : {std::pair(24, 480), {24, 512}, {16, 736}, {16, 768}}) {
    Ranges ranges = Lookback();
    ranges["ipt"] = std::to_string(items);
    ranges["tpb"] = std::to_string(threads);
    // An illegal variant has no selector, so a legal one's is given the tile.
    std::string selector = scan.Resolve(problem, VariantsIn("scan", Lookback())[0])->selector;
    selector.replace(selector.find("19, 288"), 7, fmt::format("{}, {}", items, threads));
    const Symbols symbols = scan.KernelSymbols(problem, selector);
    const auto failure = pool.Compile(scan.SourceOf(problem), 90, {symbols})[0].failure;
    EXPECT_EQ(scan.Resolve(problem, VariantsIn("scan", ranges)[0]).has_value(), !failure)
        << threads;
    if (failure) {
      EXPECT_THAT(failure->reason(), HasSubstr("Entry function uses too much shared data"));
    }
  }
}

TEST_F(Compiling, ABadUnitCostsOnlyItselfAndEqualCodeHashesEqually) {
  const auto units = CompilePool(Options()).Compile(
      kSource, 90, {{"Fill<2>"}, {"Fill<13>"}, {"Fill<3>"}, {"Fill<4>"}});
  EXPECT_THAT(Log(units[1].failure),
              testing::AllOf(HasSubstr("compile_failed"), HasSubstr("unlucky")));
  EXPECT_EQ(Log(units[3].failure), "");
  EXPECT_EQ(units[0].kernel.code_sha256(), units[2].kernel.code_sha256());
  EXPECT_NE(units[0].kernel.code_sha256(), units[3].kernel.code_sha256());
}

TEST_F(Compiling, TheCacheOutlivesThePoolAndSurvivesDamage) {
  const auto compile = [&](int arch) {
    return CompilePool(Options()).Compile(kSource, arch, {{"Fill<2>"}})[0];
  };
  const Compiled first = compile(90);
  EXPECT_GT(first.seconds, 0);
  EXPECT_EQ(compile(90).seconds, 0);
  EXPECT_GT(compile(80).seconds, 0);
  ReplaceFile(first.kernel.binary_path(), "damaged");
  const Compiled again = compile(90);
  EXPECT_GT(again.seconds, 0);
  EXPECT_EQ(again.kernel.code_sha256(), first.kernel.code_sha256());
}

TEST_F(Compiling, TheCacheIsCutToItsSizeFromWhatWasUsedLongestAgo) {
  namespace fs = std::filesystem;
  const auto compile = [&](const std::string& name, uint64_t bytes) {
    CompilePool::Options options = Options();
    options.cache_bytes = bytes;
    return CompilePool(options).Compile(kSource, 90, {{name}})[0];
  };
  const Compiled idle = compile("Fill<2>", UINT64_MAX);
  compile("Fill<4>", UINT64_MAX);
  const std::string other = scratch_.Write("cache/notes.txt", "not ours");
  for (const auto& entry : fs::directory_iterator(scratch_.Path("cache")))
    fs::last_write_time(entry, entry.last_write_time() - std::chrono::hours(2));
  compile("Fill<4>", UINT64_MAX);
  compile("Fill<6>", 1);
  EXPECT_FALSE(fs::exists(idle.kernel.binary_path()));
  EXPECT_TRUE(fs::exists(other));
  EXPECT_EQ(compile("Fill<4>", UINT64_MAX).seconds, 0);
}

TEST_F(Compiling, ThreadsThatWantTheSameKernelCompileItOnce) {
  CompilePool::Options options = Options();
  options.compilers = 3;
  CompilePool pool(options);
  std::vector<std::future<double>> seconds(6);
  for (auto& each : seconds) {
    each = std::async(std::launch::async,
                      [&] { return pool.Compile(kSource, 90, {{"Fill<2>"}})[0].seconds; });
  }
  EXPECT_EQ(std::ranges::count_if(seconds, [](auto& each) { return each.get() > 0; }), 1);
}

TEST_F(Compiling, AStalledOrKilledCompilerIsReplaced) {
  CompilePool::Options options = Options();
  options.limit_seconds = 3;
  CompilePool pool(options);
  EXPECT_EQ(Log(pool.Compile(kSource, 90, {{"Fill<1>"}})[0].failure), "");
  SignalCompilers(SIGSTOP);
  EXPECT_THAT(Log(pool.Compile(kSource, 90, {{"Fill<2>"}})[0].failure),
              HasSubstr("did not finish in 3 s"));
  EXPECT_EQ(Log(pool.Compile(kSource, 90, {{"Fill<3>"}})[0].failure), "");
  // A signal to a whole Slurm job is the supervisor's to act on.
  const auto compilers = SignalCompilers(SIGTERM);
  EXPECT_EQ(Log(pool.Compile(kSource, 90, {{"Fill<5>"}})[0].failure), "");
  EXPECT_EQ(SignalCompilers(0), compilers);
  // The variant is not to blame for a compiler that dies once.
  SignalCompilers(SIGKILL);
  EXPECT_EQ(Log(pool.Compile(kSource, 90, {{"Fill<4>"}})[0].failure), "");
}

TEST_F(Compiling, ASourceCannotIncludeTheWorkersFiles) {
  CompilePool pool(Options());
  const std::string source =
      "#include \"" + scratch_.Write("private.h", "confidential words\n") + "\"\n";
  const std::string log = Log(pool.Compile({.text = source}, 90, {{}})[0].failure);
  if (!pool.sandboxed()) GTEST_SKIP() << "this Linux kernel has no Landlock";
  EXPECT_THAT(log, HasSubstr("cannot open source file"));
  EXPECT_THAT(log, testing::Not(HasSubstr("confidential")));
}

// From this thread and the processes that it starts, as some containers' profiles do.
bool HideLandlock() {
  std::array<sock_filter, 4> filter{{
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_landlock_create_ruleset},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOSYS},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
  }};
  const sock_fprog program{filter.size(), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST_F(Compiling, WithoutLandlockAUsersSourceIsCompiledOnlyIfThatIsAllowed) {
  const auto compile = [&](bool by_user, bool allowed, const std::string& name) -> std::string {
    CompilePool::Options options = Options();
    options.allow_unconfined = allowed;
    Source source = kSource;
    source.by_user = by_user;
    try {
      return Log(CompilePool(options).Compile(source, 90, {{name}})[0].failure);
    } catch (const Error& error) {
      return error.what();
    }
  };
  const std::jthread filtered([&] {
    if (!HideLandlock()) GTEST_SKIP() << "this Linux kernel has no seccomp filters";
    EXPECT_THAT(compile(true, false, "Fill<1>"), HasSubstr("with --allow-unconfined"));
    EXPECT_EQ(compile(true, true, "Fill<2>"), "");
    EXPECT_EQ(compile(false, false, "Fill<4>"), "");
  });
}

}  // namespace
}  // namespace warpsweep

// Real compilers, with a real coordinator and a real compile-only worker between them.

#include <future>

#include "core/hash.h"
#include "formats/spec/spec_file.h"
#include "tests/cli/command.h"
#include "tests/support/compiling.h"
#include "worker/gpu/family_build.h"
#include "worker/gpu/farm/portable.h"
#include "worker/gpu/spec/build.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

const Source kShared{.name = "shared", .text = R"(
template <int N> __global__ void Put(int* out) {
  static_assert(N != 13, "unlucky");
  *out = N;
})"};

class Farming : public CommandTest {
 protected:
  // With `broken`, any compile on this machine fails.
  CompilePool::Options Options(const std::string& cache, bool broken = false) const {
    return {.program = broken ? "/bin/false" : WorkerProgram(),
            .cache = data_.Path(cache),
            .farm = std::make_shared<Farm>(address_, Credentials())};
  }

  static Compiled Put(CompilePool& pool, int n) {
    return pool.Compile(kShared, 90, {{fmt::format("Put<{}>", n)}}).at(0);
  }

  const std::string address_ = Serve("")["address"];
};

TEST_F(Farming, NoKernelIsCompiledTwiceInAFleet) {
  CompilePool first(Options("first"));
  const Compiled made = Put(first, 1);
  ASSERT_GT(made.seconds, 0);
  ASSERT_TRUE(Put(first, 13).failure);

  CompilePool second(Options("second", /*broken=*/true));
  const Compiled found = Put(second, 1);
  ASSERT_FALSE(found.failure) << found.failure->reason();
  EXPECT_EQ(found.seconds, 0);
  EXPECT_THAT(found.kernel.binary_path(), HasSubstr("/second/"));
  EXPECT_EQ(ReadBytes(found.kernel.binary_path()), ReadBytes(made.kernel.binary_path()));
  EXPECT_THAT(Put(second, 13).failure.value().reason(), HasSubstr("unlucky"));
  EXPECT_TRUE(Put(second, 2).failure);

  server_.reset();
  EXPECT_FALSE(Put(first, 3).failure);
}

TEST_F(Farming, ACompileOnlyWorkerTakesWhatCannotStartHere) {
  const auto worker = Start(
      "worker --compile-only --allow-unconfined --compilers 2 --cache @farm --server " + address_);
  const auto listed = [&] { return Json("workers --server " + address_)["workers"]; };
  WaitUntil([&] { return !listed().empty(); });
  EXPECT_EQ(listed()[0]["compile_only"], true);

  CompilePool pool(Options("own"));
  ASSERT_FALSE(Put(pool, 0).failure);
  // The pool's one compiler is now stuck, so every other compile must go out.
  ASSERT_EQ(SignalCompilers(SIGSTOP).size(), 1);
  std::vector<std::future<Compiled>> compiles;
  for (int n = 11; n < 16; ++n)
    compiles.push_back(std::async(std::launch::async, Put, std::ref(pool), n));
  WaitUntil([&] {
    return std::ranges::count_if(compiles, [](auto& each) {
             return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
           }) >= 4;
  });
  SignalCompilers(SIGCONT);
  for (int n = 11; std::future<Compiled>& compile : compiles)
    EXPECT_EQ(compile.get().failure.has_value(), n++ == 13);

  worker->process().Signal(SIGTERM);
  EXPECT_EQ(worker->Finish().code, 0);
  EXPECT_TRUE(listed().empty());
  EXPECT_THAT(Run("worker --compile-only --device 0 --server " + address_).err,
              HasSubstr("runs nothing"));
}

TEST(Portability, OnlyCubinsWithASpecsOptionsTravel) {
  const Scratch scratch;
  scratch.Write("k.cu", "__global__ void k(float* y) { *y = N; }\n");
  const std::string toml =
      "source = 'k.cu'\nkernel = 'k'\ngrid = 1\nblock = 32\nparams.N = [1, 2]\nmax_registers = 40\n"
      "options = '-O3 --use_fast_math -lineinfo -DA=\"b c\" -Xptxas -O2 -Xcompiler -ffast-math "
      "--extended-lambda'\n"
      "buffers.y = { type = 'f32', size = 1 }\n";
  const Spec spec = ReadSpec(scratch.Write("k.toml", toml)).spec;
  const SpecRequests requests(spec, 90, "", "");
  EXPECT_TRUE(IsPortable(requests.Make(spec.Compile(spec.base()), false)));
  const link::CompileRequest good = requests.Make(spec.Compile(spec.base()), true);
  EXPECT_TRUE(IsPortable(good));
  const auto with = [&](const std::function<void(link::CompileRequest&)>& change) {
    link::CompileRequest request = good;
    change(request);
    return IsPortable(request);
  };
  for (const char* option : {"--run", "-ccbin=sh", "--compiler-options=-wrapper,sh", "-o=x",
                             "-DA=`b`", "--std=c++17 --run"})
    EXPECT_FALSE(with([&](auto& request) { request.add_options(option); })) << option;
  EXPECT_FALSE(with([](auto& request) { request.mutable_user()->set_host_code(true); }));
  EXPECT_FALSE(with([](auto& request) { request.mutable_user()->set_target("sm_90;sh"); }));
  EXPECT_FALSE(with([](auto& request) { request.set_library(true); }));
  EXPECT_FALSE(with([](auto& request) { request.set_tree_folder("/"); }));

  // A reply must be a cubin, whatever it says of itself.
  link::CompileReply reply;
  reply.set_binary(ReadBytes("/bin/false").value());
  EXPECT_FALSE(IsUsable(good, reply));
}

TEST(Portability, EveryFamilyThatNvrtcBuildsTravels) {
  int quick = 0;
  for (const Family* family : Families()) {
    if (!family->info().quick) continue;
    ++quick;
    const Source source = family->SourceOf(MakeProblem(family->info().name, "f32"));
    link::CompileRequest request;
    request.set_source(source.text);
    request.mutable_options()->Assign(source.options.begin(), source.options.end());
    for (const auto& [name, text] : source.headers) {
      request.add_headers()->set_name(name);
      request.mutable_headers()->rbegin()->set_text(text);
    }
    EXPECT_TRUE(IsPortable(request)) << family->info().name;
  }
  EXPECT_GE(quick, 5);
}

TEST(DraftBuilds, AreOtherCodeAndNeverTheBase) {
  const Scratch scratch;
  CompilePool pool({WorkerProgram(), scratch.Path("cache"), 2});
  const Spec spec = ReadSpec(WARPSWEEP_SOURCE_DIR "/examples/convolution/convolution.toml").spec;
  SpecBuilder builder(pool, spec, 90, "");
  SpecBuilder::Order order{{spec.Spread(1).at(0), spec.base()}, spec.Workloads()};
  const std::vector<Program> full = builder.Build(order);
  order.drafts = true;
  const std::vector<Program> drafts = builder.Build(order);
  ASSERT_FALSE(drafts[0].failure);
  EXPECT_TRUE(drafts[0].draft);
  EXPECT_NE(drafts[0].behaviour, full[0].behaviour);
  EXPECT_NE(drafts[0].kernel, full[0].kernel);
  EXPECT_FALSE(drafts[1].draft || full[0].draft);
  EXPECT_EQ(drafts[1].behaviour, full[1].behaviour);
}

}  // namespace
}  // namespace warpsweep

// Users' own kernels through the real NVRTC. No GPU is needed.

#include <gmock/gmock.h>

#include "core/text.h"
#include "formats/spec/spec_file.h"
#include "tests/support/compiling.h"
#include "tests/support/scratch.h"
#include "worker/gpu/spec/build.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

class OwnKernels : public testing::Test {
 protected:
  // Every variant, in order. `rest` follows a launch of the kernel k.
  std::vector<Program> Build(const std::string& source, const std::string& rest) {
    scratch_.Write("k.cu", source);
    const Spec spec =
        ReadSpec(scratch_.Write(
                     "k.toml", "source = 'k.cu'\nkernel = 'k'\nblock = 32\ncheck = false\n" + rest))
            .spec;
    std::vector<v1::Variant> variants;
    const Algorithm& algorithm = spec.space().algorithms().front();
    variants.reserve(algorithm.size());
    for (uint64_t i = 0; i < algorithm.size(); ++i)
      variants.push_back(spec.space().ToVariant({0, algorithm.At(i)}));
    return BuildOwnPrograms(pool_, spec, 90, variants, spec.Workloads());
  }

  static std::string Log(const Program& program) {
    return program.failure ? program.failure->reason() + program.failure->log() : "";
  }

  Scratch scratch_;
  CompilePool pool_{{WorkerProgram(), scratch_.Path("cache"), 2}};
};

TEST_F(OwnKernels, EveryExampleCompiles) {
  for (const std::string name :
       {"saxpy/saxpy.toml", "saxpy/ktt.json", "saxpy/kernel_tuner.json", "stream/stream.toml",
        "bitonic/bitonic.toml", "convolution/convolution.toml", "neighbours/neighbours.toml"}) {
    const Spec spec = ReadSpec(WARPSWEEP_SOURCE_DIR "/examples/" + name).spec;
    EXPECT_EQ(Log(BuildOwnPrograms(pool_, spec, 90, {spec.base()}, spec.Workloads())[0]), "")
        << name;
    EXPECT_GT(BuildReference(pool_, spec, 90).lowered_size(), 0) << name;
  }
}

TEST_F(OwnKernels, AnErrorNamesTheUsersFileAndLine) {
  const auto programs =
      Build("#include <cuda_fp16.h>\n\nstatic_assert(n != 2, \"unlucky\");\n__global__ void k() {}",
            "grid = '6 // (3 - n)'\nparams.n = '1:3'");
  EXPECT_EQ(Log(programs[0]), "");
  EXPECT_THAT(Log(programs[1]), HasSubstr("k.cu(3): error"));
  EXPECT_THAT(Log(programs[2]), HasSubstr("k.toml:5"));
}

TEST_F(OwnKernels, VariantsBehaveAlikeOnlyIfCodeDataAndLaunchesAreEqual) {
  const auto distinct = [&](const std::string& source, const std::string& grid = "1") {
    const auto programs = Build(source, "params.n = [1, 2]\ngrid = '" + grid + "'");
    EXPECT_EQ(Log(programs[0]) + Log(programs[1]), "");
    return programs[0].behaviour != programs[1].behaviour;
  };
  EXPECT_FALSE(distinct("__global__ void k(int* p) { *p = n / 3; }"));
  EXPECT_TRUE(distinct("__global__ void k(int* p) { *p = n / 3; }", "n"));
  EXPECT_TRUE(
      distinct("__constant__ int c[] = {n, 0};\n__global__ void k(int* p) { *p = c[*p]; }"));
  EXPECT_TRUE(distinct("__device__ int g = n;\n__global__ void k(int* p) { *p = g; }"));
  EXPECT_TRUE(distinct("__global__ void __cluster_dims__(n, 1, 1) k(int* p) { *p = 1; }"));
}

TEST_F(OwnKernels, RunTimeValuesShareOneCompile) {
  const auto programs =
      Build("__global__ void k() {}", "grid = 'n'\nparams.n = { values = '1:4', as = 'runtime' }");
  EXPECT_EQ(std::ranges::count_if(programs, [](const Program& p) { return p.compile_seconds > 0; }),
            1);
}

TEST_F(OwnKernels, ASourceWrittenForNvccCompiles) {
  EXPECT_EQ(
      Log(Build(
          "// Not UTF-8: \xe9\n"
          R"(
#include <cuda.h>
#include <cuda_runtime.h>
#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
template <class T> concept Wide = sizeof(T) > 4;
__global__ void k(float* p) {
  static_assert(Wide<std::uint64_t> && std::is_same_v<uint32_t, unsigned>);
  *p = std::sqrt(*p) + sqrtf(FLT_MAX) + std::numeric_limits<float>::min();
  assert(p);
  printf("%d", n);
  asm volatile("wgmma.fence.sync.aligned;");
})",
          "grid = 1\nparams.n = 1\narch = 'sm_90a'\noptions = '-std=c++20'\nmax_registers = 64")
              [0]),
      "");
}

}  // namespace
}  // namespace warpsweep

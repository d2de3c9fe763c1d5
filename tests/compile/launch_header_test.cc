// Headers that hold a kernel's variants and launch them must build with plain nvcc.

#include "tests/support/launch_header.h"

#include <gmock/gmock.h>

#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace warpsweep {
namespace {

void ExpectLinks(const Scratch& scratch, const std::string& header, const std::string& program) {
  scratch.Write("tuned.cuh", header);
  const std::string command =
      fmt::format("{} -std=c++17 -arch=sm_90 -Werror all-warnings {} {} -o {}", WARPSWEEP_NVCC,
                  scratch.Write("main.cu", program),
                  scratch.Write("other.cu", "#include \"tuned.cuh\"\n"), scratch.Path("program"));
  // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the command is the test's own.
  EXPECT_EQ(std::system(command.c_str()), 0) << header;
}

TEST(LaunchHeader, CopiesWhatVariesAndSharesTheRest) {
  const Scratch scratch;
  scratch.Write("types.h", "#pragma once\nstruct Scale { float by; };\n");
  scratch.Write("tile.h", "#pragma once\n#define ITEMS 1\nconstexpr int kItems = ITEMS * WIDTH;\n");
  scratch.Write("k.cu", R"(#include <cuda_fp16.h>
#include "types.h"
#include "tile.h"
#include "tile.h"
extern "C" __global__ void k(float* y, Scale scale, int per_block) { y[0] = scale.by * kItems * per_block; }
int main() { return 1; })");
  const std::string header = LaunchHeader(scratch.Write("k.toml", R"toml(source = "k.cu"
kernel = "k"
args = ["y", { by = "f32(2)" }, "i32(ITEMS * 32)"]
block = 32
grid = "min(sm_count, ceil_div(N, ITEMS))"
shared = "N % 7"
params.ITEMS = [1, 2]
macros.WIDTH = "W"
workloads = [{ W = 2, N = 100 }, { W = 4, N = 200 }]
buffers.y = { type = "f32", size = "N" })toml"));
  EXPECT_THAT(header, testing::HasSubstr("copy_3"));
  EXPECT_THAT(header, testing::Not(testing::HasSubstr("copy_4")));
  ExpectLinks(scratch, header, R"(#define N 5
#define ITEMS 77
#include "tuned.cuh"
static_assert(N == 5 && ITEMS == 77);
int main() { return tuned::Launch({2, 100}, nullptr, static_cast<float*>(nullptr), Scale{2}); })");
}

TEST(LaunchHeader, SaysWhyItCannotLaunchSeveralSteps) {
  EXPECT_THAT([] { LaunchHeader(WARPSWEEP_SOURCE_DIR "/examples/bitonic/bitonic.toml"); },
              RefusesWith("a header cannot launch this"));
}

}  // namespace
}  // namespace warpsweep

// tests/capture runs this program on a simulated driver. Here it meets NVIDIA's driver and CUPTI.

#include <fmt/format.h>

#include "core/embedded.h"
#include "tests/cli/command.h"
#include "tests/gpu/gpu_test.h"

namespace warpsweep {

std::span<const EmbeddedFile> CapturedProgram();

namespace {

using CapturedOnGpu = WithGpu<CommandTest>;

TEST_F(CapturedOnGpu, EveryKindOfLaunchAndMemoryIsReplayed) {
  const Outcome built =
      Tool({FindToolkit().nvcc, fmt::format("-arch=sm_{}", Arch()), "-std=c++17", "-o",
            data_.Path("oddities"),
            data_.Write("oddities.cu", std::string(CapturedProgram().front().text)), "-lcuda"});
  ASSERT_EQ(built.code, 0) << built.err;

  std::vector<std::pair<std::string, std::string>> signs{{"scale", "factors"},
                                                         {"table", "holds_addresses"},
                                                         {"packed", "i32(777)"},
                                                         {"threads", "in 32 launches"},
                                                         {"jitter", "atol"}};
  if (Arch() >= 90)
    signs.insert(signs.end(), {{"clusters", "cluster = [2"}, {"map", "swizzle = 64"}});
  for (const auto& [act, sign] : signs) {
    const Outcome captured =
        Shell(fmt::format("$0 capture -o {0} -- ./oddities {0} && cat {0}/*.toml", act));
    EXPECT_THAT(captured.out, testing::HasSubstr(sign)) << captured.err;
  }
  EXPECT_THAT(Shell("$0 capture -- ./oddities host").err,
              testing::HasSubstr("pointer to host memory"));
}

}  // namespace
}  // namespace warpsweep

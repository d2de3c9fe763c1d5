// The keys that captures brought to specs.

#include <zstd.h>

#include "os/loan.h"
#include "spec/code/kernel_sites.h"
#include "spec/data/relocation.h"
#include "tests/spec/job.h"

namespace warpsweep {
namespace {

using testing::ElementsAre;

using CapturedKeys = JobTest;

std::string Packed(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return packed;
}

TEST_F(CapturedKeys, EachWorkloadCanHaveAPackedFileOfItsOwn) {
  scratch_.Write("a.zst", Packed("\1\2"));
  scratch_.Write("b.zst", Packed("\3\4\5"));
  const std::string text =
      kJob + "workloads.launch = [0, 1]\nbuffers.x = { type = 'u8', file = ['a.zst', 'b.zst'] }\n";
  const LoadedSpec loaded = Load(text);
  const spec::Buffer second = BaseProgram(text).buffers.at(1);
  EXPECT_THAT(FileElements<uint8_t>(loaded, second.fill.value(), second.count),
              ElementsAre(3, 4, 5));

  ExpectRefusal(Replaced(text, "[0, 1]", "[0, 1, 2]"), "2 files for 3 workloads");
  ExpectRefusal(Replaced(text, "'u8'", "'u16'"), "3 bytes are no array of u16");
  scratch_.Write("b.zst", "plain");
  ExpectRefusal(text, "no Zstandard file");
}

TEST_F(CapturedKeys, ALoanHasTheSizeOfItsArrayAndIsNoDataForOtherWorkers) {
  const Loan loan{.bytes = 4000};
  scratch_.Write("a.bin", std::string(Loan::kMark) +
                              std::string(reinterpret_cast<const char*>(&loan), sizeof loan));
  const std::string text = kJob + "buffers.x = { type = 'f32', file = 'a.bin' }\n";
  const spec::Buffer buffer = BaseProgram(text).buffers.at(1);
  EXPECT_EQ(buffer.count, 1000);
  EXPECT_THROW(FileElements<float>(Load(text), buffer.fill.value(), 1), Error);
}

TEST_F(CapturedKeys, APackedFileThatIsCutShortIsNotReadAsWhole) {
  std::string numbers;
  for (int i = 0; i < 1000; ++i) numbers += std::to_string(i * i);
  scratch_.Write("a.zst", Packed(numbers).substr(0, 200));
  const std::string text = kJob + "buffers.x = { type = 'u8', file = 'a.zst' }\n";
  EXPECT_THROW(FileElements<uint8_t>(Load(text), BaseProgram(text).buffers.at(1).fill.value(),
                                     numbers.size()),
               Error);
}

TEST_F(CapturedKeys, TheCarveoutFollowsAParameterWithinItsRange) {
  EXPECT_EQ(LaunchAt(BaseProgram("carveout = 'tpb'\n" + kJob)).carveout, 64);
  EXPECT_EQ(LaunchAt(BaseProgram("carveout = -1\n" + kJob)).carveout, std::nullopt);
  ExpectRefusal("carveout = 101\n" + kJob, "100");
  scratch_.Write("k.cubin", "text");
  ExpectRefusal(Replaced(kJob, "source = \"k.cu\"", "cubin = 'k.cubin'"), "is no cubin");
}

TEST(LaunchBounds, ReplaceTheKernelsOwnInEveryDeclarationAndKeepTheLines) {
  const std::string source =
      "__global__ void k(int);\n__global__ void __launch_bounds__(64,\n 2) k(int) {}\n"
      "__global__ void __launch_bounds__(7) other() {} // __global__ void k()\n";
  const std::vector<std::string> lines = Split(spec::WithLaunchBounds(source, "k", "128, 4"), '\n');
  ASSERT_EQ(lines.size(), Split(source, '\n').size());
  EXPECT_THAT(lines[0], testing::HasSubstr("__launch_bounds__(128, 4)"));
  EXPECT_THAT(lines[1] + lines[2], testing::AllOf(testing::HasSubstr("(128, 4)"),
                                                  testing::Not(testing::HasSubstr("64"))));
  EXPECT_EQ(lines[3], Split(source, '\n')[3]);
}

TEST(Relocations, MovePointersIntoABufferOrJustPastItAndNothingElse) {
  const spec::Relocation relocation(
      {{.bytes = 16, .address = 1000}, {.bytes = 8}, {.bytes = 8, .address = 1016}},
      {5000, 6000, 7000});
  std::vector<uint64_t> words{0, 999, 1000, 1015, 1016, 1024, 1025};
  relocation.Apply(std::as_writable_bytes(std::span(words)));
  EXPECT_THAT(words, ElementsAre(0, 999, 5000, 5015, 7000, 7008, 1025));
}

}  // namespace
}  // namespace warpsweep

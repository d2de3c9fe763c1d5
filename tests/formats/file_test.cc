#include "formats/file.h"

#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace warpsweep {
namespace {

TEST(File, GzipIsWrittenByNameAndReadByContent) {
  const Scratch scratch;
  WriteTextFile(scratch.Path("a.gz"), "text");
  EXPECT_THAT(scratch.Read("a.gz"), testing::StartsWith("\x1f\x8b"));
  EXPECT_EQ(ReadTextFile(scratch.Write("renamed", scratch.Read("a.gz"))), "text");
  WriteTextFile(scratch.Path("plain"), "text");
  EXPECT_EQ(scratch.Read("plain"), "text");
}

TEST(File, RefusesWhatIsMissingCutShortOrTooLarge) {
  const Scratch scratch;
  EXPECT_THAT([&] { ReadTextFile(scratch.Path("none")); }, RefusesWith("No such file"));
  WriteTextFile(scratch.Path("a.gz"), std::string(size_t{3} << 20, 'x'));
  EXPECT_THAT([&] { ReadTextFile(scratch.Path("a.gz"), 1 << 20); }, RefusesWith("limit of 1 MiB"));
  const std::string cut = scratch.Write("cut.gz", scratch.Read("a.gz").substr(0, 500));
  EXPECT_THAT([&] { ReadTextFile(cut); }, RefusesWith("cut short"));
}

TEST(File, AReplacedFileKeepsItsPermissions) {
  const Scratch scratch;
  const std::string path = scratch.Write("private", "old");
  const auto own = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  std::filesystem::permissions(path, own);
  WriteTextFile(path, "new");
  EXPECT_EQ(std::filesystem::status(path).permissions(), own);
}

}  // namespace
}  // namespace warpsweep

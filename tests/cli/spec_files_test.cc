// Commands that take a spec, a T1 file or a source.

#include <gmock/gmock.h>

#include "tests/cli/command.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

class SpecFiles : public CommandTest {
 protected:
  std::string spec_ = data_.Write("tile.toml", R"(
source = "absent.cu"
kernel = "tile"
block = "x"
grid = "y"
constraints = ["x * y <= 64"]
params = { x = "16:64:16", y = [1, 2, 4] }
workloads.elements = ["2^20"]
)");
};

TEST_F(SpecFiles, SpaceCountsVariantsWithoutTheSource) {
  const auto all = Json("space @tile.toml");
  EXPECT_EQ(all.at("size"), 12);
  EXPECT_EQ(all.at("valid"), 7);
  EXPECT_EQ(Json("space @tile.toml --param y=2").at("valid"), 2);
  EXPECT_THAT(Run("space @tile.toml --sizes 2^10,2^12").out, HasSubstr("workloads: 2^10, 2^12"));
}

TEST_F(SpecFiles, SpaceRefusesWhatItWouldIgnore) {
  EXPECT_THAT(Run("space @tile.toml --type f32").err, HasSubstr("only --param and --sizes"));
  EXPECT_THAT(Run("space @absent.toml").err, HasSubstr("absent.toml"));
}

TEST_F(SpecFiles, HowASourceEndsDoesNotMakeItAnotherProblem) {
  const auto problem = [&](const std::string& text) {
    data_.Write("item.cuh", text);
    return Json("space scan --source @item.cuh --set bytes=8").at("plan").at("problem");
  };
  const auto plain = problem("struct Item;\nstruct Op;\n");
  EXPECT_EQ(problem("struct Item;\r\nstruct Op;"), plain);
  EXPECT_EQ(problem("struct Item;\nstruct Op;\n \n\n"), plain);
  EXPECT_NE(problem("struct Item;\nclass Op;\n"), plain);
}

}  // namespace
}  // namespace warpsweep

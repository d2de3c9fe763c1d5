#include <gmock/gmock.h>

#include <numeric>

#include "capture/describe/formula.h"
#include "capture/describe/source_facts.h"
#include "capture/forecast.h"
#include "capture/record/address_table.h"

namespace warpsweep::capture {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pair;

TEST(Formulas, OneFitsEveryLaunchAndFollowsTheSourcesHints) {
  const std::vector<Quantity> sizes{{"rows", {1000, 64}}, {"columns", {1000, 5000}}};
  const std::vector<Quantity> factors{{"block", {128}, 1}, {"ITEMS", {4}, -2}, {"TILE", {512}, 2}};
  EXPECT_EQ(FitGridSide({2, 10}, sizes, factors).value().text, "ceil_div(columns, block * ITEMS)");
  EXPECT_EQ(FitGridSide({1000, 64}, sizes, factors).value().text, "rows");
  EXPECT_FALSE(FitGridSide({7, 13}, sizes, factors));
  EXPECT_EQ(FitBlockSide(128, {factors[1], {"TILE", {512}, -2}}).value().text, "TILE // ITEMS");
}

TEST(SourceFacts, ComeFromTheKernelAndItsLaunchesButNotFromComments) {
  const SourceFacts facts =
      ReadSourceFacts(
          {{"sizes.h", "#define TILE (16u)\r\n#define UNUSED 3\r\nconstexpr int kItems = 4;\r\n"},
           {"k.cu", R"(// __global__ void Sum(int old) {}
template <int Items> __global__ void __launch_bounds__(256) Sum(const float* __restrict__ in, int n) { gridDim.x; }
void Run(int n) {
  const dim3 block(TILE, 2);
  Sum<kItems><<<n / TILE, block>>>(nullptr, n);
})"}},
          "Sum")
          .value();
  EXPECT_THAT(facts.template_parameters, ElementsAre("Items"));
  EXPECT_THAT(facts.template_arguments, ElementsAre("kItems"));
  ASSERT_EQ(facts.parameters.size(), 2);
  EXPECT_EQ(facts.parameters[0].name, "in");
  EXPECT_TRUE(facts.reads_grid_size);
  EXPECT_THAT(facts.constants,
              ElementsAre(Pair("TILE", ElementsAre(16)), Pair("kItems", ElementsAre(4))));
  EXPECT_THAT(facts.block[0], Contains("TILE"));
  EXPECT_THAT(facts.launch_sites, ElementsAre("k.cu:5"));
  EXPECT_FALSE(ReadSourceFacts({{"k.cu", "void Sum();"}}, "Sum"));
}

TEST(AddressTables, TellPointersFromIndexesThatSpellOne) {
  constexpr uint64_t kStart = 0x7f00'0000'1000;
  AddressTable table;
  table.Add({kStart, 64});
  const auto holds_addresses = [&](const std::vector<uint64_t>& words) {
    AddressTable::Sightings sightings;
    table.Scan(std::as_bytes(std::span(words)), sightings);
    return sightings.AreAddresses();
  };
  EXPECT_TRUE(holds_addresses({0, kStart + 8, 17, kStart + 64}));
  std::vector<uint64_t> pairs(10'000);
  std::iota(pairs.begin(), pairs.end(), 0x7f00'0000'0000);
  EXPECT_FALSE(holds_addresses(pairs));
}

TEST(Forecasts, SplitTheBudgetByShareAndAddUpTimes) {
  const std::vector<double> budgets = SplitBudget(100, {0.6, 0.3, 0.01});
  EXPECT_THAT(std::reduce(budgets.begin(), budgets.end()), DoubleNear(100, 1e-6));
  EXPECT_GT(budgets[0], budgets[1]);
  EXPECT_GT(budgets[2], 2);
  v1::TunedCapture tuned;
  tuned.add_kernels()->set_share(0.5);
  tuned.mutable_kernels(0)->set_speedup(2);
  EXPECT_DOUBLE_EQ(ExpectedSpeedup(tuned), 1 / 0.75);
}

}  // namespace
}  // namespace warpsweep::capture

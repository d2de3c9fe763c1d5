// Whole jobs on a simulated GPU, through the product's screening, finalists and proof.

#include <gmock/gmock.h>

#include "tests/support/fake_device.h"
#include "tests/support/whole_job.h"

namespace warpsweep {
namespace {

constexpr int kJobs = 100;
const std::vector<uint64_t> kFourSizes{1 << 16, 1 << 20, 1 << 24, 1 << 28};

using Truth = std::function<double(int variant, uint64_t size)>;
using Noise = std::function<double(Random&)>;

// Each has a standard deviation of about 2%.
Noise MakeNoise(const std::string& kind) {
  if (kind == "Skewed") return [](Random& r) { return 1 - 0.02 * std::log(1 - r.Uniform()); };
  if (kind == "TwoPeaked")
    return [](Random& r) { return 1 + (r.Uniform() < 0.3 ? 0.04 : 0) + 0.008 * Normal(r); };
  if (kind == "Drifting") {
    // The card's speed also wanders by 3% each way, over some thousands of samples.
    return [time = 0.0](Random& r) mutable {
      if (time == 0) time = 12'000 * r.Uniform();
      return 1 + 0.03 * std::sin(++time / 2000) + 0.02 * Normal(r);
    };
  }
  return [](Random& r) { return 1 + 0.02 * Normal(r); };
}

struct Simulation {
  int variants = 1000;
  std::vector<uint64_t> sizes{1 << 28};
  Truth truth;
  std::string noise = "Normal";
  Confirmation::Setup setup;

  Confirmation::Verdict Run(uint64_t seed) const {
    FakeDevice device;
    device.noise = MakeNoise(noise);
    device.speedup = [&](const v1::Variant& v, uint64_t size) {
      return truth(IntParam(v, "n"), size);
    };
    return RunWholeJob(device, variants, sizes, seed, setup);
  }

  int Count(int jobs, const std::function<bool(const Confirmation::Verdict&)>& test) const {
    int count = 0;
    for (int seed = 0; seed < jobs; ++seed) count += test(Run(seed)) ? 1 : 0;
    testing::Test::RecordProperty(std::to_string(sizes.size()) + "_sizes", count);
    return count;
  }
};

v1::Result Named(int n) {
  const Space space(std::vector<Algorithm>{{.parameters = {{"n", {static_cast<double>(n)}}}}});
  return MakeResult(space.ToVariant({0, {0}}), {}, {});
}

class UnderNoise : public testing::TestWithParam<std::string> {};

TEST_P(UnderNoise, EqualVariantsGiveNoWinnerAndNoBand) {
  const auto published = [](const Confirmation::Verdict& verdict) {
    return verdict.winner.variant() != kBase || std::ranges::any_of(verdict.bands, [](auto& band) {
             return band.result().variant() != kBase;
           });
  };
  Simulation simulation{.truth = [](int, uint64_t) { return 1.0; }, .noise = GetParam()};
  EXPECT_LE(simulation.Count(kJobs, published), kJobs / 100);
  simulation.sizes = kFourSizes;
  EXPECT_LE(simulation.Count(kJobs, published), kJobs / 100);
}

TEST_P(UnderNoise, AGainOfThreePercentIsFoundAmongAThousand) {
  const auto found = [](const Confirmation::Verdict& verdict) {
    return verdict.winner.variant() == "n_700";
  };
  Simulation simulation{.truth = [](int n, uint64_t) { return n == 700 ? 1.03 : 1.0; },
                        .noise = GetParam()};
  EXPECT_GE(simulation.Count(kJobs, found), kJobs * 95 / 100);
  simulation.sizes = kFourSizes;
  EXPECT_GE(simulation.Count(kJobs, found), kJobs * 95 / 100);
}

TEST_P(UnderNoise, ABetterScoreThatLosesOnOneWorkloadIsNotTheWinner) {
  // Many of them, so that they could crowd the safe one out of the final.
  const auto truth = [](int n, uint64_t size) {
    if (n < 20) return size == 1 << 16 ? 0.95 : 1.15;
    return n == 30 ? 1.08 : 1.0;
  };
  const Simulation simulation{
      .variants = 50, .sizes = kFourSizes, .truth = truth, .noise = GetParam()};
  const auto safe_one_wins = [](const Confirmation::Verdict& verdict) {
    EXPECT_THAT(verdict.winner.variant(), testing::AnyOf("n_30", kBase));
    EXPECT_LT(IntParam(VariantOf(verdict.fastest), "n"), 20);
    return verdict.winner.variant() == "n_30";
  };
  EXPECT_GE(simulation.Count(kJobs, safe_one_wins), kJobs * 95 / 100);
}

INSTANTIATE_TEST_SUITE_P(Simulation, UnderNoise,
                         testing::Values("Normal", "Skewed", "TwoPeaked", "Drifting"),
                         [](const auto& kind) { return kind.param; });

TEST(Simulation, WithNoTimeLeftFewerFinalistsAndSizesStillFindEachSizesWinner) {
  Simulation simulation{
      .variants = 50, .sizes = {1 << 20, 1 << 24}, .truth = [](int n, uint64_t size) {
        const bool small = size < 1 << 22;
        if (n < 2) return small == (n == 0) ? 1.5 : 0.5;
        return 1.1 + n / 1000.0;
      }};
  for (uint64_t size = 1 << 20; size <= 1 << 24; size *= 2) simulation.setup.ladder.push_back(size);
  const auto sizes = [](const Confirmation::Verdict& verdict) {
    int count = 0;
    for (const v1::Band& band : verdict.bands) count += band.result().speedups_size();
    return count;
  };
  const Confirmation::Verdict leisurely = simulation.Run(1);
  EXPECT_THAT(leisurely.notes, testing::IsEmpty());

  simulation.setup.seconds_left = -1;
  const Confirmation::Verdict late = simulation.Run(1);
  EXPECT_THAT(late.notes, testing::Contains(testing::HasSubstr("only the best 4 of")));
  EXPECT_LT(sizes(late), sizes(leisurely));
  EXPECT_EQ(late.bands.front().result().variant(), "n_0");
  EXPECT_EQ(late.bands.back().result().variant(), "n_1");
}

TEST(Simulation, PublishedFiguresAreNotThoseOfTheLuckiestTry) {
  const Simulation simulation{.variants = 300, .truth = [](int, uint64_t) { return 1.05; }};
  double sum = 0;
  for (int seed = 0; seed < 40; ++seed) {
    const v1::Result winner = simulation.Run(seed).winner;
    EXPECT_TRUE(winner.confirmed());
    EXPECT_NEAR(1.05, winner.score(),
                winner.score_interval().high() - winner.score_interval().low());
    sum += winner.score();
  }
  EXPECT_NEAR(sum / 40, 1.05, 0.001);
}

TEST(Simulation, BandsPlaceTheCrossoverAndLoseNowhere) {
  // The first falls with size, and the second passes it at 2^25.
  const auto truth = [](int n, uint64_t size) {
    const double octave = std::log2(static_cast<double>(size));
    if (n == 1) return 1.06 + (25 - octave) * 0.02;
    return n == 2 ? 1.06 + (octave - 25) * 0.07 : 0.9;
  };
  const Simulation simulation{.variants = 10,
                              .sizes = kFourSizes,
                              .truth = truth,
                              .setup = {.ladder = SizesBetween(kFourSizes)}};
  for (int seed = 0; seed < 10; ++seed) {
    const std::vector<v1::Band> bands = simulation.Run(seed).bands;
    ASSERT_EQ(bands.size(), 2);
    EXPECT_EQ(bands[0].result().variant(), "n_1");
    EXPECT_EQ(bands[1].result().variant(), "n_2");
    EXPECT_EQ(bands[0].min_elements(), 1 << 16);
    EXPECT_EQ(bands[0].max_elements() + 1, bands[1].min_elements());
    EXPECT_EQ(bands[1].max_elements(), 1 << 28);
    EXPECT_NEAR(std::log2(static_cast<double>(bands[1].min_elements())), 25, 0.7);
  }
}

TEST(Simulation, ABandSkipsADipBetweenTheJobsSizes) {
  const auto truth = [](int, uint64_t size) {
    return size > 3'000'000 && size < 7'000'000 ? 0.9 : 1.1;
  };
  const Simulation simulation{.variants = 1,
                              .sizes = kFourSizes,
                              .truth = truth,
                              .setup = {.ladder = SizesBetween(kFourSizes)}};
  const std::vector<v1::Band> bands = simulation.Run(1).bands;
  ASSERT_EQ(bands.size(), 3);
  EXPECT_EQ(bands[1].result().variant(), kBase);
  EXPECT_LE(bands[1].min_elements(), 3'000'000);
  EXPECT_GE(bands[1].max_elements(), 7'000'000);
}

TEST(Simulation, AnIncumbentFallsOnlyToABetterVariantOrToTheBase) {
  const auto winners = [](double incumbent, double challengers, int seed) {
    Simulation simulation{.variants = 50, .truth = [=](int n, uint64_t) {
                            return n == 99 ? incumbent : challengers;
                          }};
    simulation.setup.incumbent = Named(99);
    v1::Band& band = simulation.setup.incumbent_bands.emplace_back();
    band.set_max_elements(1 << 28);
    *band.mutable_result() = Named(99);
    const Confirmation::Verdict verdict = simulation.Run(seed);
    return std::vector{verdict.winner.variant(), verdict.bands.at(0).result().variant()};
  };
  for (int seed = 0; seed < 10; ++seed) {
    EXPECT_THAT(winners(1.1, 1.1, seed), testing::Each("n_99"));
    EXPECT_THAT(winners(1.1, 1.14, seed),
                testing::Each(testing::Not(testing::AnyOf("n_99", kBase))));
    EXPECT_THAT(winners(0.97, 0.9, seed), testing::Each(kBase));
  }
}

TEST(LateConfirmations, TakeFewerSamplesAndStillProveAClearWinner) {
  const auto samples_with = [](double seconds_left) {
    FakeDevice device;
    int samples = 0;
    device.noise = [&](Random& random) { return ++samples, 1 + 0.002 * Normal(random); };
    device.speedup = [](const v1::Variant& variant, uint64_t) {
      return 1 + 0.05 * IntParam(variant, "n");
    };
    EXPECT_EQ(
        RunWholeJob(device, 16, {1 << 28}, 1, {.seconds_left = seconds_left}).winner.variant(),
        "n_15");
    return samples;
  };
  EXPECT_LT(samples_with(-1), samples_with(100) - 15 * 25);
}

}  // namespace
}  // namespace warpsweep

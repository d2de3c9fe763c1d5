#include "db/band_merge.h"

#include <gtest/gtest.h>

#include <map>

#include "core/random.h"
#include "core/results/result.h"
#include "core/space/space.h"

namespace warpsweep {
namespace {

using Answers = std::vector<v1::Answer>;

// A job's bands, on some powers of two. `chosen` gets the variant of each.
Answers RandomBands(Random& random, std::map<uint64_t, std::string>& chosen) {
  const std::vector<std::string> variants{kBase, "a", "b"};
  Answers answers;
  for (uint64_t size = 1 << random.Below(8); size < 1 << 16 && answers.size() < 4;
       size <<= 1 + random.Below(5)) {
    if (!answers.empty()) answers.back().mutable_bands(0)->set_max_elements(size - 1);
    v1::Band& band = *answers.emplace_back().add_bands();
    band.set_min_elements(size);
    band.set_max_elements(size);
    v1::Variant variant;
    variant.set_name(chosen[size] = variants[random.Below(variants.size())]);
    Workload workload;
    (*workload.mutable_fields())["elements"].set_number_value(static_cast<double>(size));
    *band.mutable_result() =
        MakeResult(variant, {MakeSpeedup(workload, Doubles{2.0}, Doubles{1.0})}, {1.0});
  }
  return answers;
}

std::string VariantAt(const Answers& answers, uint64_t size) {
  for (const v1::Answer& answer : answers) {
    const v1::Band& band = answer.bands(0);
    if (band.min_elements() <= size && size <= band.max_elements()) return band.result().variant();
  }
  return "";
}

TEST(BandMerge, BandsNeverOverlapAndEachMeasuredSizeKeepsItsLatestChoiceUnlessANewOneIsNear) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    std::map<uint64_t, std::string> before;
    std::map<uint64_t, std::string> now;
    const Answers earlier = RandomBands(random, before);
    const Answers merged = db::MergeBands(earlier, RandomBands(random, now), true);
    uint64_t covered = 0;
    for (const v1::Answer& answer : merged) {
      const v1::Band& band = answer.bands(0);
      ASSERT_GT(band.min_elements(), std::exchange(covered, band.max_elements()));
      ASSERT_LE(band.min_elements(), band.max_elements());
    }
    for (const auto& [size, variant] : now) ASSERT_EQ(VariantAt(merged, size), variant);
    for (const auto& [size, variant] : before) {
      const auto above = now.lower_bound(size);
      const bool between = above != now.begin() && above != now.end();
      if (now.contains(size) || (between && above->first <= 4 * std::prev(above)->first)) continue;
      ASSERT_EQ(VariantAt(merged, size), variant) << "round " << round << ", size " << size;
    }
  }
}

}  // namespace
}  // namespace warpsweep

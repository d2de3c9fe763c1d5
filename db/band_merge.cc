#include "db/band_merge.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "core/results/result.h"
#include "core/space/space.h"

namespace warpsweep::db {
namespace {

using Answers = std::vector<v1::Answer>;

// A job that places its bands measures sizes far closer together than this factor.
constexpr uint64_t kLeap = 4;

struct Span {
  uint64_t low;
  uint64_t high;
};

std::set<uint64_t> MeasuredSizes(const Answers& answers) {
  std::set<uint64_t> sizes;
  for (const v1::Answer& answer : answers) {
    for (const v1::Speedup& speedup : answer.bands(0).result().speedups())
      sizes.insert(Elements(speedup.workload()));
  }
  return sizes;
}

// Returns the spans of sizes in which the fresh bands replace earlier bands.
std::vector<Span> SpansOf(const Answers& fresh, const std::set<uint64_t>& measured_before) {
  std::vector<Span> spans{
      {fresh.front().bands(0).min_elements(), fresh.back().bands(0).max_elements()}};
  uint64_t last = 0;
  for (const uint64_t size : MeasuredSizes(fresh)) {
    const auto known = measured_before.upper_bound(last);
    if (last != 0 && size / kLeap > last && known != measured_before.end() && *known < size)
      spans.push_back({size, std::exchange(spans.back().high, last)});
    last = size;
  }
  return spans;
}

// Adds the parts of bands that lie in `span`, with the speedups measured there. A variant's part
// that loses all its speedups goes to `unmeasured`.
void Cut(const Answers& answers, Span span, Answers& parts, Answers& unmeasured) {
  for (v1::Answer answer : answers) {
    v1::Band& band = *answer.mutable_bands(0);
    if (band.max_elements() < span.low || span.high < band.min_elements() || span.high < span.low)
      continue;
    band.set_min_elements(std::max(span.low, band.min_elements()));
    band.set_max_elements(std::min(span.high, band.max_elements()));
    std::vector<v1::Speedup> speedups = ToVector(band.result().speedups());
    const size_t gone = std::erase_if(speedups, [&](const v1::Speedup& speedup) {
      return Elements(speedup.workload()) < span.low || Elements(speedup.workload()) > span.high;
    });
    if (gone > 0) *band.mutable_result() = WithSpeedups(band.result(), speedups);
    const bool stands = gone == 0 || !speedups.empty() || band.result().variant() == kBase;
    (stands ? parts : unmeasured).push_back(std::move(answer));
  }
}

Answers OneForEachBand(const v1::ShapeWinner& winner) {
  Answers answers;
  for (const v1::Band& band : winner.bands()) *answers.emplace_back().add_bands() = band;
  return answers;
}

}  // namespace

Answers MergeBands(const Answers& earlier, const Answers& fresh, bool sparse) {
  Answers parts;
  Answers unmeasured;
  uint64_t next = 0;
  for (const Span span : SpansOf(fresh, sparse ? MeasuredSizes(earlier) : std::set<uint64_t>())) {
    Cut(earlier, {next, span.low - 1}, parts, unmeasured);
    Cut(fresh, span, parts, unmeasured);
    next = span.high + 1;
  }
  Cut(earlier, {next, UINT64_MAX}, parts, unmeasured);
  // A variant that has won again keeps the adjoining sizes that its earlier band covered without a
  // measurement.
  for (const v1::Answer& answer : unmeasured) {
    const v1::Band& rest = answer.bands(0);
    for (v1::Answer& part : parts) {
      v1::Band& band = *part.mutable_bands(0);
      const bool touches = band.max_elements() + 1 == rest.min_elements() ||
                           rest.max_elements() + 1 == band.min_elements();
      if (!touches || band.result().variant() != rest.result().variant()) continue;
      band.set_min_elements(std::min(band.min_elements(), rest.min_elements()));
      band.set_max_elements(std::max(band.max_elements(), rest.max_elements()));
      break;
    }
  }
  return parts;
}

std::vector<v1::ShapeWinner> MergeShapes(const Answers& answers) {
  std::vector<v1::ShapeWinner> merged;
  std::map<std::string, size_t> places;
  for (const v1::Answer& answer : answers | std::views::reverse) {
    for (const v1::ShapeWinner& fresh : answer.shapes()) {
      const auto [place, added] = places.try_emplace(WorkloadName(fresh.shape()), merged.size());
      v1::ShapeWinner& winner = added ? merged.emplace_back(fresh) : merged[place->second];
      if (fresh.result().speedups_size() >= winner.result().speedups_size()) {
        *winner.mutable_result() = fresh.result();
        winner.set_job_id(answer.job_id());
      }
      if (added || fresh.bands().empty()) continue;
      const Answers parts = MergeBands(OneForEachBand(winner), OneForEachBand(fresh), true);
      winner.clear_bands();
      for (const v1::Answer& part : parts) *winner.add_bands() = part.bands(0);
    }
  }
  return merged;
}

}  // namespace warpsweep::db

#include "server/results/recorded_winners.h"

#include <algorithm>

#include "core/results/result.h"
#include "core/space/shapes.h"
#include "search/prove/confirmation.h"
#include "search/prove/fewest.h"

namespace warpsweep {
namespace {

v1::Result RecordedResult(const v1::Recording& recording, const v1::Plan& plan,
                          const v1::RecordedVariant& row) {
  const bool is_base = &row == &recording.base();
  std::vector<v1::Speedup> speedups;
  for (int w = 0; w < plan.workloads_size(); ++w) {
    const auto& base = recording.base().samples(w).gpu_seconds();
    speedups.push_back(is_base
                           ? MakeBaseSpeedup(plan.workloads(w), base)
                           : MakeSpeedup(plan.workloads(w), base, row.samples(w).gpu_seconds()));
  }
  v1::Result result = MakeResult(is_base ? plan.base() : row.variant(), speedups, plan.weights());
  result.set_policy(row.policy());
  result.set_origin(v1::ORIGIN_IMPORTED);
  return result;
}

bool Gains(const v1::Result& result) {
  return result.score_interval().low() >= 1 + kLeastGain &&
         result.min() >= 1 - kDefaultRegressionLimit;
}

// Keeps the best results of each shape, and gives the shapes as few variants as it can.
class ShapeTable {
 public:
  explicit ShapeTable(const v1::Plan& plan) : shapes_(ShapesOf(plan)), leaders_(shapes_.size()) {
    for (const Shape& shape : shapes_) {
      std::vector<int>& own = workloads_.emplace_back();
      for (int w = 0; w < plan.workloads_size(); ++w) {
        if (HasShape(plan.workloads(w), shape)) own.push_back(w);
      }
    }
  }

  void Add(const v1::Result& whole) {
    for (size_t s = 0; s < shapes_.size(); ++s) {
      v1::Result part = PartOf(whole, s);
      if (!Gains(part)) continue;
      std::vector<v1::Result>& leaders = leaders_[s];
      leaders.insert(
          std::ranges::upper_bound(leaders, part.score(), std::greater{}, &v1::Result::score),
          std::move(part));
      while (leaders.size() > kMostLeaders ||
             leaders.back().score() < (1 - kLeastGain) * leaders.front().score())
        leaders.pop_back();
    }
  }

  void Finish(const v1::Result& base, v1::Search& search) const {
    std::vector<std::vector<std::string>> lists(shapes_.size());
    for (size_t s = 0; s < shapes_.size(); ++s) {
      for (const v1::Result& leader : leaders_[s]) lists[s].push_back(leader.variant());
    }
    const std::set<std::string> chosen = FewestCovering(lists);
    for (size_t s = 0; s < shapes_.size(); ++s) {
      const auto best = std::ranges::find_if(
          leaders_[s], [&](const v1::Result& each) { return chosen.contains(each.variant()); });
      v1::ShapeWinner& winner = *search.add_shapes();
      *winner.mutable_shape() = shapes_[s];
      *winner.mutable_result() = best == leaders_[s].end() ? PartOf(base, s) : *best;
    }
  }

 private:
  static constexpr size_t kMostLeaders = 16;

  v1::Result PartOf(const v1::Result& whole, size_t shape) const {
    std::vector<v1::Speedup> speedups;
    for (const int w : workloads_[shape]) speedups.push_back(whole.speedups(w));
    return WithSpeedups(whole, speedups);
  }

  std::vector<Shape> shapes_;
  std::vector<std::vector<int>> workloads_;
  std::vector<std::vector<v1::Result>> leaders_;  // Holds each shape's best first.
};

}  // namespace

void JudgeRecording(const v1::Recording& recording, RowSpool& rows, const v1::Plan& plan,
                    v1::Search& search) {
  const v1::Result base = RecordedResult(recording, plan, recording.base());
  *search.mutable_fastest() = *search.mutable_winner() = base;
  ShapeTable table(plan);
  rows.ForEach([&](const v1::RecordedVariant& row) {
    search.set_evaluated(search.evaluated() + 1);
    if (row.has_failure()) {
      return search.set_failed(search.failed() + 1);
    }
    const v1::Result result = RecordedResult(recording, plan, row);
    if (result.score() > search.fastest().score()) *search.mutable_fastest() = result;
    if (result.score() > search.winner().score() && Gains(result))
      *search.mutable_winner() = result;
    table.Add(result);
  });
  table.Finish(base, search);
  search.set_total(search.evaluated());
  // With a band, files of one size each add up to an answer by size.
  if (const uint64_t size = Elements(plan.workloads(0)); size != 0 && plan.workloads_size() == 1) {
    v1::Band& band = *search.add_bands();
    band.set_min_elements(size);
    band.set_max_elements(size);
    *band.mutable_result() = search.winner();
  }
}

}  // namespace warpsweep

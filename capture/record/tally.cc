#include "capture/record/tally.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "capture/symbol.h"

namespace warpsweep::capture {
namespace {

// Launches are taken on spec until so many bytes or launches have been read.
constexpr uint64_t kSpeculativeBytes = uint64_t{8} << 30;
constexpr size_t kSpeculativeLaunches = 256;

constexpr size_t kSpareShapes = 12;  // A kernel may have so many more snapshots than its spec will.
constexpr int kMostRefusals = 3;
constexpr double kLeastShare = 0.01;

bool Matches(const std::string& symbol, const std::vector<std::string>& patterns) {
  const std::string name = Demangle(symbol).name;
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return pattern == symbol || name.find(pattern) != std::string::npos ||
                  fnmatch(("*" + pattern + "*").c_str(), name.c_str(), 0) == 0;
         });
}

}  // namespace

Tally::Kernel& Tally::Find(const std::string& symbol) {
  const auto [entry, added] = kernels_.try_emplace(symbol);
  if (added) entry->second = {symbol, Matches(symbol, wishes_.patterns)};
  return entry->second;
}

void Tally::AddTime(const std::string& symbol, const Shape& shape, double seconds,
                    uint64_t launches, uint64_t in_graphs) {
  Kernel& kernel = Find(symbol);
  seconds_ += seconds;
  kernel.seconds += seconds;
  kernel.shapes[shape] += seconds;
  kernel.launches += launches;
  kernel.in_graphs += in_graphs;
}

bool Tally::IsChosen(const Kernel& kernel) const {
  if (!wishes_.capturing || !kernel.matches || kernel.seconds == 0 ||
      (wishes_.patterns.empty() && kernel.seconds < kLeastShare * seconds_))
    return false;
  const auto ahead = [&](const auto& entry) {
    const Kernel& other = entry.second;
    return other.matches &&
           std::tie(other.seconds, kernel.symbol) > std::tie(kernel.seconds, other.symbol);
  };
  return std::cmp_less(std::ranges::count_if(kernels_, ahead), wishes_.top);
}

bool Tally::Wants(const std::string& symbol, const Shape& shape, uint64_t count) {
  const Kernel& kernel = Find(symbol);
  if (!kernel.matches || count <= wishes_.skip || kernel.taken.contains(shape) ||
      kernel.refusals >= kMostRefusals || kernel.taken.size() >= wishes_.launches + kSpareShapes)
    return false;
  const auto own = kernel.shapes.find(shape);
  if (own != kernel.shapes.end() && IsChosen(kernel)) {
    const auto longer = [&](const auto& other) { return other.second > own->second; };
    if (std::cmp_less(std::ranges::count_if(kernel.shapes, longer), wishes_.launches)) return true;
  }
  // Where launches grow, the first ones say little of the rest.
  const auto far_smaller = [&](const Shape& other) {
    return 4 * other.threads() <= shape.threads();
  };
  if (kernel.taken.size() >= wishes_.launches && !std::ranges::all_of(kernel.taken, far_smaller))
    return false;
  return !wishes_.patterns.empty() ||
         (bytes_taken_ < kSpeculativeBytes && launches_taken_ < kSpeculativeLaunches);
}

void Tally::NoteTaken(const std::string& symbol, const Shape& shape, uint64_t bytes) {
  Find(symbol).taken.insert(shape);
  bytes_taken_ += bytes;
  ++launches_taken_;
}

void Tally::NoteRefusal(const std::string& symbol, const std::string& reason) {
  Kernel& kernel = Find(symbol);
  ++kernel.refusals;
  kernel.refusal = reason;
}

std::vector<const Tally::Kernel*> Tally::Ranked() const {
  std::vector<const Kernel*> ranked;
  for (const auto& [symbol, kernel] : kernels_) {
    if (kernel.launches > 0) ranked.push_back(&kernel);
  }
  std::ranges::stable_sort(ranked, std::greater(), &Kernel::seconds);
  return ranked;
}

std::vector<double> Tally::Weights(const Kernel& kernel, const std::vector<Shape>& captured) {
  // A launch whose own time was lost must still have some weight.
  std::vector<double> weights(captured.size(), 1e-9);
  for (const auto& [shape, seconds] : kernel.shapes) {
    const auto distance = [&, &own = shape](const Shape& other) {
      return other == own ? -1 : std::abs(std::log(other.threads() / own.threads()));
    };
    weights[std::ranges::min_element(captured, {}, distance) - captured.begin()] += seconds;
  }
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace warpsweep::capture

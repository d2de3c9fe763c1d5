#include "search/choose/features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/hash.h"
#include "search/choose/sampling.h"

namespace warpsweep {
namespace {

// Each description adds its weight to the squared distance between its extremes, before any data.
constexpr float kPositionWeight = 0.4F;
constexpr float kLogarithmWeight = 0.4F;
constexpr float kPowerOfTwoWeight = 0.5F;
constexpr float kParityWeight = 0.02F;
constexpr float kCategoryWeight = 0.03F;
constexpr float kProductsWeight = 5.5F;  // All products share this weight.
constexpr float kChoiceWeight = 0.25F;

constexpr float kTrendPerWeight = 2;

// More parameters than this share the same total weight, or no two points would seem alike.
constexpr float kInfluentialParameters = 8;

// Longer ranges of numbers are not categories, and longer lists of words share columns.
constexpr size_t kMaxCategories = 16;

// Over a long range the best values may lie in a wide basin or on a narrow ridge, so the data get
// more say in how much it matters.
constexpr float kLongRangeDoubt = 1.5F;

// Only the parameters that span the greatest ratios enter products.
constexpr size_t kMaxFactors = 5;

}  // namespace

bool HasSettings(const Algorithm& algorithm) {
  return algorithm.listed.empty() && algorithm.Combinations(true) > 1;
}

Features::Features(const Algorithm& algorithm) {
  for (size_t p = 0; p < algorithm.parameters.size(); ++p) {
    const std::vector<Value>& values = algorithm.parameters[p].values;
    if (values.size() == 1 || (algorithm.parameters[p].runtime && algorithm.listed.empty())) {
      continue;
    }
    parameters_.push_back(p);
    if (values.size() == 2) {
      Add(p, {0, 1}, kChoiceWeight);
    } else if (std::holds_alternative<double>(values.back())) {  // Numbers sort first.
      AddNumeric(p, values);
    } else {
      AddCategories(p, values.size(), kChoiceWeight);
    }
  }
  AddProducts(algorithm);
  const auto is_long = [](const Term& term) { return term.values.size() > kMaxCategories; };
  size_t column = 0;
  for (Hyperparameters::Group& group : expected_.groups) {
    if (std::ranges::any_of(columns_[column], is_long)) group.doubt = kLongRangeDoubt;
    column += group.columns;
  }
  const auto count = static_cast<float>(parameters_.size());
  for (Hyperparameters::Group& group : expected_.groups) {
    if (count > kInfluentialParameters) group.expected += std::log(kInfluentialParameters / count);
    group.trend = kTrendPerWeight * std::exp(group.expected);
  }
}

void Features::AddNumeric(size_t parameter, const std::vector<Value>& values) {
  const auto describe = [&](auto function) {
    std::vector<double> described;
    described.reserve(values.size());
    for (const Value& value : values) described.push_back(function(std::get<double>(value)));
    return described;
  };
  std::vector<double> positions(values.size());
  std::iota(positions.begin(), positions.end(), 0);
  Add(parameter, positions, kPositionWeight);
  if (const double least = std::get<double>(values.front()); least >= 0) {
    const double shift = least > 0 ? 0 : std::get<double>(values[1]);
    Add(parameter, describe([&](double x) { return std::log2(x / 2 + shift / 2); }),
        kLogarithmWeight);
  }
  // Alignment, and the banks of shared memory, make GPUs care about both of these.
  int exponent = 0;
  const size_t column = columns_.size();
  Add(parameter, describe([&](double x) { return std::frexp(x, &exponent) == 0.5 ? 1 : 0; }),
      kPowerOfTwoWeight);
  if (column < columns_.size()) powers_of_two_.push_back(column);
  if (values.size() > kMaxCategories) {
    Add(parameter, describe([](double x) { return std::abs(std::fmod(x, 2)) == 1 ? 1 : 0; }),
        kParityWeight);
  } else {
    AddCategories(parameter, values.size(), kCategoryWeight);
  }
}

void Features::AddCategories(size_t parameter, size_t count, float weight) {
  const size_t width = std::min(count, kMaxCategories);
  // Either way, two values lie a squared distance of about 1 apart.
  const float high = std::sqrt(count == width ? 0.5F : 2.0F / kMaxCategories);
  for (size_t c = 0; c < width; ++c) {
    Term& term = columns_.emplace_back().emplace_back(Term{parameter, std::vector<float>(count)});
    for (size_t i = 0; i < count; ++i) {
      if (count == width ? i == c : Mix(i, c) % 2 == 0) term.values[i] = high;
    }
  }
  expected_.groups.push_back({.columns = width, .expected = std::log(weight)});
}

void Features::Add(size_t parameter, const std::vector<double>& values, float weight) {
  const auto [low, high] = std::ranges::minmax(values);
  if (low == high || !std::isfinite(high - low)) return;
  Term& term = columns_.emplace_back().emplace_back(Term{parameter});
  for (const double value : values) {
    term.values.push_back(static_cast<float>((value - low) / (high - low) - 0.5));
  }
  expected_.groups.push_back({.expected = std::log(weight)});
}

// Threads in a block and items in a tile are products of parameters. Their best values form ridges
// across the axes, which a model of single parameters follows badly.
void Features::AddProducts(const Algorithm& algorithm) {
  std::vector<Term> logarithms;
  std::vector<float> spans;
  for (const size_t p : parameters_) {
    const std::vector<Value>& values = algorithm.parameters[p].values;
    const auto* least = std::get_if<double>(&values.front());
    if (least == nullptr || *least <= 0 || !std::holds_alternative<double>(values.back())) continue;
    Term term{p};
    for (const Value& value : values) {
      term.values.push_back(
          static_cast<float>(std::log2(std::get<double>(value)) - std::log2(*least)));
    }
    if (term.values.back() == 0) continue;
    spans.push_back(term.values.back());
    logarithms.push_back(std::move(term));
  }
  const std::vector<size_t> factors = Top(spans, kMaxFactors);
  const float pairs = static_cast<float>(factors.size() * (factors.size() - 1)) / 2;
  for (size_t i = 0; i < factors.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const float span = spans[factors[i]] + spans[factors[j]];
      for (Term& term :
           columns_.emplace_back(Column{logarithms[factors[i]], logarithms[factors[j]]})) {
        for (float& value : term.values) value = value / span - 0.25F;
      }
      expected_.groups.push_back({.expected = std::log(kProductsWeight / pairs)});
    }
  }
}

float Features::Evaluate(const Column& column, const Indexes& indexes) {
  float sum = 0;
  for (const Term& term : column) sum += term.values[indexes[term.parameter]];
  return sum;
}

void Features::Append(const Indexes& indexes, Rows& rows) const {
  for (const Column& column : columns_) rows.push_back(Evaluate(column, indexes));
}

float Features::SquaredDistance(const Indexes& a, const Indexes& b) const {
  float sum = 0;
  auto column = columns_.begin();
  for (const Hyperparameters::Group& group : expected_.groups) {
    const float weight = std::exp(group.expected);
    for (size_t i = 0; i < group.columns; ++i, ++column) {
      const float gap = Evaluate(*column, a) - Evaluate(*column, b);
      sum += weight * gap * gap;
    }
  }
  return sum;
}

int Features::CountPowersOfTwo(const Indexes& indexes) const {
  return static_cast<int>(std::ranges::count_if(
      powers_of_two_, [&](size_t c) { return Evaluate(columns_[c], indexes) > 0; }));
}

Indexes Features::KernelOf(const Indexes& indexes) const {
  Indexes kernel(indexes.size());
  for (const size_t p : parameters_) kernel[p] = indexes[p];
  return kernel;
}

}  // namespace warpsweep

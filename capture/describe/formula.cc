#include "capture/describe/formula.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>

#include "core/text.h"

namespace warpsweep::capture {
namespace {

constexpr size_t kMostFactors = 4;

// Holds a product of quantities and numbers, divided by another.
struct Ratio {
  std::vector<std::string> above;
  std::vector<std::string> below;
  double over = 1;
  double under = 1;
  int cost = 0;
  std::vector<std::string> factors;

  Ratio With(const std::string& text, double value, int its_cost, bool divides) const {
    Ratio more = *this;
    (divides ? more.below : more.above).push_back(text);
    (divides ? more.under : more.over) *= value;
    more.cost += its_cost + (divides ? 1 : 0);
    return more;
  }
};

void ForEachProduct(std::span<const Quantity> factors, const Ratio& ratio,
                    const std::function<void(const Ratio&)>& visit) {
  visit(ratio);
  for (size_t f = 0; f < factors.size() && ratio.factors.size() < kMostFactors; ++f) {
    const Quantity& factor = factors[f];
    for (const bool divides : {false, true}) {
      Ratio more =
          ratio.With(factor.text, static_cast<double>(factor.values[0]), factor.cost, divides);
      more.factors.push_back(factor.text);
      ForEachProduct(factors.subspan(f + 1), more, visit);
    }
  }
}

// Visits each product, alone and with a number such as a warp's size or a vector's width.
void ForEachRatio(std::span<const Quantity> factors,
                  const std::function<void(const Ratio&)>& visit) {
  ForEachProduct(factors, {}, [&](const Ratio& ratio) {
    visit(ratio);
    for (const int number : {32, 2, 4, 8, 16}) {
      for (const bool divides : {false, true})
        visit(ratio.With(std::to_string(number), number, number == 32 ? 3 : 4, divides));
    }
  });
}

std::string Product(const std::vector<std::string>& parts) {
  return parts.empty() ? "1" : Join(parts, " * ");
}

}  // namespace

std::optional<Formula> FitBlockSide(int64_t side, const std::vector<Quantity>& factors) {
  std::optional<Formula> best;
  ForEachRatio(factors, [&](const Ratio& ratio) {
    if (ratio.factors.empty() || ratio.above.empty() ||
        ratio.over != ratio.under * static_cast<double>(side) || (best && best->cost <= ratio.cost))
      return;
    std::string text = Product(ratio.above);
    if (!ratio.below.empty())
      text += fmt::format(fmt::runtime(ratio.below.size() > 1 ? " // ({})" : " // {}"),
                          Product(ratio.below));
    best = {text, ratio.cost, ratio.factors};
  });
  return best;
}

std::optional<Formula> FitGridSide(const std::vector<int64_t>& sides,
                                   const std::vector<Quantity>& sizes,
                                   const std::vector<Quantity>& factors) {
  std::optional<Formula> best;
  ForEachRatio(factors, [&](const Ratio& ratio) {
    for (const Quantity& size : sizes) {
      const auto fits = [&](int64_t value, int64_t side) {
        return std::ceil(static_cast<double>(value) * ratio.under / ratio.over) ==
               static_cast<double>(side);
      };
      if ((best && best->cost <= ratio.cost + size.cost) ||
          !std::ranges::equal(size.values, sides, fits))
        continue;
      std::vector<std::string> dividend = ratio.below;
      dividend.insert(dividend.begin(), size.text);
      best = {ratio.above.empty()
                  ? Product(dividend)
                  : fmt::format("ceil_div({}, {})", Product(dividend), Product(ratio.above)),
              ratio.cost + size.cost, ratio.factors, size.text};
    }
  });
  return best;
}

}  // namespace warpsweep::capture

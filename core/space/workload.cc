#include "core/space/workload.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "core/error.h"
#include "core/space/value.h"
#include "core/text.h"
#include "core/units.h"

namespace warpsweep {
namespace {

constexpr const char* kElements = "elements";

}  // namespace

Workload SizedWorkload(uint64_t elements) {
  Workload workload;
  (*workload.mutable_fields())[kElements].set_number_value(static_cast<double>(elements));
  return workload;
}

uint64_t Elements(const Workload& workload) {
  const auto axis = workload.fields().find(kElements);
  if (axis == workload.fields().end()) return 0;
  const double number = axis->second.number_value();
  return number >= 1 && number <= 0x1p53 ? static_cast<uint64_t>(number) : 0;
}

void CheckSize(const Workload& workload) {
  if (workload.fields().contains(kElements) && Elements(workload) == 0) {
    throw BadInput("a workload's \"elements\" must be a number from 1 to 2^53, without quotes");
  }
}

std::vector<uint64_t> Sizes(const std::vector<Workload>& workloads) {
  std::vector<uint64_t> sizes;
  std::ranges::transform(workloads, std::back_inserter(sizes), Elements);
  return sizes;
}

uint64_t LargestSize(const std::vector<Workload>& workloads) {
  uint64_t largest = 0;
  for (const Workload& workload : workloads) largest = std::max(largest, Elements(workload));
  return largest;
}

std::string WorkloadName(const Workload& workload) {
  const uint64_t elements = Elements(workload);
  std::set<std::string> others;
  for (const auto& [axis, value] : workload.fields()) {
    if (axis != kElements || elements == 0) others.insert(axis + "=" + ToString(FromProto(value)));
  }
  std::vector<std::string> parts(others.begin(), others.end());
  if (elements > 0) parts.insert(parts.begin(), FormatSize(elements));
  return parts.empty() ? "default" : Join(parts, " ");
}

Workload WithCondition(Workload workload, const std::string& condition) {
  (*workload.mutable_fields())[condition].set_bool_value(true);
  return workload;
}

Workload WithoutConditions(Workload workload) {
  auto& fields = *workload.mutable_fields();
  for (auto field = fields.begin(); field != fields.end();)
    field = field->first.starts_with('@') ? fields.erase(field) : std::next(field);
  return workload;
}

Workload WithSize(Workload workload, uint64_t elements) {
  workload.MergeFrom(SizedWorkload(elements));
  return workload;
}

bool Follows(const v1::SizeRule& rule, uint64_t elements) {
  return (rule.multiple() == 0 || elements % rule.multiple() == 0) &&
         (!rule.powers_of_two() || std::has_single_bit(elements));
}

std::string RuleText(const v1::SizeRule& rule) {
  return rule.powers_of_two() ? "powers of two" : "multiples of " + std::to_string(rule.multiple());
}

std::vector<double> DefaultWeights(const std::vector<Workload>& workloads) {
  std::set<uint64_t> sizes;
  for (const Workload& workload : workloads) sizes.insert(Elements(workload));
  // The smallest size weighs 0.6, and weights approach 0.999 from there.
  const double first = -std::log(0.4);
  const double step = (-std::log(0.001) - first) / static_cast<double>(sizes.size());
  std::vector<double> weights;
  double sum = 0;
  for (const Workload& workload : workloads) {
    const auto rank = std::distance(sizes.begin(), sizes.find(Elements(workload)));
    sum += weights.emplace_back(1 - std::exp(-(first + static_cast<double>(rank) * step)));
  }
  for (double& weight : weights) weight /= sum;
  return weights;
}

void CheckWeights(const std::string& what, const std::vector<double>& weights, size_t count) {
  if (weights.size() != count) {
    throw BadInput("there are {} weights for {} values of {}; give one for each", weights.size(),
                   count, what);
  }
  const auto in_range = [](double weight) {
    return weight == 0 || (weight >= 1e-9 && weight <= 1e9);
  };
  if (!std::ranges::all_of(weights, in_range) || std::ranges::max(weights) == 0) {
    throw BadInput("each weight of {} must be 0 or from 1e-9 to 1e9, and not all may be 0", what);
  }
}

std::string ProblemName(const v1::Problem& problem) {
  std::map<std::string, std::string> sorted;
  for (const auto& [option, value] : problem.options()) sorted[option] = value;
  std::string name = problem.kernel();
  for (const auto& [option, value] : sorted)
    name.append(" ").append(option).append("=").append(value);
  return name;
}

}  // namespace warpsweep

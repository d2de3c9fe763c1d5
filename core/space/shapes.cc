#include "core/space/shapes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/space/value.h"
#include "core/text.h"
#include "core/units.h"

namespace warpsweep {

std::vector<std::string> CommonAxes(const std::vector<Workload>& workloads) {
  std::map<std::string, size_t> counts;
  for (const Workload& workload : workloads) {
    for (const auto& field : workload.fields()) ++counts[field.first];
  }
  std::vector<std::string> axes;
  for (const auto& [axis, count] : counts) {
    if (count == workloads.size() && axis != "elements") axes.push_back(axis);
  }
  return axes;
}

Shape ShapeOf(const Workload& workload, const std::vector<std::string>& axes) {
  Shape shape;
  for (const std::string& axis : axes) (*shape.mutable_fields())[axis] = workload.fields().at(axis);
  return shape;
}

std::vector<Shape> ShapesOf(const v1::Plan& plan) {
  const std::vector<std::string> axes = ToVector(plan.shape_axes());
  std::vector<Shape> shapes;
  std::set<std::string> seen;
  for (const Workload& workload : plan.workloads()) {
    Shape shape = ShapeOf(workload, axes);
    if (!axes.empty() && seen.insert(WorkloadName(shape)).second)
      shapes.push_back(std::move(shape));
  }
  return shapes;
}

bool HasShape(const Workload& workload, const Shape& shape) {
  return std::ranges::all_of(shape.fields(), [&](const auto& axis) {
    const auto found = workload.fields().find(axis.first);
    return found != workload.fields().end() && FromProto(found->second) == FromProto(axis.second);
  });
}

std::vector<uint64_t> CellsOf(const v1::Plan& plan) {
  std::map<std::pair<std::string, uint64_t>, uint64_t> numbers;
  std::vector<uint64_t> cells;
  for (const Workload& workload : plan.workloads()) {
    const std::pair cell(WorkloadName(ShapeOf(workload, ToVector(plan.shape_axes()))),
                         Elements(workload));
    cells.push_back(numbers.try_emplace(cell, numbers.size()).first->second);
  }
  return cells;
}

std::optional<double> Distance(const Shape& a, const Shape& b) {
  double octaves = 0;
  for (const auto& [axis, value] : a.fields()) {
    const auto other = b.fields().find(axis);
    if (other == b.fields().end()) return std::nullopt;
    if (FromProto(value) == FromProto(other->second)) continue;
    if (value.number_value() <= 0 || other->second.number_value() <= 0) return std::nullopt;
    octaves += std::abs(std::log2(value.number_value() / other->second.number_value()));
  }
  return octaves;
}

std::vector<Workload> WorkloadsOf(const v1::Result& result) {
  std::vector<Workload> workloads;
  for (const v1::Speedup& speedup : result.speedups()) workloads.push_back(speedup.workload());
  return workloads;
}

std::vector<v1::ShapeWinner> WinnersByShape(const v1::Answer& answer,
                                            const std::vector<std::string>& axes) {
  if (!answer.shapes().empty()) return ToVector(answer.shapes());
  std::vector<v1::ShapeWinner> winners;
  std::set<std::string> seen;
  for (const Workload& workload : WorkloadsOf(answer.result())) {
    const auto has = [&](const std::string& axis) { return workload.fields().contains(axis); };
    if (!std::ranges::all_of(axes, has) ||
        !seen.insert(WorkloadName(ShapeOf(workload, axes))).second)
      continue;
    v1::ShapeWinner& winner = winners.emplace_back();
    *winner.mutable_shape() = ShapeOf(workload, axes);
    *winner.mutable_result() = answer.result();
    *winner.mutable_bands() = answer.bands();
  }
  return winners;
}

bool Place::Holds(const Workload& workload) const {
  const uint64_t size = Elements(workload);
  return (shape == nullptr || HasShape(workload, *shape)) &&
         (max_elements == 0 || (min_elements <= size && size <= max_elements));
}

bool Place::operator==(const Place& other) const {
  const bool same_shape = shape == nullptr || other.shape == nullptr
                              ? shape == other.shape
                              : HasShape(*shape, *other.shape);
  return same_shape && min_elements == other.min_elements && max_elements == other.max_elements;
}

std::string Place::Name() const {
  std::vector<std::string> parts;
  if (shape != nullptr) parts.push_back(WorkloadName(*shape));
  if (max_elements != 0)
    parts.push_back(FormatSize(min_elements) + " to " + FormatSize(max_elements));
  return parts.empty() ? "overall" : Join(parts);
}

}  // namespace warpsweep

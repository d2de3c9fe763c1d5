#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/space/workload.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// Holds the values of the axes that a caller knows when it calls, other than the size.
using Shape = google::protobuf::Struct;

// Returns the plan's shapes, each once, in the order of its workloads.
std::vector<Shape> ShapesOf(const v1::Plan& plan);

// Returns the axes that every workload has, other than `elements`, in the order of their names.
std::vector<std::string> CommonAxes(const std::vector<Workload>& workloads);

// Returns the workload's values of these axes, which it must have.
Shape ShapeOf(const Workload& workload, const std::vector<std::string>& axes);

// Returns whether the workload has all of the shape's values.
bool HasShape(const Workload& workload, const Shape& shape);

// Returns a number for each of the plan's workloads. It is equal for those of one shape and size.
std::vector<uint64_t> CellsOf(const v1::Plan& plan);

// Sums how many times larger or smaller each value is, in octaves. Returns nullopt if the shapes
// differ in a value that is no positive number.
std::optional<double> Distance(const Shape& a, const Shape& b);

// Returns the workloads that a result was measured on.
std::vector<Workload> WorkloadsOf(const v1::Result& result);

// Returns the winner of each shape. In an answer that has no table of shapes, the overall winner
// and its bands stand for every combination of `axes` that they were measured on.
std::vector<v1::ShapeWinner> WinnersByShape(const v1::Answer& answer,
                                            const std::vector<std::string>& axes);

// Says where a published result applies.
struct Place {
  const Shape* shape = nullptr;  // It is null if the result is for all shapes.
  uint64_t min_elements = 0;     // Both ends are 0 if the result is for all sizes.
  uint64_t max_elements = 0;

  // Returns "overall", "M=8 N=4" or "M=8, 2^10 to 2^20".
  std::string Name() const;

  bool Holds(const Workload& workload) const;
  bool operator==(const Place& other) const;

  // Sets the place of a Verified or a SweepFinding.
  template <typename Message>
  void CopyTo(Message& message) const {
    if (shape != nullptr) *message.mutable_shape() = *shape;
    message.set_min_elements(min_elements);
    message.set_max_elements(max_elements);
  }
};

// Returns the place of a Verified or a SweepFinding.
template <typename Message>
Place PlaceOf(const Message& message) {
  return {message.has_shape() ? &message.shape() : nullptr, message.min_elements(),
          message.max_elements()};
}

// Calls `visit` with each place and result of an Answer or a finished Search: the overall winner,
// its bands, and then the same of each shape.
template <typename Holder, typename Visit>
void ForEachPlace(const Holder& holder, const Visit& visit) {
  const auto visit_all = [&](const Shape* shape, const v1::Result& result, const auto& bands) {
    visit(Place{shape}, result);
    for (const v1::Band& band : bands)
      visit(Place{shape, band.min_elements(), band.max_elements()}, band.result());
  };
  if constexpr (std::is_same_v<Holder, v1::Search>) {
    visit_all(nullptr, holder.winner(), holder.bands());
  } else {
    visit_all(nullptr, holder.result(), holder.bands());
  }
  for (const v1::ShapeWinner& each : holder.shapes())
    visit_all(&each.shape(), each.result(), each.bands());
}

// Works like ForEachPlace, but lets `visit` change the results.
template <typename Holder, typename Visit>
void ChangeEachPlace(Holder& holder, const Visit& visit) {
  const auto visit_all = [&](const Shape* shape, v1::Result& result, auto& bands) {
    visit(Place{shape}, result);
    for (v1::Band& band : bands)
      visit(Place{shape, band.min_elements(), band.max_elements()}, *band.mutable_result());
  };
  if constexpr (std::is_same_v<Holder, v1::Search>) {
    visit_all(nullptr, *holder.mutable_winner(), *holder.mutable_bands());
  } else {
    visit_all(nullptr, *holder.mutable_result(), *holder.mutable_bands());
  }
  for (v1::ShapeWinner& each : *holder.mutable_shapes())
    visit_all(&each.shape(), *each.mutable_result(), *each.mutable_bands());
}

}  // namespace warpsweep

#include "core/room.h"

#include <algorithm>

#include "core/space/shapes.h"

namespace warpsweep {

std::optional<double> BaseShareOfBandwidth(const v1::Search& search) {
  const uint64_t largest = LargestSize(WorkloadsOf(search.fastest()));
  double sum = 0;
  int count = 0;
  for (const v1::Speedup& speedup : search.fastest().speedups()) {
    if (Elements(speedup.workload()) != largest || speedup.percent_of_ceiling() == 0) continue;
    sum += speedup.percent_of_ceiling() / 100 / speedup.speedup();
    ++count;
  }
  return count == 0 ? std::nullopt : std::optional(sum / count);
}

double RoomForGain(const v1::Search& search) {
  // Small sizes can gain even where the largest cannot.
  constexpr double kLeastRoom = 0.05;
  return std::max(kLeastRoom, 1 - BaseShareOfBandwidth(search).value_or(0.5));
}

}  // namespace warpsweep

#pragma once

#include <cstdint>
#include <vector>

#include "core/random.h"
#include "core/space/space.h"

namespace warpsweep {

uint64_t HashIndexes(const Indexes& indexes);

// Returns the positions of the `count` greatest values, greatest first. Ties keep their order.
std::vector<size_t> Top(const std::vector<float>& values, size_t count);

// Returns the positions of at most `count` values for a model to learn from: the greatest values in
// descending order, and then a random sample of the rest.
std::vector<size_t> TrainingSet(const std::vector<float>& values, size_t count, Random& random);

// Draws a position with a chance in proportion to its weight. Some weight must be positive.
size_t DrawWeighted(const std::vector<double>& weights, Random& random);

// Draws another index below `size`, which must be at least 2. Steps of every scale are equally
// likely.
uint32_t Step(uint32_t index, size_t size, Random& random);

}  // namespace warpsweep

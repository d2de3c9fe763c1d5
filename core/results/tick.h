#pragma once

#include <cstddef>

#include "core/results/statistics.h"

// A timer with a coarse tick rounds each time down or up to a whole tick. If the start falls evenly
// within a tick, the chance of rounding up is the fraction that is left over. The mean of the
// samples is then the true time, while their median stays on a whole tick.
namespace warpsweep {

// Returns the tick, in seconds, of the timer that took these times, if the tick is coarse for them.
// Returns 0 for a fine timer and for long times. The lists are the samples of two variants on one
// timer, and only `others` may be empty. Samples that are all equal show the tick by their value.
double CoarseTick(Doubles seconds, Doubles others = {});

// Returns whether the times include two different whole numbers of ticks.
bool SpansTicks(Doubles seconds, double tick);

// Returns Huber's estimate: the mean, after samples further than `reach` from it are moved in to
// that distance. With a reach of at least a tick, rounding alone moves no sample. As the noise
// outgrows the reach, the estimate becomes the median. `seconds` must not be empty.
double ClampedMean(Doubles seconds, double reach);

// Returns the clamped mean, with an interval for the clamped mean of the times before they were
// rounded. The interval has a width even if all samples are equal. `reach` is at least `tick`.
Estimate EstimateClampedMean(const Times& times, double tick, double reach);

// Returns how many samples it takes to choose between variants of about `seconds` in spite of the
// rounding. Returns 0 if `tick` is 0.
int SamplesToResolve(double tick, double seconds);

}  // namespace warpsweep

#pragma once

#include "capture/wire.h"

// Adds up the kernels' GPU times from CUPTI's activity records. Thread-safe.
namespace warpsweep::capture {

// Throws if CUPTI refuses.
void StartTiming();

// Returns the `times` message for the launches since the last call, or null if there were none.
// With `last`, it does not wait for records that are still open.
Message TakeTimes(bool last);

}  // namespace warpsweep::capture

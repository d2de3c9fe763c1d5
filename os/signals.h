#pragma once

namespace warpsweep {

// From now on the first SIGINT or SIGTERM only sets a flag. A second one ends the process.
void CatchStopSignals();

bool StopRequested();

// The latest of them, or 0.
int StopSignal();

// Sleeps for `seconds`, or until a stop is requested. Returns whether one was.
bool WaitForStop(double seconds);

}  // namespace warpsweep

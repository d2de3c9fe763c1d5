#pragma once

namespace warpsweep {

// The body of a runner process: loads, checks and times on one GPU until its parent goes. With a
// negative `device` it only lists the GPUs, and creates no context.
void ServeRuns(int device);

}  // namespace warpsweep

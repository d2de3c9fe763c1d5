#pragma once

#include <string>
#include <thread>

#include "warpsweep/v1/types.pb.h"

namespace warpsweep {

// Starts a compile-only worker that takes each request as a number of seconds to sleep.
std::jthread StartSimulatedCompilers(const std::string& address, const v1::Toolchain& toolchain,
                                     uint32_t compilers);

// Returns false if it was stopped.
bool SleepUnlessStopped(double seconds, const std::stop_token& stop);

}  // namespace warpsweep

#pragma once

#include <chrono>

namespace warpsweep {

// Seconds since some fixed moment. It never goes back.
inline double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace warpsweep

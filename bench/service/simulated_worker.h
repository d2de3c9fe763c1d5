#pragma once

#include <atomic>
#include <string>
#include <thread>

namespace warpsweep {

// What all simulated workers share.
struct Traffic {
  std::atomic<double> seconds_per_result = 0;  // That a worker pretends to take.
  std::atomic<uint64_t> acknowledged = 0;      // Screened variants.
  std::atomic<uint64_t> errors = 0;
};

// A worker with a connection of its own, which answers leases with made-up times. `traffic` must
// outlive it.
std::jthread StartSimulatedWorker(const std::string& address, int number, const std::string& model,
                                  Traffic& traffic);

}  // namespace warpsweep

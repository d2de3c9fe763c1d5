#pragma once

#include <memory>
#include <string>

#include "worker/device.h"

namespace warpsweep {

// Serves a coordinator with a device, on threads of its own, for as long as it lives. It outlasts
// restarts of the coordinator, and hands its leases back when it is destroyed.
class LeaseLoop {
 public:
  // Returns once it has registered. Throws if the coordinator cannot be reached or refuses it.
  LeaseLoop(const std::string& address, Device& device);
  ~LeaseLoop();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace warpsweep

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "proto/credentials.h"
#include "worker/device.h"

namespace warpsweep {

// Serves a coordinator with a device, on threads of its own, for as long as it lives. It outlasts
// restarts of the coordinator, and hands its leases back when it is destroyed.
class LeaseLoop {
 public:
  // Returns once it has registered. Throws if the coordinator cannot be reached or refuses it.
  LeaseLoop(const std::string& address, Device& device, const Credentials& credentials = {});
  ~LeaseLoop();

  // From now on it takes no new lease, and it leaves once those that it holds are reported.
  void Drain();
  bool drained() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Waits for SIGINT or SIGTERM. SIGTERM drains the loops, for a while or until SIGINT.
void RunUntilStopped(const std::vector<LeaseLoop*>& loops);

}  // namespace warpsweep

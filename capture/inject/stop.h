#pragma once

#include <mutex>
#include <shared_mutex>

#include "capture/inject/witness.h"

namespace warpsweep::capture {

// Describes a call that launches a kernel. The pointers are the program's.
struct LaunchCall {
  CUfunction handle = nullptr;  // It may be a CUkernel too.
  Sides grid{};
  Sides block{};
  Sides cluster{1, 1, 1};
  uint32_t shared_bytes = 0;
  bool cooperative = false;
  void** parameters = nullptr;
  void** extra = nullptr;
};

// Holds a thread at a launch, and carries out the command's orders there. Methods throw Hangup, and
// report any other failure to the command.
class Stop {
 public:
  // Other threads hold `launches` shared while they launch. The caller must own the wire for as
  // long as the stop lives.
  Stop(Wire& wire, const Witness& witness, std::shared_timed_mutex& launches, LaunchCall call)
      : wire_(wire), witness_(witness), alone_(launches, std::defer_lock), call_(call) {}

  // Offers the launch, which is the `count`th of its shape. Returns true if the command wants to go
  // on once the launch has been made.
  bool Before(uint64_t count);
  void After(CUresult result);

 private:
  // Returns true if the order to end was `launch`.
  bool Serve();
  Message Obey(const Message& order);
  Message Begin();
  Message Parameters() const;
  Message Allocations() const;

  Wire& wire_;
  const Witness& witness_;
  std::unique_lock<std::shared_timed_mutex> alone_;
  LaunchCall call_;
  CUfunction function_ = nullptr;
  std::string name_;
  CUdevice device_ = 0;
  std::vector<std::byte> bytes_;  // These follow the answer to an order.
};

}  // namespace warpsweep::capture

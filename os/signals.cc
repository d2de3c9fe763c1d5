#include "os/signals.h"

#include <atomic>
#include <csignal>
#include <thread>

#include "os/clock.h"

namespace warpsweep {
namespace {

std::atomic<bool> stop_requested = false;

}  // namespace

void CatchStopSignals() {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool StopRequested() { return stop_requested; }

bool WaitForStop(double seconds) {
  const double end = SteadySeconds() + seconds;
  while (!stop_requested && SteadySeconds() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return stop_requested;
}

}  // namespace warpsweep

#include "os/signals.h"

#include <atomic>
#include <csignal>
#include <thread>

#include "os/clock.h"

namespace warpsweep {
namespace {

std::atomic<int> stop_signal = 0;

}  // namespace

void CatchStopSignals() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { stop_signal = signal; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool StopRequested() { return stop_signal != 0; }

int StopSignal() { return stop_signal; }

bool WaitForStop(double seconds) {
  const double end = SteadySeconds() + seconds;
  while (!StopRequested() && SteadySeconds() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return StopRequested();
}

}  // namespace warpsweep

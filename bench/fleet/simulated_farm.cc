#include "bench/fleet/simulated_farm.h"

#include <condition_variable>

#include "worker/compile_client.h"

namespace warpsweep {

std::jthread StartSimulatedCompilers(const std::string& address, const v1::Toolchain& toolchain,
                                     uint32_t compilers) {
  return std::jthread([=](const std::stop_token& stop) {
    CompileClient client(address, {}, toolchain, compilers,
                         [](const std::string& order, const std::stop_token& revoked) {
                           return SleepUnlessStopped(std::stod(order), revoked) ? "done" : "";
                         });
    while (!stop.stop_requested() && client.Take().ok()) {
    }
  });
}

bool SleepUnlessStopped(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                         [] { return false; });
  return !stop.stop_requested();
}

}  // namespace warpsweep

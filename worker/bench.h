#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "worker/device.h"

namespace warpsweep {

// How often samples from a disturbed GPU are taken again before they are marked.
inline constexpr int kRetakes = 2;

// A device as one search uses it: no check is repeated, and no impossible time gets through.
class Bench {
 public:
  explicit Bench(Device& device) : device_(device) {}

  const Device& device() const { return device_; }

  // Also gives a program's failure to build.
  std::optional<v1::Failure> Check(const Program& program, const Workload* workload = nullptr);

  std::optional<Mishap> Time(const std::vector<Shots>& shots);

 private:
  Device& device_;
  std::map<std::string, std::optional<v1::Failure>> checked_;
};

// Nothing can be measured against a base that fails.
[[noreturn]] void ThrowBaseFailed(const v1::Failure& failure);

void ThrowIfStopped(const std::stop_token& stop);

}  // namespace warpsweep

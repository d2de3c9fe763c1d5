#include "worker/checked_device.h"

#include "core/error.h"
#include "core/results/result.h"

namespace warpsweep {

std::optional<v1::Failure> CheckedDevice::Check(const Program& program, const Workload* workload) {
  if (program.failure) return program.failure;
  const std::string key =
      program.kernel + "\n" + (workload != nullptr ? WorkloadName(*workload) : "");
  if (const auto known = checked_.find(key); known != checked_.end()) return known->second;
  return checked_.emplace(key, device_.Check(program, workload)).first->second;
}

std::map<std::string, v1::Failure> CheckedDevice::CheckAfresh(const Program& base,
                                                              const std::vector<Program>& programs,
                                                              const Workload& workload,
                                                              const std::set<std::string>& entered,
                                                              uint64_t salt) {
  std::vector<const Program*> due;
  for (const Program& program : programs) {
    if (!program.failure && entered.contains(program.variant.name()) &&
        !checked_afresh_.contains(program.kernel))
      due.push_back(&program);
  }
  if (!due.empty() && unsound_seeds_.empty()) {
    try {
      if (!device_.Reseed(workload, salt)) return {};
      if (const auto failure = Recheck(base, workload)) unsound_seeds_ = failure->reason();
    } catch (const Error& error) {
      unsound_seeds_ = error.what();
    }
    for (const Program* program : unsound_seeds_.empty() ? due : decltype(due)())
      checked_afresh_[program->kernel] = Recheck(*program, workload);
    device_.Reseed(workload, 0);
  }
  std::map<std::string, v1::Failure> failures;
  for (const Program& program : programs) {
    const auto known = checked_afresh_.find(program.kernel);
    const std::optional<v1::Failure> found =
        known == checked_afresh_.end() ? std::nullopt : known->second;
    if (!found) continue;
    (failures[program.variant.name()] = *found)
        .set_reason("on freshly seeded inputs, " + found->reason());
  }
  return failures;
}

std::vector<std::string> CheckedDevice::Warnings() const {
  std::vector<std::string> warnings = device_.Warnings();
  if (!unsound_seeds_.empty()) {
    warnings.push_back(
        "the finalists are checked on the spec's seeds alone, since the base fails on others: " +
        unsound_seeds_);
  }
  return warnings;
}

std::optional<TimingFailure> CheckedDevice::Time(const std::vector<Shots>& shots) {
  std::optional<TimingFailure> timing_failure = device_.Time(shots);
  for (size_t i = 0; i < (timing_failure ? timing_failure->index : shots.size()); ++i) {
    if (!AreValidTimes(shots[i].samples->gpu_seconds())) {
      return TimingFailure{i, InvalidTime()};
    }
  }
  return timing_failure;
}

BaseFailed::BaseFailed(const v1::Failure& failure)
    : Error(Failed("the base failed ({}): {}{}{}", Word(failure.status()), failure.reason(),
                   failure.log().empty() ? "" : "\n", failure.log())),
      status_(failure.status()) {}

void ThrowIfStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Failed("the lease was taken back");
}

}  // namespace warpsweep

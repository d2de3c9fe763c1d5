#pragma once

#include <optional>

#include "spec/spec.h"
#include "warpsweep/v1/job.pb.h"

namespace warpsweep {

// Turns one problem's times into GB/s, and into shares of a card's ceiling.
class Bandwidth {
 public:
  // `own` is the user's kernel, if it is one. The calibration may be empty.
  Bandwidth(v1::Problem problem, std::optional<Spec> own, const v1::Calibration& card);

  void Add(v1::Result& result) const;
  // To all its results, and the algorithm's bytes to its profiles.
  void Add(v1::Search& search) const;

 private:
  // What the algorithm must move in one phase, or without a name in all. 0 if that is not known.
  uint64_t Bytes(const Workload& workload, const std::string& phase = "") const;
  uint64_t OwnBytes(const Workload& workload, const std::string& phase) const;

  v1::Problem problem_;
  std::optional<Spec> own_;
  double ceiling_;
};

// In GB/s.
double Ceiling(const v1::Calibration& card);

}  // namespace warpsweep

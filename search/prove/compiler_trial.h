#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Finds out early whether NVRTC ranks a user's variants as nvcc does. Both compilers build a few,
// and until that is settled nvcc builds the others. A short search first waits to see whether NVRTC
// can save it any time.
class CompilerTrial {
 public:
  // A budget of 0 is no limit.
  explicit CompilerTrial(double budget_seconds) : budget_(budget_seconds) {}

  // Takes any result, also of a variant that has failed.
  void Add(const v1::Measurement& measurement);

  // Returns the builder that a screen of these variants should ask for.
  v1::Builder BuilderFor(const v1::Screen& screen);

  // Returns "nvrtc" or "nvcc", or an empty string until the choice is settled.
  const std::string& compiler() const { return compiler_; }

  // Says how the compilers' rankings differ, if that is why nvcc searches.
  const std::string& note() const { return note_; }

  // Whether only nvcc can build the variants, as far as is known.
  bool needs_nvcc() const { return needs_nvcc_; }

 private:
  // Whether the budget can repay the trial, and building the finalists again with nvcc.
  bool Pays() const;
  void TakeCost(double seconds);

  double budget_;
  std::vector<double> first_seconds_;  // These are the times of nvcc's first builds.
  bool begun_ = false;
  bool needs_nvcc_ = false;
  std::set<std::string> awaited_;  // Both compilers are building these.
  std::vector<double> ratios_;
  std::string compiler_;
  std::string note_;
};

}  // namespace warpsweep

#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Finds out early whether NVRTC ranks a user's variants as nvcc does. Both compilers build the
// first few, and until that is settled nvcc builds the others.
class CompilerTrial {
 public:
  // Takes any result, also of a variant that has failed.
  void Add(const v1::Measurement& measurement);

  // Returns the builder that a screen of these variants should ask for.
  v1::Builder BuilderFor(const v1::Screen& screen);

  // Returns "nvrtc" or "nvcc", or an empty string until the choice is settled.
  const std::string& compiler() const { return compiler_; }

  // Says how the compilers' rankings differ, if that is why nvcc searches.
  const std::string& note() const { return note_; }

 private:
  std::set<std::string> awaited_;  // Both compilers are building these.
  std::vector<double> ratios_;
  std::string compiler_;
  std::string note_;
};

}  // namespace warpsweep

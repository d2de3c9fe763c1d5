#pragma once

#include "kernels/shared/knobs.h"

// Holds what the algorithms that fold their items with an operator have in common. Its device side
// is device/folds.cuh.
namespace warpsweep::declared {

// Describes the operator of a problem with the option `op`.
struct Fold {
  // With `prefixes`, every prefix is an output.
  explicit Fold(const Options& options, bool prefixes = false);

  // Applies CUB's scale_mem_bound to values that are nominal for 4-byte items.
  Tile Scaled(int threads, int items) const;
  std::vector<Knob> TileKnobs(const std::string& below) const;

  // Names a generator or a checker of folds.cuh, for this operator.
  std::string Ruled(const std::string& function) const { return function + "<" + rule + ">"; }

  // Returns the input and output of a reduce, and the parts that its reference folds.
  std::vector<Buffer> TotalBuffers(const std::string& checker = "IsFoldOfAll") const;

  // Names the kernel that tells a dispatch the problem's Layout.
  std::string Describer() const;

  TypeInfo accumulator;  // Adding two 1- or 2-byte integers gives an int.
  std::string functor;
  std::string rule;
  Scalar op;
  std::string preamble;  // Declares `op` and `accumulator`.
  Exported exported;
};

}  // namespace warpsweep::declared

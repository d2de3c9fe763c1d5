#pragma once

#include <vector>

#include "core/space/space.h"
#include "search/choose/gaussian_process.h"

namespace warpsweep {

// Returns whether one compiled kernel has run-time settings to search. An algorithm with listed
// points has none, since the search takes each point as a kernel.
bool HasSettings(const Algorithm& algorithm);

// Describes an algorithm's kernels to a model. Each parameter is described in several ways (its
// position, its logarithm, whether it is a power of two, as a category, in products with
// others), and the model learns which of them matter.
class Features {
 public:
  explicit Features(const Algorithm& algorithm);

  // Returns the parameters that tell the algorithm's kernels apart.
  const std::vector<size_t>& parameters() const { return parameters_; }

  // Returns the hyperparameters to assume before any data.
  const Hyperparameters& expected() const { return expected_; }

  void Append(const Indexes& indexes, Rows& rows) const;

  // Weights the features as expected() does.
  float SquaredDistance(const Indexes& a, const Indexes& b) const;

  // Counts only the parameters that have other values too.
  int CountPowersOfTwo(const Indexes& indexes) const;

  // Returns the point with every run-time parameter at its first value, which stands for its
  // kernel.
  Indexes KernelOf(const Indexes& indexes) const;

 private:
  struct Term {
    size_t parameter;
    std::vector<float> values;  // Holds one entry for each of the parameter's values.
  };

  // A column's value is the sum of its terms.
  using Column = std::vector<Term>;

  static float Evaluate(const Column& column, const Indexes& indexes);

  void AddNumeric(size_t parameter, const std::vector<Value>& values);
  void AddCategories(size_t parameter, size_t count, float weight);
  void AddProducts(const Algorithm& algorithm);
  // Scales the values to run from -0.5 to 0.5. Adds nothing if they are all equal.
  void Add(size_t parameter, const std::vector<double>& values, float weight);

  std::vector<size_t> parameters_;
  std::vector<Column> columns_;
  std::vector<size_t> powers_of_two_;  // These columns say whether a value is a power of two.
  Hyperparameters expected_;
};

}  // namespace warpsweep

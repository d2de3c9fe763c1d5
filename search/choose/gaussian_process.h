#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace warpsweep {

// Holds points as a model sees them: all features of one point, then all features of the next.
using Rows = std::vector<float>;

// Says how much each feature matters, and how noisy the targets are.
struct Hyperparameters {
  // Features of one group share a weight.
  struct Group {
    size_t columns = 1;
    float expected = 0;  // This is the logarithm of the group's weight before any data.
    float learned = 0;   // The data add this to `expected`.
    float trend = 0;     // This is the variance of the slope of a linear trend along the group.
    // This is the variance of the normal prior on `learned`. A looser prior is soon misled by a few
    // results.
    float doubt = 0.2F;
  };

  std::vector<Group> groups;
  float noise = 0;  // The data add this to the logarithm of the expected noise.

  size_t Columns() const;
};

// Returns each value's rank, as the mean of its normal and its exponential quantile. Ties share
// their mean rank. A model of these scores resists outliers, and resolves the best values most
// finely.
std::vector<float> RankScores(const std::vector<float>& values);

// Moves the hyperparameters some steps towards their most probable values. Each step takes cubic
// time.
void Learn(const Rows& rows, const std::vector<float>& targets, int steps, Hyperparameters& hyper);

// Models targets of about unit variance with a Matern 3/2 covariance, in order to maximise them.
class GaussianProcess {
 public:
  // `rows` has one point for each target (at least one), followed by the points that are still
  // being measured. The pending points are assumed to turn out as predicted, which steers later
  // choices away from them.
  GaussianProcess(const Hyperparameters& hyper, const Rows& rows,
                  const std::vector<float>& targets);
  GaussianProcess(GaussianProcess&&) noexcept;
  GaussianProcess& operator=(GaussianProcess&&) noexcept;
  ~GaussianProcess();

  std::vector<float> Means(const Rows& rows) const;

  // Returns each row's expected improvement on the best point so far.
  std::vector<float> Improvements(const Rows& rows) const;

  // Returns the positions of up to `count` rows, each the most promising given the earlier choices.
  // If there are `worths`, each multiplies its row's expected improvement.
  std::vector<size_t> ChooseBatch(const Rows& rows, size_t count,
                                  const std::vector<float>& worths = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsweep

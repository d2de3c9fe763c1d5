#include "search/choose/gaussian_process.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace warpsweep {
namespace {

using Matrix = Eigen::MatrixXf;  // Points are columns.
using Vector = Eigen::VectorXf;

// These are variances, as shares of the signal's variance.
constexpr float kExpectedNoise = 0.03F;
constexpr float kLeastNoise = 1e-3F;  // This floor keeps single precision sufficient.
constexpr float kOffsetVariance = 0.5F;

constexpr float kNoiseDoubt = 0.2F;  // This works like Hyperparameters::Group::doubt.
// Each result adds roughly this to the curvature of the log likelihood.
constexpr float kCurvature = 0.03F;
constexpr float kMaxStep = 0.5F;

// A gain smaller than this is no improvement, which keeps the search from polishing one peak.
constexpr float kMargin = 0.3F;

Matrix ToMatrix(const Rows& rows, size_t columns) {
  const auto height = static_cast<Eigen::Index>(columns);
  return Eigen::Map<const Matrix>(rows.data(), height, std::ssize(rows) / height);
}

Vector ToVector(const std::vector<float>& values) {
  return Eigen::Map<const Vector>(values.data(), std::ssize(values));
}

// Eigen is slow to compile, so every product goes through one expression.
Matrix Dots(const Matrix& a, const Matrix& b) { return a.transpose() * b; }

// Holds features, scaled so that plain distances and dot products give the covariance.
struct Points {
  Matrix scaled;
  Matrix trends;

  Points(const Hyperparameters& hyper, const Rows& rows) : scaled(ToMatrix(rows, hyper.Columns())) {
    trends.resize(scaled.rows() + 1, scaled.cols());
    trends.row(0).setConstant(std::sqrt(kOffsetVariance));
    Eigen::Index row = 0;
    for (const Hyperparameters::Group& group : hyper.groups) {
      const auto height = static_cast<Eigen::Index>(group.columns);
      trends.middleRows(row + 1, height) = scaled.middleRows(row, height) * std::sqrt(group.trend);
      scaled.middleRows(row, height) *= std::sqrt(3 * std::exp(group.expected + group.learned));
      row += height;
    }
  }

  Points(const Points& all, Eigen::Index i)
      : scaled(all.scaled.col(i)), trends(all.trends.col(i)) {}
};

// `decay` gets exp(-distance), which the gradient needs.
Matrix Covariance(const Points& a, const Points& b, Matrix* decay = nullptr) {
  Matrix distance = Dots(a.scaled, b.scaled);
  Matrix covariance = Dots(a.trends, b.trends);
  if (decay != nullptr) decay->resize(distance.rows(), distance.cols());
  const Eigen::ArrayXf norms = a.scaled.colwise().squaredNorm();
  Eigen::ArrayXf far;
  Eigen::ArrayXf falloff;
  for (Eigen::Index j = 0; j < distance.cols(); ++j) {
    far = (norms + b.scaled.col(j).squaredNorm() - 2 * distance.col(j).array()).max(1e-12F).sqrt();
    falloff = (-far.min(30.0F)).exp();
    covariance.col(j).array() += (1 + far) * falloff;
    if (decay != nullptr) decay->col(j) = falloff;
  }
  return covariance;
}

float Noise(const Hyperparameters& hyper) {
  return kLeastNoise + kExpectedNoise * std::exp(hyper.noise);
}

// Returns the transposed inverse of the Cholesky factor. Products with it are quicker than solving.
Matrix Whitener(Matrix covariance, float noise) {
  Eigen::LLT<Matrix> factor;
  // Rounding can leave the matrix just short of positive definite.
  for (int attempt = 0; attempt < 8; ++attempt, noise *= 4) {
    covariance.diagonal().array() += noise;
    if (factor.compute(covariance).info() == Eigen::Success) break;
  }
  Matrix inverse = Matrix::Identity(covariance.rows(), covariance.cols());
  factor.matrixL().solveInPlace(inverse);
  return inverse.transpose();
}

// Returns the signal's variance that best explains the targets, drawn towards 1 while they are few.
float Amplitude(const Vector& whitened) {
  return (whitened.squaredNorm() + 2) / static_cast<float>(whitened.size() + 2);
}

float Improvement(float gain, float variance) {
  const double deviation = std::sqrt(std::max(variance, 1e-6F));
  const double z = gain / deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return static_cast<float>(deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density));
}

// Uses Tukey's lambda distribution, which is close enough to the normal.
float NormalQuantile(float p) { return 4.91F * (std::pow(p, 0.14F) - std::pow(1 - p, 0.14F)); }

}  // namespace

size_t Hyperparameters::Columns() const {
  size_t columns = 0;
  for (const Group& group : groups) columns += group.columns;
  return columns;
}

std::vector<float> RankScores(const std::vector<float>& values) {
  std::vector<float> sorted = values;
  std::ranges::sort(sorted);
  std::vector<float> scores;
  scores.reserve(values.size());
  for (const float value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    const auto twice_rank = static_cast<float>((first - sorted.begin()) + (last - sorted.begin()));
    const float p = twice_rank / static_cast<float>(2 * values.size());
    scores.push_back((NormalQuantile(p) - std::log(1 - p) - 1) / 2);
  }
  return scores;
}

void Learn(const Rows& rows, const std::vector<float>& targets, int steps, Hyperparameters& hyper) {
  const auto climb = [&](float& value, float slope, float doubt) {
    const float rate = 1 / (1 / doubt + kCurvature * static_cast<float>(targets.size()));
    value += std::clamp(rate * (slope - value / doubt), -kMaxStep, kMaxStep);
  };
  for (int step = 0; step < steps; ++step) {
    const Points points(hyper, rows);
    Matrix decay;
    const Matrix whitener = Whitener(Covariance(points, points, &decay), Noise(hyper));
    const Matrix lower = whitener.transpose();
    const Vector whitened = lower * ToVector(targets);
    const Matrix weights = (whitener * whitened).transpose() / std::sqrt(Amplitude(whitened));
    // `slopes` is twice the log likelihood's derivative by each covariance, and then by each
    // squared distance.
    Matrix slopes = Dots(weights, weights) - Dots(lower, lower);
    climb(hyper.noise, slopes.trace() * (Noise(hyper) - kLeastNoise) / 2, kNoiseDoubt);
    slopes.array() *= decay.array() * -0.5F;

    const Matrix features = points.scaled.transpose();
    const Matrix mixed = Dots(slopes, features);
    const Vector sums = slopes.colwise().sum();
    Eigen::Index column = 0;
    for (Hyperparameters::Group& group : hyper.groups) {
      float slope = 0;
      for (size_t i = 0; i < group.columns; ++i, ++column) {
        const auto feature = features.col(column);
        slope += feature.cwiseAbs2().dot(sums) - feature.dot(mixed.col(column));
      }
      climb(group.learned, slope, group.doubt);
    }
  }
}

struct GaussianProcess::State {
  struct Prediction {
    Matrix whitened;  // Holds each point's whitened covariance with the known points.
    Vector means;
    Vector variances;  // The variances are shares of `amplitude`.
  };

  Prediction Predict(const Points& points) const {
    const Matrix covariance = Covariance(known, points);
    Prediction out{.whitened = Matrix(covariance.rows(), covariance.cols())};
    out.whitened.noalias() = lower.triangularView<Eigen::Lower>() * covariance;
    out.means = Dots(covariance, weights);
    out.variances = points.trends.colwise().squaredNorm().array() + 1 -
                    out.whitened.colwise().squaredNorm().array();
    return out;
  }

  Hyperparameters hyper;
  Points known;
  Matrix lower;
  Matrix weights;
  float amplitude = 1;
  float best = 0;
};

GaussianProcess::GaussianProcess(const Hyperparameters& hyper, const Rows& rows,
                                 const std::vector<float>& targets)
    : state_(std::make_unique<State>(State{hyper, Points(hyper, rows)})) {
  const Matrix covariance = Covariance(state_->known, state_->known);
  const Matrix whitener = Whitener(covariance, Noise(hyper));
  state_->lower = whitener.transpose();
  // A point that turns out as predicted has a whitened target of zero.
  const Eigen::Index measured = std::ssize(targets);
  Vector whitened = Vector::Zero(covariance.rows());
  whitened.head(measured) = state_->lower.topLeftCorner(measured, measured) * ToVector(targets);
  state_->amplitude = Amplitude(whitened.head(measured));
  state_->weights = whitener * whitened;
  state_->best = Dots(covariance, state_->weights).maxCoeff() + kMargin;
}

GaussianProcess::GaussianProcess(GaussianProcess&&) noexcept = default;
GaussianProcess& GaussianProcess::operator=(GaussianProcess&&) noexcept = default;
GaussianProcess::~GaussianProcess() = default;

std::vector<float> GaussianProcess::Means(const Rows& rows) const {
  const Matrix means =
      Dots(Covariance(state_->known, Points(state_->hyper, rows)), state_->weights);
  return {means.data(), means.data() + means.size()};
}

std::vector<float> GaussianProcess::Improvements(const Rows& rows) const {
  const State::Prediction prediction = state_->Predict(Points(state_->hyper, rows));
  std::vector<float> improvements(prediction.means.size());
  for (Eigen::Index i = 0; i < prediction.means.size(); ++i) {
    improvements[i] = Improvement(prediction.means[i] - state_->best,
                                  state_->amplitude * prediction.variances[i]);
  }
  return improvements;
}

std::vector<size_t> GaussianProcess::ChooseBatch(const Rows& rows, size_t count,
                                                 const std::vector<float>& worths) const {
  const Points points(state_->hyper, rows);
  State::Prediction prediction = state_->Predict(points);
  std::vector<Eigen::Index> left(prediction.means.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<Vector> updates;  // Holds the row that each choice adds to `whitened`.
  std::vector<size_t> chosen;
  float best = state_->best;
  while (chosen.size() < count && !left.empty()) {
    const auto next = std::ranges::max_element(left, {}, [&](Eigen::Index i) {
      return (worths.empty() ? 1 : worths[i]) *
             Improvement(prediction.means[i] - best, state_->amplitude * prediction.variances[i]);
    });
    const Eigen::Index i = *next;
    left.erase(next);
    chosen.push_back(i);
    best = std::max(best, prediction.means[i]);

    Vector update = Covariance(points, Points(points, i)) -
                    Dots(prediction.whitened, prediction.whitened.col(i));
    for (const Vector& earlier : updates) update -= earlier * earlier[i];
    update /= std::sqrt(std::max(prediction.variances[i], 0.0F) + Noise(state_->hyper));
    prediction.variances -= update.cwiseAbs2();
    updates.push_back(std::move(update));
  }
  return chosen;
}

}  // namespace warpsweep

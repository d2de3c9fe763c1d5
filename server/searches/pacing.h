#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "search/choose/strategy.h"
#include "search/prove/trial.h"
#include "server/searches/batching.h"
#include "tunable/tunable.h"

// How a search spends its budget, and how much goes into a lease.
namespace warpsweep {

// Says when the parts of a search must end, in seconds of the search's elapsed time.
class Timetable {
 public:
  // A budget of 0 is no limit. Only a family that needs nvcc has a `batching`.
  Timetable(double budget_seconds, bool users_kernel, std::optional<Batching> batching = {})
      : budget_(budget_seconds), users_kernel_(users_kernel), batching_(batching) {}

  const std::optional<Batching>& batching() const { return batching_; }

  // Takes the duration of a lease that compiled kernels.
  void ObserveLease(double seconds, const v1::Usage& usage) {
    typical_lease_ = typical_lease_ == 0 ? seconds : 0.9 * typical_lease_ + 0.1 * seconds;
    const double each = usage.compile_seconds() / static_cast<double>(usage.kernels_compiled());
    kernel_seconds_ = kernel_seconds_ == 0 ? each : 0.8 * kernel_seconds_ + 0.2 * each;
    gpu_seconds_ = 0.9 * gpu_seconds_ + 0.1 * usage.gpu_held_seconds();
    if (batching_) batching_->Observe(usage.compile_seconds(), usage.kernels_compiled());
  }

  // Takes the compile time of a variant that may become a finalist.
  void ObserveLeader(double seconds) {
    leader_seconds_ = std::max(seconds, 0.95 * leader_seconds_);
  }

  // Takes the longest compile time among the present finalists. One that leads at a single size can
  // be much slower to build than those that lead overall.
  void set_slowest_finalist(double seconds) { slowest_finalist_ = seconds; }

  // Takes the base's time on each workload. Long kernels get fewer rounds in a confirmation.
  void ObserveBase(Doubles seconds) {
    round_seconds_ = 0;
    for (const double each : seconds)
      round_seconds_ +=
          (each + kSampleOverheadSeconds) * std::clamp(kBriefSeconds / each, 0.25, 1.0);
  }

  // Says whether new variants are drafts, whose leaders must be built in full before screening
  // ends.
  void set_drafting(bool drafting) { drafting_ = drafting; }

  // Says whether the code that is screened serves the proof too.
  void set_finalists_built(bool built) { finalists_built_ = built; }

  // Says that the audit has no other sizes or conditions to try.
  void SkipAudit() { audited_ = false; }

  // What compiling one kernel takes, or 0 until that is known.
  double kernel_seconds() const { return kernel_seconds_; }

  // Returns the share of the usual spare leases that a worker should hold, from 0 to 1. A batch
  // that is sized to the time must start at once. A search that `learns` loses by choosing early,
  // so it queues a user's slow kernels only as far as leases wait for the GPU.
  double SpareShare(bool learns) const {
    if (batching_) return 0;
    if (!learns || !users_kernel_) return 1;
    if (typical_lease_ == 0) return 0;
    return typical_lease_ < 1 ? 1 : std::min(1.0, 10 * gpu_seconds_ / typical_lease_);
  }

  double screening_ends() const {
    return budget_ == 0 ? std::numeric_limits<double>::infinity() : budget_ - Reserve();
  }

  // Screening may go on until then if its batches are late. Confirming is then hurried.
  double overtime_ends() const { return screening_ends() + (Reserve() - build_seconds()) / 3; }

  // A lease that starts later would be taken back unfinished, which also costs its compiler's
  // precompiled header just when the finalists need it.
  double compiling_ends() const {
    if (batching_) return screening_ends() - batching_->least_seconds();
    // A draft that comes later would seldom be built in full in time.
    if (drafting_)
      return std::max(screening_ends() - 0.6 * leader_seconds_, 0.7 * screening_ends());
    return std::max(screening_ends() - typical_lease_, 0.9 * screening_ends());
  }

  bool HasTimeToSpare(double now) const { return now + Reserve() < screening_ends(); }

  // Some of the budget is kept back for a worker's start and for publishing.
  double SecondsLeft(double now) const {
    return budget_ == 0 ? std::numeric_limits<double>::infinity() : 0.97 * budget_ - now;
  }

  // Building one finalist on each compiler takes about this long. nvcc is slow to start on CUB.
  double build_seconds() const {
    if (batching_) return batching_->finalist_seconds();
    if (!users_kernel_) return 4 + std::max(1.3 * leader_seconds_, 0.8 * slowest_finalist_);
    // A user's slowest leaders have mostly been built by then, and nvcc has rebuilt leading drafts.
    return drafting_ || finalists_built_ ? 0 : leader_seconds_ / 2;
  }

  // Returns how many finalists each compiler has the time to build.
  size_t BuildsEach(double now) const { return SecondsLeft(now) < 2 * build_seconds() ? 1 : 2; }

  // So much GPU time may go to settling intervals that are still open.
  double proof_seconds() const { return budget_ == 0 ? 3 : std::max(1.0, Reserve() / 3); }

  // So much GPU time goes to the audit of the winners.
  double audit_seconds() const {
    if (!audited_) return 0;
    return users_kernel_ ? 1 : budget_ == 0 ? 4 : std::clamp(0.08 * budget_, 0.5, 15.0);
  }

 private:
  // Confirming needs time for nvcc's start, a finalist or two for each compiler, and some hundreds
  // of samples on every workload. A user's kernel is quicker to build, but its samples cost more. A
  // confirmation that runs late takes fewer.
  double Reserve() const {
    double expected = build_seconds() + (users_kernel_ ? 0.5 : 2) + 1000 * round_seconds_;
    // Some of CUB's defaults are very slow, and it takes few samples to prove a gain over those.
    if (batching_) {
      const double fewest = 500 * round_seconds_;
      expected =
          3 + build_seconds() + std::max(fewest, std::min(800 * round_seconds_, budget_ / 8));
    }
    const double least = std::min(budget_ / (users_kernel_ ? 24 : 16), 60.0);
    return std::min(std::max(least, expected) + audit_seconds(),
                    (batching_ ? 0.6 : 0.45) * budget_);
  }

  double budget_;
  bool users_kernel_;
  std::optional<Batching> batching_;
  bool drafting_ = false;
  bool finalists_built_ = false;
  bool audited_ = true;
  double typical_lease_ = 0;
  double gpu_seconds_ = 0;     // A lease that compiles holds the GPU for about this long.
  double leader_seconds_ = 0;  // It follows the slower ones.
  double slowest_finalist_ = 0;
  double kernel_seconds_ = 0;
  double round_seconds_ = 0;
};

// A worker holds more compiling leases than it has compilers, so that none idles while a lease
// waits for the GPU. Its timing leases need no compiler, and keep the GPU busy.
struct Slots {
  explicit Slots(uint32_t compilers, double spare_share = 1)
      : compiling(compilers == 0 ? 1
                                 : compilers + static_cast<uint32_t>(spare_share *
                                                                     std::max(2U, compilers / 4))),
        timing(compilers == 0 ? 0 : 2) {}

  uint32_t compiling;
  uint32_t timing;
};

// A lease costs about as much as a compile that is quicker than this.
inline constexpr double kQuickCompileSeconds = 0.2;

inline constexpr Request kTimingRequest{.variants = 16, .new_kernels = 0};

// Kernels compile quicker together, but a search that learns does better with small steps. `total`
// is the number of variants that the search may try, or 0 if they are too many to count.
// Unless `together` is 0, it is the size that a Batching has chosen.
inline Request CompilingRequest(bool learns, uint32_t compilers, uint64_t tried, uint64_t total,
                                double kernel_seconds,
                                CompileSharing sharing = CompileSharing::kHeaders,
                                size_t together = 0) {
  if (compilers == 0) {
    const size_t batch = learns ? std::clamp<size_t>(tried / 100, 1, 256) : 64;
    return {batch, batch};
  }
  // Near the end, leases shrink so that all compilers finish together.
  const uint64_t share = total == 0 ? UINT64_MAX : (total - std::min(total, tried)) / compilers;
  if (together > 0) {
    // Shrinking a lease would save little, so all get an even share of the whole search.
    const size_t kernels =
        total == 0 ? together : std::min<uint64_t>(total / compilers + 1, together);
    // A compiler idles while its batch is timed. More settings are tried later, in timing leases.
    return {(learns ? 3 : 2) * kernels, kernels, true};
  }
  const bool shared = sharing == CompileSharing::kWholeCompile;
  const bool coverable = total != 0 && total <= uint64_t{100} * compilers;
  // Slow kernels go alone, or the budget would end before their lease. So do those that share
  // nothing, since they would only wait for a compiler while their choice grew stale.
  const uint64_t untried = shared ? 3 : learns ? 1 : 2;
  const auto timely = kernel_seconds == 0
                          ? untried
                          : std::max<uint64_t>(1, static_cast<uint64_t>(8 / kernel_seconds));
  // A search that neither learns nor is cut off by its budget loses nothing by large leases.
  const uint64_t usual = coverable && !learns ? std::clamp<uint64_t>(share, 4, 16) : 4;
  const uint64_t most = shared ? 8 : learns && !coverable ? 2 : usual;
  const bool alone = sharing == CompileSharing::kNothing && kernel_seconds > kQuickCompileSeconds;
  const size_t kernels = std::clamp<uint64_t>(share, 1, alone ? 1 : std::min(timely, most));
  return {std::clamp<uint64_t>(share, kernels, 8 * kernels), kernels};
}

}  // namespace warpsweep

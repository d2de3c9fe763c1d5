#pragma once

#include <cub/agent/single_pass_scan_operators.cuh>

// Lets a look-back kernel read its delays at run time, so that one kernel serves all their values.
namespace warpsweep {

// A policy with this in place of both its times reads them from `settings`.
inline constexpr unsigned kAtRunTime = ~0U;

struct Settings {
  unsigned ns;
  unsigned l2w;
};

__constant__ Settings settings;

// Feeds the settings to the waiting code of CUB's own delay algorithm.
template <cub::LookbackDelayAlgorithm Kind>
class RunTimeDelay {
  using Algorithm = cub::LookbackDelayAlgorithm;
  using Wait = typename cub::detail::delay_constructor_t<Kind, 0, 0>::delay_t;

 public:
  __device__ __forceinline__ explicit RunTimeDelay(unsigned seed) : seed_(seed), ns_(settings.ns) {
    if constexpr (Kind <= Algorithm::fixed_delay) {
      cub::detail::delay(static_cast<int>(settings.l2w));
    } else {
      cub::detail::always_delay(static_cast<int>(settings.l2w));
    }
  }

  __device__ __forceinline__ auto operator()() {
    if constexpr (Kind >= Algorithm::exponential_backon_jitter_window) ns_ >>= 1;
    if constexpr (Kind == Algorithm::no_delay) {
      return Wait{};
    } else if constexpr (Kind == Algorithm::fixed_delay) {
      return FixedWait{static_cast<int>(ns_)};
    } else if constexpr (Kind == Algorithm::exponential_backoff) {
      return Wait{static_cast<int>(ns_)};
    } else if constexpr (Kind == Algorithm::exponential_backon) {
      return Wait{ns_};
    } else {
      return Wait{ns_, seed_};
    }
  }

 private:
  // CUB's has the time as a template argument.
  struct FixedWait {
    int ns;
    __device__ __forceinline__ void operator()() const {
      cub::detail::delay_or_prevent_hoisting(ns);
    }
  };

  unsigned seed_;
  unsigned ns_;
};

}  // namespace warpsweep

#define WARPSWEEP_RUN_TIME_DELAY(kind)                                                      \
  template <>                                                                               \
  struct cub::detail::delay_constructor_for<cub::LookbackDelayAlgorithm::kind,              \
                                            warpsweep::kAtRunTime, warpsweep::kAtRunTime> { \
    using type = warpsweep::RunTimeDelay<cub::LookbackDelayAlgorithm::kind>;                \
  }

WARPSWEEP_RUN_TIME_DELAY(no_delay);
WARPSWEEP_RUN_TIME_DELAY(fixed_delay);
WARPSWEEP_RUN_TIME_DELAY(exponential_backoff);
WARPSWEEP_RUN_TIME_DELAY(exponential_backoff_jitter);
WARPSWEEP_RUN_TIME_DELAY(exponential_backoff_jitter_window);
WARPSWEEP_RUN_TIME_DELAY(exponential_backon_jitter_window);
WARPSWEEP_RUN_TIME_DELAY(exponential_backon_jitter);
WARPSWEEP_RUN_TIME_DELAY(exponential_backon);

// The event timer's tick, and where samples start within a tick.

#include "gpu/timer.h"

#include <numeric>

#include "core/results/tick.h"
#include "gpu/launch.h"
#include "tests/gpu/gpu_test.h"

namespace warpsweep {
namespace {

// The kernel stores the GPU's time in nanoseconds as it starts, and then spins for some cycles.
constexpr const char* kSpinPtx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry spin(.param .u64 started, .param .u64 cycles) {
  .reg .u64 address, now, end;
  .reg .pred early;
  mov.u64 now, %globaltimer;
  ld.param.u64 address, [started];
  st.u64 [address], now;
  ld.param.u64 end, [cycles];
  mov.u64 now, %clock64;
  add.u64 end, end, now;
again:
  mov.u64 now, %clock64;
  setp.lt.u64 early, now, end;
  @early bra again;
  ret;
})";

constexpr int kSpins = 4096;
constexpr uint64_t kCoarseNanoseconds = 1024;

struct Spins {
  std::vector<double> seconds;
  std::vector<uint64_t> starts;
};

Spins TimeSpins() {
  const gpu::Stream stream = gpu::MakeStream();
  const gpu::Library library(kSpinPtx);
  const gpu::Buffer started = gpu::Allocate(sizeof(uint64_t));
  auto* const kernel = library.Kernel("spin");
  const auto launch = [&] {
    gpu::Launch(kernel, 1, 1, stream.get(), started.get(), uint64_t{8000});
  };
  gpu::Timer timer(stream.get());
  launch();
  Spins spins;
  for (int i = 0; i < kSpins; ++i) {
    spins.seconds.push_back(timer.Take([] {}, launch).gpu_seconds);
    gpu::Download(&spins.starts.emplace_back(), started.get(), sizeof(uint64_t), stream.get());
  }
  return spins;
}

using EventTimer = GpuTest;

TEST_F(EventTimer, ShowsItsTickInTheSamples) {
  const Spins spins = TimeSpins();
  int64_t step = 0;
  for (const double seconds : spins.seconds)
    step = std::gcd(step, static_cast<int64_t>(std::llround(seconds * 1e9)));
  fmt::print("times of about {:.0f} ns come in steps of {} ns\n", TypicalTime(spins.seconds) * 1e9,
             step);
  if (Arch() == 80 || Arch() == 86) {
    EXPECT_GE(CoarseTick(spins.seconds), 1.024e-6);
  } else if (Arch() == 90) {
    EXPECT_EQ(step, 32);
    EXPECT_EQ(CoarseTick(spins.seconds), 0);
  } else {
    // On any other card, the samples must be fine or else be known as coarse.
    EXPECT_TRUE(step < 256 || CoarseTick(spins.seconds) > 0);
  }
}

TEST_F(EventTimer, StartsEvenlyWithinACoarseTick) {
  const Spins spins = TimeSpins();
  uint64_t step = 0;
  for (const uint64_t start : spins.starts) step = std::gcd(step, start - spins.starts.front());
  if (step > 32) GTEST_SKIP() << "the GPU's clock is too coarse to show the start within a tick";

  constexpr int kParts = 8;
  std::vector<int> parts(kParts);
  std::vector<double> coarse;
  for (int i = 0; i < kSpins; ++i) {
    const uint64_t phase = spins.starts[i] % kCoarseNanoseconds;
    ++parts[phase * kParts / kCoarseNanoseconds];
    const uint64_t end = phase + std::llround(spins.seconds[i] * 1e9);
    coarse.push_back(static_cast<double>(end - end % kCoarseNanoseconds) * 1e-9);
  }
  // Each part expects 512 starts, with a standard deviation of 21.
  EXPECT_THAT(parts, testing::Each(testing::AllOf(testing::Gt(420), testing::Lt(604))));
  // A coarse timer would have read these times, and must find what the fine timer finds. Rounding
  // leaves a standard error of at most 8 ns.
  const double fine = ClampedMean(spins.seconds, 1.024e-6);
  fmt::print("fine {:.0f} ns, coarse {:.0f} ns\n", fine * 1e9, TypicalTime(coarse) * 1e9);
  EXPECT_NEAR(TypicalTime(coarse), fine, 50e-9);
}

}  // namespace
}  // namespace warpsweep

#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/error.h"
#include "core/units.h"
#include "tests/support/compiling.h"

namespace warpsweep {

// Skips where there is no GPU.
template <typename Fixture>
class WithGpu : public Fixture {
 protected:
  void SetUp() override {
    try {
      Probe();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static const link::RunReply& Probe() {
    static const link::RunReply kProbe = ProbeGpus(WorkerProgram());
    return kProbe;
  }

  static int Arch() { return ArchNumber(Probe().gpus(0).arch()); }

  static CompilePool& Pool() {
    static const TempFolder kCache;
    static CompilePool pool({WorkerProgram(), kCache.path(), UsableCores()});
    return pool;
  }
};

using GpuTest = WithGpu<testing::Test>;

}  // namespace warpsweep

#include "formats/ncu.h"

#include <absl/strings/str_replace.h>

#include "tests/support/expect.h"

namespace warpsweep {
namespace {

// Two launches of one kernel, which take 1,500.25 us and move 3,000,000 bytes, in each layout.
const std::vector<std::string> kReports{
    R"(==PROF== Connected to process 1 (./a)
[1] a@127.0.0.1
  void ns::step<int>(T1 *, int), 2021-Mar-01 10:00:00, Context 1, Stream 7
    Section: Command line profiler metrics
    ------------------------ --------------- ---------------
    gpu__time_duration.sum           usecond        1,000.25
    dram__bytes_read.sum               Mbyte               1
    dram__bytes_write.sum              Kbyte        1,000.00
    lts__t_sectors.sum                               (!) n/a
  void ns::step<int>(T1 *, int), 2021-Mar-01 10:00:01, Context 1, Stream 7
    gpu__time_duration.sum           msecond            0.50
    dram__bytes_read.sum                byte       1,000,000
    dram__bytes_write.sum               byte               0
    lts__t_sectors.sum                sector              12
)",
    R"(  void <unnamed>::step<(int)4>(float *) (2, 1, 1)x(32, 8, 1), Context 1, Stream 7, Device 0, CC 9.0
    Metric Name   Metric Unit Metric Value
    Duration               us     1.000,25
    dram__bytes.sum     Mbyte            2

    OPT   Its Duration is long.
  void <unnamed>::step<(int)4>(float *) (4, 1, 1)x(32, 8, 1), Context 1, Stream 7, Device 0, CC 9.0
    Duration               ns      500.000
    dram__bytes.sum     Mbyte         1,00
)",
    R"csv(the program's own output
"ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value"
"0","step(int, int)","SOL","Duration","usecond","1,000.25"
"0","step(int, int)","","dram__bytes.sum","Mbyte","2"
"0","step(int, int)","Rule","","",""
"1","step(int, int)","SOL","Duration","ms","0.50"
"1","step(int, int)","","dram__bytes.sum","byte","1000000"
)csv",
    R"(GPU__time_duration.sum; kernel name;dram__bytes.sum;ID
us;;Kbyte;
1000.250; step;2000;0
500; step;1000;1
)"};

TEST(NcuReport, EveryLayoutGivesTheSameTotals) {
  for (const std::string& report : kReports) {
    for (const std::string& text : {report, absl::StrReplaceAll(report, {{"\n", "\r\n"}})}) {
      SCOPED_TRACE(text);
      const v1::PhaseProfile phase = SummarizeLaunches(ParseNcuReport(text));
      ASSERT_EQ(phase.kernels_size(), 1);
      const v1::KernelProfile& kernel = phase.kernels(0);
      EXPECT_EQ(kernel.name(), "step");
      EXPECT_EQ(kernel.launches(), 2);
      EXPECT_NEAR(kernel.seconds(), 1500.25e-6, 1e-12);
      EXPECT_EQ(kernel.dram_bytes(), 3e6);
      EXPECT_FALSE(kernel.has_l2_sectors()) << "a part must not pass for the sum";
    }
  }
}

TEST(NcuReport, SharesAreMeansByDurationAndAnAddressIsInHexadecimal) {
  const auto launches = ParseNcuReport(
      R"("ID","Kernel Name","gpu__time_duration.sum","sm__warps_active.avg.pct_of_peak_sustained_active","device__attribute_pci_domain_id","device__attribute_pci_bus_id","device__attribute_pci_device_id"
"","","ns","%","","",""
"0","k","300","80","0","59","0"
"1","k","100","40","0","59","0"
)");
  EXPECT_DOUBLE_EQ(SummarizeLaunches(launches).kernels(0).occupancy_percent(), 70);
  EXPECT_TRUE(RanAt(launches[0], "0000:3B:00.0"));
  EXPECT_FALSE(RanAt(launches[0], "0000:59:00.0"));
  EXPECT_FALSE(RanAt({}, "0000:00:00.0"));
}

TEST(NcuReport, WhatHoldsNoLaunchIsRefusedWithItsCause) {
  EXPECT_THAT([] { ParseNcuReport(""); }, RefusesWith("it holds no launch"));
  EXPECT_THAT([] { ParseNcuReport("==ERROR== no GPU\n"); }, RefusesWith("ncu said: no GPU"));
  EXPECT_THAT([] { ParseNcuReport("NVR\1"); }, RefusesWith("ncu --import"));
  EXPECT_THAT([] { ParseNcuReport("\xff\xfeI"); }, RefusesWith("UTF-16"));
}

TEST(NcuReport, AppendedRunsKeepTheirLaunchesApart) {
  const auto run = [](const std::string& kernel, const std::string& unit) {
    return "ID,Kernel Name,gpu__time_duration.sum\n,," + unit + "\n0," + kernel + ",5\n";
  };
  const auto phase =
      SummarizeLaunches(ParseNcuReport(run("k<4>", "us") + run("k<4>", "ms") + run("k<8>", "us")));
  ASSERT_EQ(phase.kernels_size(), 2);
  EXPECT_DOUBLE_EQ(phase.kernels(0).seconds(), 5.005e-3);
  EXPECT_EQ(phase.kernels(1).signature(), "k<8>");
}

}  // namespace
}  // namespace warpsweep

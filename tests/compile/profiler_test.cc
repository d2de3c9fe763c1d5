// With scripts in ncu's place, so it needs no GPU.

#include "worker/gpu/run/profiler.h"

#include <gmock/gmock.h>

#include "core/error.h"
#include "tests/support/scratch.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

// The error, or the number of launches.
std::string ProfileWith(const std::string& script) {
  const Scratch scratch;
  if (!script.empty())
    std::filesystem::permissions(scratch.Write("ncu", "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  setenv("WARPSWEEP_NCU", scratch.Path("ncu").c_str(), 1);
  try {
    return std::to_string(ProfileStep({}, {}, "0000:3B:00.0", true, {}).size());
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Profiler, SaysHowToGetNcuOrItsPermission) {
  EXPECT_THAT(ProfileWith(""), HasSubstr("install Nsight Compute"));
  EXPECT_THAT(ProfileWith("echo '==ERROR== ERR_NVGPUCTRPERM - no'; exit 1"),
              HasSubstr("CAP_SYS_ADMIN"));
  EXPECT_THAT(ProfileWith("echo odd >&2; exit 9"), "ncu failed: odd");
}

TEST(Profiler, LeavesTheClocksAloneAndTakesOnlyRecordsOfItsOwnGpu) {
  const std::string head = R"(case "$*" in *"--clock-control none"*) ;; *) exit 1 ;; esac
echo ID,Kernel Name,device__attribute_pci_domain_id,device__attribute_pci_bus_id,device__attribute_pci_device_id
echo 0,k,0,59,0
)";
  EXPECT_EQ(ProfileWith(head), "1");
  EXPECT_THAT(ProfileWith(head + "echo 1,k,0,60,0"), HasSubstr("not of the worker's GPU"));
}

}  // namespace
}  // namespace warpsweep

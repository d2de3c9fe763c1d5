// Holds the source to the table of folders in docs/architecture.md.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/text.h"

namespace warpsweep {
namespace {

namespace fs = std::filesystem;

// For the longest prefix that a file has, these are the prefixes of what it may include beside
// core/ and its own folder.
const std::map<std::string, std::string> kMayUse{
    {"core/", ""},
    {"proto/", "os/"},
    {"os/", ""},
    {"search/", ""},
    {"search/prove/", "search/choose/strategy.h"},
    {"db/", "os/"},
    {"spec/", "spec/"},
    {"formats/", "formats/ncu/ formats/tuners/ os/"},
    {"formats/ncu/", "formats/"},
    {"formats/tuners/", "formats/"},
    {"formats/spec/", "formats/ os/ spec/"},
    {"formats/winners/", "formats/ kernels/"},
    {"gpu/", "os/"},
    {"kernels/", "kernels/ gpu/ os/shared_library.h"},
    {"tunable/", "kernels/ spec/ search/prove/"},
    {"capture/", "capture/ formats/ os/ spec/"},
    {"capture/inject/", "capture/wire.h"},
    {"web/", "formats/"},
    {"server/", "server/ db/ os/ proto/"},
    {"server/store/", "db/ os/"},
    {"server/fleet/", ""},
    {"server/compiles/", "os/"},
    {"server/planning/", "db/ spec/ tunable/ server/store/ server/fleet/"},
    {"server/winners/", "db/ kernels/ search/prove/ server/store/"},
    {"server/results/",
     "db/ kernels/ os/ proto/ search/prove/ tunable/ server/store/ server/planning/ "
     "server/winners/"},
    {"server/searches/",
     "db/ os/ search/ tunable/ server/store/ server/fleet/ server/planning/ server/winners/"},
    {"server/scheduling/",
     "db/ os/ proto/ tunable/ server/store/ server/fleet/ server/planning/ server/winners/ "
     "server/searches/ server/compiles/"},
    {"server/sweeps/",
     "db/ os/ search/prove/ tunable/ server/fleet/ server/planning/ server/winners/ "
     "server/scheduling/"},
    {"server/rpc/",
     "db/ os/ proto/ spec/limits.h tunable/ server/store/ server/fleet/ server/planning/ "
     "server/winners/ server/results/ server/scheduling/ server/sweeps/ server/compiles/"},
    {"server/http/", "db/ os/ proto/ web/ server/winners/ server/results/ server/rpc/"},
    {"worker/", "os/ proto/"},
    {"worker/replay/", "worker/device.h"},
    {"worker/gpu/", "os/ proto/ gpu/ kernels/ spec/ worker/ formats/ncu/ncu.h"},
    {"cli/",
     "capture/ cli/ formats/ kernels/registry.h os/ proto/ spec/ tunable/ web/ "
     "server/coordinator.h "
     "worker/lease_loop.h worker/replay/"},
};

bool MayInclude(const std::string& file, const std::string& header) {
  const fs::path own = fs::path(file).parent_path();
  // CUDA stays in the worker, and in the harnesses' part of kernels/.
  const auto is_cuda = [](const fs::path& path) {
    const std::string stem = path.stem();
    return *path.begin() == "gpu" || stem == "harness" || stem == "dispatch" ||
           path.parent_path().stem() == "harness" || path.extension() == ".cuh";
  };
  if (is_cuda(header) && !is_cuda(file) && !file.starts_with("worker/gpu/")) return false;
  if (header.starts_with("core/") || header.starts_with("warpsweep/v1/") ||
      fs::path(header).parent_path() == own) {
    return true;
  }
  std::string allowed;
  for (const auto& [prefix, uses] : kMayUse) {
    if (file.starts_with(prefix)) allowed = uses;
  }
  return std::ranges::any_of(Split(allowed, ' '), [&](const std::string& prefix) {
    return !prefix.empty() && header.starts_with(prefix);
  });
}

TEST(Layout, FoldersIncludeOnlyWhatTheyMay) {
  const fs::path root = WARPSWEEP_SOURCE_DIR;
  int includes = 0;
  for (const auto& [prefix, uses] : kMayUse) {
    if (prefix.find('/') + 1 != prefix.size()) continue;
    for (const auto& entry : fs::recursive_directory_iterator(root / prefix)) {
      const std::string file = fs::relative(entry.path(), root);
      std::ifstream text(entry.path());
      for (std::string line; entry.is_regular_file() && std::getline(text, line);) {
        if (line.starts_with("#include \"")) {
          EXPECT_TRUE(MayInclude(file, Split(line, '"')[1])) << file << ": " << line;
          ++includes;
        }
        EXPECT_FALSE(line.starts_with("#include <sqlite3") && prefix != "db/") << file;
      }
    }
  }
  EXPECT_GT(includes, 300);
  EXPECT_FALSE(MayInclude("tunable/job.cc", "kernels/harness.h"));
  EXPECT_FALSE(MayInclude("server/searches/proof.cc", "kernels/registry.h"));
  EXPECT_FALSE(MayInclude("server/searches/proof.cc", "server/scheduling/scheduler.h"));
  EXPECT_FALSE(MayInclude("worker/executor.cc", "worker/gpu/run/runner.h"));
}

}  // namespace
}  // namespace warpsweep

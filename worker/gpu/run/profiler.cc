#include "worker/gpu/run/profiler.h"

#include <unistd.h>

#include "core/error.h"
#include "core/text.h"
#include "os/clock.h"
#include "os/paths.h"
#include "worker/checked_device.h"
#include "worker/gpu/compile/toolkit.h"

namespace warpsweep {
namespace {

namespace fs = std::filesystem;

constexpr double kLimitSeconds = 600;

}  // namespace

fs::path FindNcu() {
  const auto runs = [](const fs::path& path) { return access(path.c_str(), X_OK) == 0; };
  if (const std::string named = GetEnv("WARPSWEEP_NCU"); !named.empty())
    return runs(named) ? named : "";
  std::vector<std::string> folders = Split(GetEnv("PATH"), ':');
  folders.push_back(FindToolkit().nvcc.parent_path());
  folders.emplace_back("/usr/local/cuda/bin");
  std::error_code none;
  for (const auto& version : fs::directory_iterator("/opt/nvidia/nsight-compute", none))
    folders.push_back(version.path());
  for (const fs::path folder : folders) {
    if (folder.is_absolute() && runs(folder / "ncu")) return folder / "ncu";
  }
  return {};
}

std::vector<NcuLaunch> ProfileStep(const RunnerClient::Options& runner,
                                   const link::RunRequest& request, const std::string& pci_bus_id,
                                   bool cold, const std::stop_token& stop) {
  const fs::path ncu = FindNcu();
  if (ncu.empty()) {
    throw Failed(
        "the worker has no ncu; install Nsight Compute there, as NVIDIA's package "
        "cuda-nsight-compute-13-0 "
        "or conda-forge's nsight-compute, and put it on PATH or in $WARPSWEEP_NCU");
  }
  const TempFolder folder;
  const fs::path report = folder.path() / "report";
  const fs::path errors = folder.path() / "errors";
  ReplaceFile(folder.path() / "request", request.SerializeAsString());
  // A user's configuration file could change the clocks, or the format.
  Process process({.command = {ncu,
                               "--config-file",
                               "off",
                               "--clock-control",
                               "none",
                               "--cache-control",
                               cold ? "all" : "none",
                               "--profile-from-start",
                               "off",
                               "--csv",
                               "--page",
                               "raw",
                               "--print-units",
                               "base",
                               "--metrics",
                               NcuMetrics(),
                               runner.program,
                               "runner",
                               std::to_string(runner.device),
                               "--profiled",
                               folder.path() / "request"},
                   .output = report,
                   .errors = errors});
  std::optional<int> code;
  for (const double end = SteadySeconds() + kLimitSeconds; !(code = process.Wait(0.1));) {
    ThrowIfStopped(stop);
    if (SteadySeconds() > end)
      throw Failed("ncu did not finish in {:g} s; profile a smaller size", kLimitSeconds);
  }
  const std::string text = ReadBytes(report).value_or("");
  const std::string said = Trim(ReadBytes(errors).value_or("") + text);
  if (said.find("ERR_NVGPUCTRPERM") != std::string::npos) {
    throw Failed(
        "the worker may not read the GPU's counters; run it as root or with CAP_SYS_ADMIN, or load "
        "the "
        "driver with NVreg_RestrictProfilingToAdminUsers=0");
  }
  if (code != 0) throw Failed("ncu failed: {}", Printable(said, 2000));
  std::vector<NcuLaunch> launches = ParseNcuReport(text);
  for (const NcuLaunch& launch : launches) {
    if (!RanAt(launch, pci_bus_id))
      throw Failed("ncu's record is not of the worker's GPU, at {}", pci_bus_id);
  }
  return launches;
}

}  // namespace warpsweep

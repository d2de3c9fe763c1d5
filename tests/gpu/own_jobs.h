#pragma once

#include "core/embedded.h"
#include "core/results/result.h"
#include "tests/gpu/gpu_test.h"
#include "tests/server/fleet.h"

namespace warpsweep {

std::span<const EmbeddedFile> OwnSources();

// A real coordinator with a worker on the GPU. The scratch folder holds the examples and the tests'
// sources, under the paths that they have in the project.
class OwnJobs : public WithGpu<Fleet> {
 protected:
  static constexpr int kCompilers = 4;  // So that each variant has a lease of its own.

  void SetUp() override {
    WithGpu::SetUp();
    if (IsSkipped()) return;
    for (const EmbeddedFile& file : OwnSources()) {
      const std::filesystem::path path = scratch_.Path(std::string(file.path));
      std::filesystem::create_directories(path.parent_path());
      ReplaceFile(path, std::string(file.text));
    }
    pool_ = std::make_unique<CompilePool>(CompilePool::Options{
        WorkerProgram(), scratch_.Path("cache"), kCompilers, compile_seconds_});
    gpu_ = std::make_unique<GpuDevice>(
        Probe(), RunnerClient::Options{WorkerProgram(), 0, run_seconds_, HostCode::kConfined},
        *pool_, kCompilers);
    workers_.emplace_back(Address(), *gpu_);
  }

  void TearDown() override { workers_.clear(); }

  // Gives "status: reason" for each variant that has failed in the first job.
  std::map<std::string, std::string> Failures() {
    v1::ListResultsRequest request;
    request.set_job_id(1);
    request.set_failed(true);
    std::map<std::string, std::string> reasons;
    const v1::ListResultsResponse list = client_->Call(request);
    for (const v1::FailedVariant& failed : list.failures())
      reasons[failed.variant()] = Word(failed.status()) + ": " + failed.reason();
    return reasons;
  }

  // Matches an entry of Failures() for a value of the parameter FAULT.
  static auto Fails(int fault, const std::string& status, const std::string& reason) {
    return testing::Pair(fmt::format("FAULT_{}", fault),
                         testing::AllOf(testing::StartsWith(status), testing::HasSubstr(reason)));
  }

  double compile_seconds_ = 120;
  double run_seconds_ = 1;
  std::unique_ptr<CompilePool> pool_;
  std::unique_ptr<GpuDevice> gpu_;
};

}  // namespace warpsweep

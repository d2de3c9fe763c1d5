#include "worker/gpu/supervisor.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <future>

#include "core/space/workload.h"
#include "os/signals.h"
#include "worker/gpu/card_choice.h"
#include "worker/gpu/gpu_device.h"
#include "worker/lease_loop.h"

namespace warpsweep {

void Supervise(const std::string& server, const Credentials& credentials, const GpuTerms& terms,
               CompilePool::Options pool, HostCode host_code) {
  CatchStopSignals();
  // Probing and starting the pool each take a good part of a second, so they overlap.
  auto probing = std::async(std::launch::async, ProbeGpus, pool.program);
  if (terms.in_fleet) pool.farm = std::make_shared<Farm>(server, credentials);
  CompilePool compilers(pool);
  const link::RunReply probe = probing.get();

  const auto [devices, skipped] =
      ChooseCards(ToVector(probe.gpus()), terms.devices, terms.one_model);
  for (const std::string& message : skipped) spdlog::warn("{}", message);
  const int share = std::max(1, compilers.size() / static_cast<int>(devices.size()));
  std::vector<std::unique_ptr<GpuDevice>> gpus;
  std::vector<std::unique_ptr<LeaseLoop>> loops;
  std::vector<LeaseLoop*> running;
  for (const int device : devices) {
    const RunnerClient::Options runner{
        .program = pool.program, .device = device, .host_code = host_code};
    gpus.push_back(
        std::make_unique<GpuDevice>(probe, runner, compilers, share, terms.allow_shared));
    loops.push_back(std::make_unique<LeaseLoop>(server, *gpus.back(), credentials));
    running.push_back(loops.back().get());
  }
  RunUntilStopped(running);
}

}  // namespace warpsweep

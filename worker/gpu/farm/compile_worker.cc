#include "worker/gpu/farm/compile_worker.h"

#include <spdlog/spdlog.h>

#include "core/error.h"
#include "core/gpu_support.h"
#include "os/signals.h"
#include "proto/channel.h"
#include "worker/compile_client.h"
#include "worker/gpu/farm/portable.h"
#include "worker/refusal.h"

namespace warpsweep {
namespace {

std::string Answer(CompilePool& pool, const std::string& order, const std::stop_token& stop) {
  try {
    link::CompileRequest request;
    if (!request.ParseFromString(order) || !IsPortable(request))
      throw BadInput("it asks for more than a cubin, or has an option that is not allowed");
    const link::CompileReply reply = pool.CompileForOthers(std::move(request), stop);
    return reply.ByteSizeLong() < kMaxMessageBytes / 4 ? reply.SerializeAsString() : "";
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) spdlog::warn("a compile is handed back: {}", error.what());
    return "";
  }
}

}  // namespace

void CompileForFleet(const std::string& address, const Credentials& credentials,
                     const CompilePool::Options& options) {
  CatchStopSignals();
  CompilePool pool(options);
  // This throws now if the compilers cannot be confined.
  link::CompileRequest empty;
  empty.set_arch(kOldestArch);
  pool.CompileForOthers(empty, {});
  v1::Toolchain toolchain = pool.Toolchain(kOldestArch);
  toolchain.clear_flags();
  CompileClient worker(address, credentials, toolchain, pool.size(),
                       std::bind_front(Answer, std::ref(pool)));
  if (const grpc::Status status = worker.Take(); !status.ok()) {
    if (status.error_code() == grpc::UNIMPLEMENTED)
      throw BadInput("{} is too old for compile-only workers; upgrade it", address);
    throw RefusalOfWorker(address, status);
  }
  for (bool lost = false; !WaitForStop(lost ? 0.2 : 0);) {
    const grpc::Status status = worker.Take();
    if (!std::exchange(lost, !status.ok()) && lost)
      spdlog::warn("lost the coordinator ({}); trying again", status.error_message());
  }
  worker.Leave();
}

}  // namespace warpsweep

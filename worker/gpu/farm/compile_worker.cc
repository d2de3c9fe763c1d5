#include "worker/gpu/farm/compile_worker.h"

#include <spdlog/spdlog.h>

#include <list>
#include <thread>

#include "core/error.h"
#include "core/gpu_support.h"
#include "os/signals.h"
#include "proto/channel.h"
#include "warpsweep/v1/compile_service.grpc.pb.h"
#include "worker/gpu/farm/portable.h"
#include "worker/refusal.h"

namespace warpsweep {
namespace {

constexpr std::chrono::seconds kTakeLimit(10);

class CompileWorker {
 public:
  CompileWorker(const std::string& address, const Credentials& credentials,
                const CompilePool::Options& options)
      : stub_(v1::CompileService::NewStub(Dial(address, credentials))), pool_(options) {
    // This throws now if the compilers cannot be confined.
    link::CompileRequest empty;
    empty.set_arch(kOldestArch);
    pool_.CompileForOthers(empty, {});
    request_.set_host(HostName());
    request_.set_compilers(pool_.size());
    *request_.mutable_toolchain() = pool_.Toolchain(kOldestArch);
    request_.mutable_toolchain()->clear_flags();
  }

  grpc::Status Take() {
    tasks_.remove_if([](const Task& task) { return task.done.load(); });
    request_.clear_held();
    for (const Task& task : tasks_) {
      if (!task.thread.get_stop_token().stop_requested()) request_.add_held(task.id);
    }
    v1::TakeCompilesResponse response;
    grpc::Status status = stub_->TakeCompiles(CallContext(kTakeLimit).get(), request_, &response);
    if (!status.ok()) return status;
    if (request_.worker_id() != response.worker_id())
      spdlog::info("{} compilers registered as worker {}", pool_.size(), response.worker_id());
    request_.set_worker_id(response.worker_id());
    for (Task& task : tasks_) {
      if (std::ranges::count(response.revoked(), task.id) > 0) task.thread.request_stop();
    }
    for (const auto& [id, order] : response.compiles()) {
      Task& task = tasks_.emplace_back();
      task.id = id;
      task.thread = std::jthread(
          [this, &task, worker = response.worker_id(), bytes = order](const std::stop_token& stop) {
            Finish(worker, task.id, Answer(bytes, stop), stop);
            task.done = true;
          });
    }
    return status;
  }

  // Others take over its compiles at once.
  void Leave() {
    request_.set_compilers(0);
    v1::TakeCompilesResponse response;
    (void)stub_->TakeCompiles(CallContext(std::chrono::seconds(1)).get(), request_, &response);
    for (Task& task : tasks_) task.thread.request_stop();
  }

 private:
  struct Task {
    uint64_t id = 0;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  std::string Answer(const std::string& order, const std::stop_token& stop) {
    try {
      link::CompileRequest request;
      if (!request.ParseFromString(order) || !IsPortable(request))
        throw BadInput("it asks for more than a cubin, or has an option that is not allowed");
      const link::CompileReply reply = pool_.CompileForOthers(std::move(request), stop);
      return reply.ByteSizeLong() < kMaxMessageBytes / 4 ? reply.SerializeAsString() : "";
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) spdlog::warn("a compile is handed back: {}", error.what());
      return "";
    }
  }

  // If the reply is lost, the next Take no longer holds the compile, and it is given out again.
  void Finish(uint64_t worker, uint64_t id, std::string reply, const std::stop_token& stop) {
    if (stop.stop_requested()) return;
    v1::FinishCompileRequest request;
    request.set_worker_id(worker);
    request.set_compile_id(id);
    request.set_reply(std::move(reply));
    v1::FinishCompileResponse response;
    (void)stub_->FinishCompile(CallContext(kTakeLimit).get(), request, &response);
  }

  const std::unique_ptr<v1::CompileService::Stub> stub_;
  CompilePool pool_;
  v1::TakeCompilesRequest request_;
  std::list<Task> tasks_;
};

}  // namespace

void CompileForFleet(const std::string& address, const Credentials& credentials,
                     const CompilePool::Options& options) {
  CatchStopSignals();
  CompileWorker worker(address, credentials, options);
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

#include "worker/compile_client.h"

#include <spdlog/spdlog.h>

#include "os/paths.h"
#include "proto/channel.h"

namespace warpsweep {
namespace {

constexpr std::chrono::seconds kTakeLimit(10);

}  // namespace

CompileClient::CompileClient(const std::string& address, const Credentials& credentials,
                             const v1::Toolchain& toolchain, uint32_t compilers, Answer answer)
    : stub_(v1::CompileService::NewStub(Dial(address, credentials))), answer_(std::move(answer)) {
  request_.set_host(HostName());
  request_.set_compilers(compilers);
  *request_.mutable_toolchain() = toolchain;
}

grpc::Status CompileClient::Take() {
  tasks_.remove_if([](const Task& task) { return task.done.load(); });
  request_.clear_held();
  for (const Task& task : tasks_) {
    if (!task.thread.get_stop_token().stop_requested()) request_.add_held(task.id);
  }
  v1::TakeCompilesResponse response;
  grpc::Status status = stub_->TakeCompiles(CallContext(kTakeLimit).get(), request_, &response);
  if (!status.ok()) return status;
  if (request_.worker_id() != response.worker_id())
    spdlog::info("{} compilers registered as worker {}", request_.compilers(),
                 response.worker_id());
  request_.set_worker_id(response.worker_id());
  for (Task& task : tasks_) {
    if (std::ranges::count(response.revoked(), task.id) > 0) task.thread.request_stop();
  }
  for (const auto& [id, order] : response.compiles()) {
    Task& task = tasks_.emplace_back();
    task.id = id;
    task.thread = std::jthread(
        [this, &task, worker = response.worker_id(), bytes = order](const std::stop_token& stop) {
          Finish(worker, task.id, answer_(bytes, stop), stop);
          task.done = true;
        });
  }
  return status;
}

void CompileClient::Leave() {
  request_.set_compilers(0);
  v1::TakeCompilesResponse response;
  (void)stub_->TakeCompiles(CallContext(std::chrono::seconds(1)).get(), request_, &response);
  for (Task& task : tasks_) task.thread.request_stop();
}

// If the reply is lost, the next Take no longer holds the compile, and it is given out again.
void CompileClient::Finish(uint64_t worker, uint64_t id, std::string reply,
                           const std::stop_token& stop) {
  if (stop.stop_requested()) return;
  v1::FinishCompileRequest request;
  request.set_worker_id(worker);
  request.set_compile_id(id);
  request.set_reply(std::move(reply));
  v1::FinishCompileResponse response;
  (void)stub_->FinishCompile(CallContext(kTakeLimit).get(), request, &response);
}

}  // namespace warpsweep

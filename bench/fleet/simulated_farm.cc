#include "bench/fleet/simulated_farm.h"

#include <atomic>
#include <condition_variable>
#include <list>

#include "proto/channel.h"
#include "warpsweep/v1/compile_service.grpc.pb.h"

namespace warpsweep {

std::jthread StartSimulatedCompilers(const std::string& address, const v1::Toolchain& toolchain,
                                     uint32_t compilers) {
  return std::jthread([=](const std::stop_token& stop) {
    struct Task {
      uint64_t id = 0;
      std::atomic<bool> done = false;
      std::jthread thread;
    };
    const auto stub = v1::CompileService::NewStub(Dial(address));
    std::list<Task> tasks;
    v1::TakeCompilesRequest request;
    *request.mutable_toolchain() = toolchain;
    request.set_compilers(compilers);
    while (!stop.stop_requested()) {
      tasks.remove_if([](const Task& task) { return task.done.load(); });
      request.clear_held();
      for (const Task& task : tasks) {
        if (!task.thread.get_stop_token().stop_requested()) request.add_held(task.id);
      }
      v1::TakeCompilesResponse response;
      if (!stub->TakeCompiles(CallContext(std::chrono::seconds(10)).get(), request, &response).ok())
        return;
      request.set_worker_id(response.worker_id());
      for (Task& task : tasks) {
        if (std::ranges::count(response.revoked(), task.id) > 0) task.thread.request_stop();
      }
      for (const auto& [id, order] : response.compiles()) {
        v1::FinishCompileRequest finish;
        finish.set_worker_id(response.worker_id());
        finish.set_compile_id(id);
        finish.set_reply("done");
        Task& task = tasks.emplace_back(id);
        task.thread = std::jthread([&, finish, seconds = std::stod(order),
                                    &done = task.done](const std::stop_token& revoked) {
          v1::FinishCompileResponse answer;
          if (SleepUnlessStopped(seconds, revoked))
            (void)stub->FinishCompile(CallContext(std::chrono::seconds(10)).get(), finish, &answer);
          done = true;
        });
      }
    }
  });
}

bool SleepUnlessStopped(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                         [] { return false; });
  return !stop.stop_requested();
}

}  // namespace warpsweep

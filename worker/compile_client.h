#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <thread>

#include "proto/credentials.h"
#include "warpsweep/v1/compile_service.grpc.pb.h"

namespace warpsweep {

// Takes compiles from a coordinator, answers each on a thread of its own, and sends the replies.
class CompileClient {
 public:
  // Turns an order into its reply. An empty reply hands the compile back.
  using Answer = std::function<std::string(const std::string& order, const std::stop_token& stop)>;

  CompileClient(const std::string& address, const Credentials& credentials,
                const v1::Toolchain& toolchain, uint32_t compilers, Answer answer);

  // Asks once for more compiles, and stops those that the coordinator has revoked.
  grpc::Status Take();

  // Lets others take over its compiles at once.
  void Leave();

 private:
  struct Task {
    uint64_t id = 0;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void Finish(uint64_t worker, uint64_t id, std::string reply, const std::stop_token& stop);

  const std::unique_ptr<v1::CompileService::Stub> stub_;
  const Answer answer_;
  v1::TakeCompilesRequest request_;
  std::list<Task> tasks_;
};

}  // namespace warpsweep

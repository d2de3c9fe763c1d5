#include "proto/channel.h"

#include <grpcpp/client_context.h>

#include "tests/cli/command.h"
#include "warpsweep/v1/worker_service.grpc.pb.h"

namespace warpsweep {
namespace {

using Channels = CommandTest;

TEST_F(Channels, ANewOneDoesNotInheritAConnectionToAKilledCoordinator) {
  const std::string address = "unix:" + data_.Path("socket");
  // gRPC notices a dead connection at its next poll, which one round may well meet.
  std::shared_ptr<grpc::ChannelInterface> channel;
  for (int round = 0; round < 10; ++round) {
    server_.reset();
    Serve("", address);
    channel = Dial(address);
    v1::PollResponse response;
    const grpc::Status status = v1::WorkerService::NewStub(channel)->Poll(
        CallContext(std::chrono::seconds(60)).get(), {}, &response);
    EXPECT_EQ(status.error_code(), grpc::NOT_FOUND) << status.error_message();
  }
}

}  // namespace
}  // namespace warpsweep

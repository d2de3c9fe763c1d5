#include "proto/channel.h"

#include <grpc/support/log.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>

#include <cstdlib>

#include "core/error.h"

namespace warpsweep {

std::shared_ptr<grpc::ChannelInterface> Dial(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // A web proxy does not lead to a coordinator.
  const bool has_port = address.find(':') != std::string::npos && !address.ends_with(']');
  const std::string target = has_port ? address : fmt::format("{}:{}", address, kDefaultPort);
  auto channel = grpc::CreateCustomChannel(target, grpc::InsecureChannelCredentials(), arguments);
  if (!channel->WaitForConnected(std::chrono::system_clock::now() + std::chrono::seconds(3))) {
    throw BadInput(
        "cannot reach a coordinator at {}; check the address, or start one with "
        "`warpsweep serve`",
        target);
  }
  return channel;
}

std::unique_ptr<grpc::ClientContext> CallContext(std::chrono::milliseconds limit) {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::chrono::system_clock::now() + limit);
  return context;
}

void SilenceGrpc() {
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args*) {});
}

}  // namespace warpsweep

#include "server/coordinator.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <grpcpp/impl/codegen/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/un.h>

#include "core/error.h"
#include "core/text.h"
#include "db/database.h"
#include "os/paths.h"
#include "proto/channel.h"
#include "server/describe.h"
#include "server/ownership.h"
#include "server/plan.h"
#include "server/scheduler.h"
#include "server/services.h"

namespace warpsweep {
namespace {

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return Lower(host) == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

void CheckListen(const std::string& listen, bool insecure) {
  if (listen.empty() || listen.starts_with("unix:")) return;
  const size_t colon = listen.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(listen.substr(colon + 1), &port) || port > UINT16_MAX) {
    throw BadInput("cannot listen on {}; write HOST:PORT, such as 127.0.0.1:{}", Quote(listen),
                   kDefaultPort);
  }
  if (!insecure && !IsLoopback(listen.substr(0, colon))) {
    throw BadInput(
        "{} is not a loopback address, and anyone who reaches it could submit jobs and "
        "report results; add --insecure to allow that",
        Quote(listen));
  }
}

// A socket's path has little room.
std::filesystem::path SocketParent() {
  std::error_code ignored;
  const auto usual = std::filesystem::temp_directory_path(ignored);
  return usual.is_absolute() && usual.native().size() + 32 < sizeof(sockaddr_un::sun_path) ? usual
                                                                                           : "/tmp";
}

}  // namespace

// In the order in which they must be made.
struct Coordinator::Parts {
  std::unique_ptr<Ownership> ownership;
  std::unique_ptr<TempFolder> socket_folder;
  std::unique_ptr<Scheduler> scheduler;
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::unique_ptr<grpc::Server> server;
  std::string address;
};

Coordinator::Coordinator(const Options& options) : parts_(std::make_unique<Parts>()) {
  CheckListen(options.listen, options.insecure);
  Parts& parts = *parts_;
  if (options.role != Role::kRead) {
    auto writer = db::Open(options.database, true);
    parts.ownership = std::make_unique<Ownership>(options.database);
    parts.scheduler = std::make_unique<Scheduler>(
        std::move(writer), Scheduler::Options{options.role != Role::kTune, options.worker_seconds});
    parts.services.push_back(MakeWorkerService(*parts.scheduler));
  }
  parts.services.push_back(MakeClientService(db::Open(options.database, false),
                                             parts.scheduler.get(), options.reference_gpus));
  parts.address = options.listen;
  if (options.listen.empty()) {
    parts.socket_folder = std::make_unique<TempFolder>(SocketParent());
    parts.address = "unix:" + (parts.socket_folder->path() / "socket").string();
  }

  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(parts.address, grpc::InsecureServerCredentials(), &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Or two would share a port unnoticed.
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  for (const auto& service : parts.services) builder.RegisterService(service.get());
  parts.server = builder.BuildAndStart();
  if (!parts.server) {
    throw Failed("cannot listen on {}; it may be in use, so choose another with --listen",
                 parts.address);
  }
  if (!parts.address.starts_with("unix:")) {
    parts.address = fmt::format("{}:{}", parts.address.substr(0, parts.address.rfind(':')), port);
  }
  if (options.role == Role::kTune || options.role == Role::kServe)
    parts.ownership->Announce(parts.address);
}

Coordinator::~Coordinator() {
  if (parts_->scheduler) parts_->scheduler->Stop();
  parts_->server->Shutdown(std::chrono::system_clock::now());
}

const std::string& Coordinator::address() const { return parts_->address; }

std::string Coordinator::AddressFor(const std::string& database) {
  return Ownership::AddressOf(database);
}

void Coordinator::CheckSpec(const v1::JobSpec& spec, const v1::Plan* coverage,
                            const std::optional<Spec>& own) {
  NormalizeSpec(spec, {coverage, own});
}

v1::DescribeSpaceResponse Coordinator::DescribeSpace(const v1::JobSpec& spec, const Spec& own) {
  return warpsweep::DescribeSpace(spec, own);
}

}  // namespace warpsweep

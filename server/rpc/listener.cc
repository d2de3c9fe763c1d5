#include "server/rpc/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <mutex>

#include "proto/channel.h"
#include "server/rpc/endpoint.h"

namespace warpsweep {
namespace {

// Once requests that are still arriving take this much, gRPC cancels some of them.
constexpr size_t kTransportBytes = size_t{160} << 20;
constexpr int kPingClientsMs = 20'000;

std::shared_ptr<grpc::ServerCredentials> ServerCredentials(const Credentials& tls) {
  if (tls.cert.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                     : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.ca;
  options.pem_key_cert_pairs.push_back({tls.key, tls.cert});
  return grpc::SslServerCredentials(options);
}

// The standard services are health and reflection.
void EnableStandardServices() {
  static std::once_flag once;
  std::call_once(once, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
}

void Configure(grpc::ServerBuilder& builder) {
  // Otherwise two coordinators would share a port unnoticed.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(kTransportBytes));
  // A client that has vanished must not keep its calls, and clients may ping as often as ours do.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingClientsMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingClientsMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
}

}  // namespace

Listener::Listener(const std::string& at, const Credentials& tls, RpcGuard& guard,
                   const Backend& backend, Access& access)
    : guard_(guard) {
  KeepGrpcRunning();
  EnableStandardServices();
  grpc::ServerBuilder builder;
  Configure(builder);
  int port = 0;
  builder.AddListeningPort(at, ServerCredentials(tls), &port);
  RpcService& client = services_.emplace_back("ClientService", guard);
  AddClientMethods(client, backend);
  watches_ = std::make_unique<Watches>(client, guard, backend, builder.AddCompletionQueue(false));
  AddSweepMethods(services_.emplace_back("SweepService", guard), backend);
  AddAdminMethods(services_.emplace_back("AdminService", guard), backend, access);
  if (backend.writers != nullptr) {
    AddWorkerMethods(services_.emplace_back("WorkerService", guard), *backend.writers);
    AddCompileMethods(services_.emplace_back("CompileService", guard), *backend.writers);
  }
  for (RpcService& service : services_) builder.RegisterService(&service);
  server_ = builder.BuildAndStart();
  if (!server_)
    throw Failed("cannot listen on {}; it may be in use, so choose another with --listen", at);
  watches_->Start();
  const std::string_view scheme = tls.cert.empty() ? "" : kTlsScheme;
  address_ = at.starts_with("unix:") ? at : fmt::format("{}{}:{}", scheme, Endpoint(at).host, port);
}

Listener::~Listener() {
  guard_.Stop();
  server_->Shutdown(std::chrono::system_clock::now());
  watches_.reset();
}

}  // namespace warpsweep

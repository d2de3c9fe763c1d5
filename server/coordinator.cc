#include "server/coordinator.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/codegen/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/un.h>

#include <list>
#include <mutex>

#include "core/error.h"
#include "core/text.h"
#include "db/database.h"
#include "db/tokens.h"
#include "kernels/registry.h"
#include "os/paths.h"
#include "proto/channel.h"
#include "server/dashboard.h"
#include "server/describe.h"
#include "server/http.h"
#include "server/ownership.h"
#include "server/plan.h"
#include "server/readers.h"
#include "server/scheduler.h"
#include "server/services.h"
#include "server/sweeper.h"

namespace warpsweep {
namespace {

void CheckListen(const std::string& listen, const Coordinator::Options& options) {
  const Endpoint endpoint(listen);
  const bool guarded = !options.tls.cert.empty() && (options.tokens || !options.tls.ca.empty());
  if (!options.insecure && !guarded && !endpoint.IsLoopback()) {
    throw BadInput(
        "{} is not a loopback address, so it needs --tls-cert and --tls-key, with --tokens or "
        "--tls-client-ca; --insecure does without",
        Quote(listen));
  }
}

std::shared_ptr<grpc::ServerCredentials> ServerCredentials(const Credentials& tls) {
  if (tls.cert.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                     : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.ca;
  options.pem_key_cert_pairs.push_back({tls.key, tls.cert});
  return grpc::SslServerCredentials(options);
}

// Health and reflection.
void EnableStandardServices() {
  static std::once_flag once;
  std::call_once(once, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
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
  struct Listener {
    std::vector<std::unique_ptr<grpc::Service>> services;
    std::unique_ptr<grpc::Server> server;
  };

  // Returns the address, with its port.
  std::string Listen(const Options& options, const std::string& at, Door door,
                     const Credentials& tls) {
    Listener& listener = listeners.emplace_back();
    if (scheduler) listener.services.push_back(MakeWorkerService(door, *scheduler));
    listener.services.push_back(
        MakeClientService(door, *readers, scheduler.get(), options.reference_gpus));
    listener.services.push_back(MakeSweepService(door, *readers, sweeper.get()));
    listener.services.push_back(MakeAdminService(door, options.database, scheduler.get(), access));

    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(at, ServerCredentials(tls), &port);
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT,
                               0);  // Or two would share a port unnoticed.
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    for (const auto& service : listener.services) builder.RegisterService(service.get());
    listener.server = builder.BuildAndStart();
    if (!listener.server)
      throw Failed("cannot listen on {}; it may be in use, so choose another with --listen", at);
    const std::string scheme(tls.cert.empty() ? "" : kTlsScheme);
    return at.starts_with("unix:") ? at : fmt::format("{}{}:{}", scheme, Endpoint(at).host, port);
  }

  // Only this user can enter its folder, and they could open the database anyway.
  std::string ListenPrivately(const Options& options) {
    socket_folder = std::make_unique<TempFolder>(SocketParent());
    return Listen(options, "unix:" + (socket_folder->path() / "socket").string(),
                  Door(nullptr, metrics), {});
  }

  std::string MetricsText(const std::string& database) const {
    Metrics::State state{scheduler->ListWorkers()};
    for (const auto& [id, job] : scheduler->OpenJobs()) state.jobs.push_back(job);
    std::error_code error;
    for (const std::string& file : {database, database + "-wal"}) {
      if (const uint64_t bytes = std::filesystem::file_size(file, error); !error)
        state.database_bytes += bytes;
    }
    if (const auto disk = std::filesystem::space(database, error); !error)
      state.free_bytes = disk.available;
    return metrics.Text(state);
  }

  Metrics metrics;
  Access access;
  std::unique_ptr<Ownership> ownership;
  std::unique_ptr<TempFolder> socket_folder;
  std::unique_ptr<Scheduler> scheduler;
  std::unique_ptr<Sweeper> sweeper;
  std::unique_ptr<Readers> readers;
  std::list<Listener> listeners;
  std::unique_ptr<HttpServer> http;
  std::string address;
};

Coordinator::Coordinator(const Options& options) : parts_(std::make_unique<Parts>()) {
  const bool tcp = !options.listen.empty() && !options.listen.starts_with("unix:");
  if (tcp) CheckListen(options.listen, options);
  if (!options.http.empty()) CheckListen(options.http, options);
  if (options.tls.cert.empty() ? !options.tls.ca.empty() : !tcp) {
    throw BadInput("TLS needs --tls-cert, --tls-key, and HOST:PORT to listen on");
  }
  const bool guarded = options.tokens || !options.tls.cert.empty() || !options.tls.key.empty();
  const Credentials tls = guarded ? ReadCredentials(options.tls) : Credentials();
  EnableStandardServices();

  Parts& parts = *parts_;
  if (options.role != Role::kRead) {
    auto writer = db::Open(options.database, true);
    parts.ownership = std::make_unique<Ownership>(options.database);
    parts.access.SetTokens(db::TokensInForce(*writer));
    parts.scheduler = std::make_unique<Scheduler>(
        std::move(writer), parts.metrics,
        Scheduler::Options{options.role != Role::kTune, options.worker_seconds,
                           options.keep_seconds});
    parts.sweeper =
        std::make_unique<Sweeper>(*parts.scheduler, options.role == Role::kServe, options.clock);
  }
  parts.readers = std::make_unique<Readers>(options.database);
  const Door door(options.tokens ? &parts.access : nullptr, parts.metrics);
  parts.address = options.listen.empty() ? parts.ListenPrivately(options)
                                         : parts.Listen(options, options.listen, door, tls);
  if (!options.http.empty()) {
    std::vector<HttpServer::Route> routes =
        DashboardRoutes(*parts.readers, *parts.scheduler, options.reference_gpus);
    routes.push_back({"/metrics", [&parts, database = options.database](const auto& /*request*/) {
                        return HttpServer::Reply{parts.MetricsText(database),
                                                 "text/plain; version=0.0.4"};
                      }});
    parts.http = std::make_unique<HttpServer>(Endpoint(options.http), options.tls, door, routes);
  }
  if (options.role == Role::kTune || options.role == Role::kServe) {
    parts.ownership->Announce(guarded ? parts.ListenPrivately(options) : parts.address);
  }
}

Coordinator::~Coordinator() {
  if (parts_->scheduler) parts_->scheduler->Stop();
  for (const Parts::Listener& listener : parts_->listeners)
    listener.server->Shutdown(std::chrono::system_clock::now());
}

const std::string& Coordinator::address() const { return parts_->address; }

std::string Coordinator::http_url() const { return parts_->http ? parts_->http->url() : ""; }

void Coordinator::CheckToken(const v1::CreateTokenRequest& request) { CheckNewToken(request); }

void Coordinator::CheckSweep(const v1::Sweep& sweep) { NormalizeSweep(sweep); }

bool Coordinator::IsFamily(const std::string& kernel) { return FindFamily(kernel) != nullptr; }

v1::ListKernelsResponse Coordinator::ListKernels() { return warpsweep::ListKernels(); }

std::string Coordinator::AddressFor(const std::string& database) {
  return Ownership::AddressOf(database);
}

v1::JobSpec Coordinator::CheckSpec(const v1::JobSpec& spec, const v1::Plan* coverage,
                                   const std::optional<Spec>& own) {
  return NormalizeSpec(spec, {coverage, own});
}

bool Coordinator::IsEarlierCopy(const std::string& older, const std::string& newer) {
  return db::IsEarlierCopy(older, newer);
}

v1::DescribeSpaceResponse Coordinator::DescribeSpace(const v1::JobSpec& spec, const Spec& own) {
  return warpsweep::DescribeSpace(spec, own);
}

}  // namespace warpsweep

#include "server/coordinator.h"

#include <sys/un.h>

#include <list>

#include "core/error.h"
#include "core/text.h"
#include "db/database.h"
#include "db/tokens.h"
#include "os/paths.h"
#include "server/http/dashboard.h"
#include "server/http/http_server.h"
#include "server/results/housekeeper.h"
#include "server/rpc/listener.h"
#include "server/store/ownership.h"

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

// A socket's path has little room.
std::filesystem::path SocketParent() {
  std::error_code ignored;
  const auto usual = std::filesystem::temp_directory_path(ignored);
  return usual.is_absolute() && usual.native().size() + 32 < sizeof(sockaddr_un::sun_path) ? usual
                                                                                           : "/tmp";
}

}  // namespace

// The members are in the order in which they must be made.
struct Coordinator::Parts {
  explicit Parts(const Options& options)
      : clock(options.clock != nullptr ? *options.clock : real_clock),
        guard(options.tokens ? &access : nullptr, metrics, clock),
        private_guard(nullptr, metrics, clock) {}

  void OpenDatabase(const Options& options) {
    auto writer = options.role == Role::kRead ? nullptr : db::Open(options.database, true);
    if (writer) ownership = std::make_unique<Ownership>(options.database);
    readers = std::make_unique<Readers>(options.database);
    if (writer) {
      access.SetTokens(db::TokensInForce(*writer));
      writers = std::make_unique<Writers>(
          std::move(writer), *readers, clock, metrics,
          Scheduler::Options{options.role != Role::kTune, options.worker_seconds,
                             options.role == Role::kTune},
          options.role == Role::kServe);
      if (options.role == Role::kServe)
        writers->units =
            std::make_unique<UnitStore>(options.database + "-compiled", options.cache_bytes);
    }
    backend = {readers.get(), writers.get(), options.reference_gpus};
  }

  // Only this user can enter the socket's folder, and they could open the database anyway.
  std::string ListenPrivately() {
    socket_folder = std::make_unique<TempFolder>(SocketParent());
    const std::string at = "unix:" + (socket_folder->path() / "socket").string();
    return listeners.emplace_back(at, Credentials(), private_guard, backend, access).address();
  }

  std::string MetricsText() const {
    const std::string& database = readers->database();
    Metrics::State state{writers->scheduler.ListAllWorkers()};
    if (writers->units) state.cache_bytes = writers->units->bytes();
    for (const auto& [id, job] : writers->scheduler.OpenJobs()) state.jobs.push_back(job);
    std::error_code error;
    for (const std::string& file : {database, database + "-wal"}) {
      if (const uint64_t bytes = std::filesystem::file_size(file, error); !error)
        state.database_bytes += bytes;
    }
    if (const auto disk = std::filesystem::space(database, error); !error)
      state.free_bytes = disk.available;
    return metrics.Text(state);
  }

  const Clock real_clock;
  const Clock& clock;
  Metrics metrics;
  Access access;
  RpcGuard guard;
  RpcGuard private_guard;
  std::unique_ptr<Ownership> ownership;
  std::unique_ptr<TempFolder> socket_folder;
  std::unique_ptr<Readers> readers;
  std::unique_ptr<Writers> writers;
  std::unique_ptr<Housekeeper> housekeeper;
  Backend backend;
  std::list<Listener> listeners;
  std::unique_ptr<HttpServer> http;
  std::string address;
};

Coordinator::Coordinator(const Options& options) : parts_(std::make_unique<Parts>(options)) {
  const bool tcp = !options.listen.empty() && !options.listen.starts_with("unix:");
  if (tcp) CheckListen(options.listen, options);
  if (!options.http.empty()) CheckListen(options.http, options);
  if (options.tls.cert.empty() ? !options.tls.ca.empty() : !tcp) {
    throw BadInput("TLS needs --tls-cert, --tls-key, and HOST:PORT to listen on");
  }
  const bool guarded = options.tokens || !options.tls.cert.empty() || !options.tls.key.empty();
  const Credentials tls = guarded ? ReadCredentials(options.tls) : Credentials();
  const bool stays = options.role == Role::kTune || options.role == Role::kServe;

  Parts& parts = *parts_;
  parts.OpenDatabase(options);
  if (stays)
    parts.housekeeper =
        std::make_unique<Housekeeper>(parts.writers->store, parts.clock, options.keep_seconds);
  parts.address = options.listen.empty() ? parts.ListenPrivately()
                                         : parts.listeners
                                               .emplace_back(options.listen, tls, parts.guard,
                                                             parts.backend, parts.access)
                                               .address();
  if (!options.http.empty()) {
    std::vector<Route> routes = DashboardRoutes(parts.backend);
    const auto scrape = [&parts](const HttpRequest& /*request*/) {
      return HttpReply{parts.MetricsText(), "text/plain; version=0.0.4"};
    };
    routes.push_back({.path = "/metrics", .answer = scrape, .urgent = true});
    parts.http = std::make_unique<HttpServer>(
        HttpServer::Options{Endpoint(options.http), options.tls, options.http_hosts}, parts.guard,
        std::move(routes));
  }
  if (stays) parts.ownership->Announce(guarded ? parts.ListenPrivately() : parts.address);
}

Coordinator::~Coordinator() {
  if (parts_->writers) parts_->writers->scheduler.Stop();
  parts_->guard.Stop();
  parts_->private_guard.Stop();
}

const std::string& Coordinator::address() const { return parts_->address; }

std::string Coordinator::http_url() const { return parts_->http ? parts_->http->url() : ""; }

void Coordinator::CheckToken(const v1::CreateTokenRequest& request) { CheckNewToken(request); }

void Coordinator::CheckSweep(const v1::Sweep& sweep) { NormalizeSweep(sweep); }

std::string Coordinator::AddressFor(const std::string& database) {
  return Ownership::AddressOf(database);
}

bool Coordinator::IsEarlierCopy(const std::string& older, const std::string& newer) {
  return db::IsEarlierCopy(older, newer);
}

void Coordinator::CheckDatabase(const std::string& database) {
  db::CheckIntegrity(*db::Open(database, false));
}

}  // namespace warpsweep

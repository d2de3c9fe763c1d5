#include "server/http.h"

#include <httplib.h>

#include "core/error.h"

namespace warpsweep {
namespace {

int StatusOf(Error::Kind kind) {
  if (kind == Error::Kind::kUnknownCaller) return 401;
  if (kind == Error::Kind::kDenied) return 403;
  return kind == Error::Kind::kOverLimit ? 429 : 500;
}

}  // namespace

HttpServer::HttpServer(const std::string& listen, const CredentialFiles& tls, Door door,
                       const std::function<std::string()>& metrics)
    : server_(tls.cert.empty() ? std::make_unique<httplib::Server>()
                               : std::make_unique<httplib::SSLServer>(
                                     tls.cert.c_str(), tls.key.c_str(),
                                     tls.ca.empty() ? nullptr : tls.ca.c_str())) {
  server_->set_payload_max_length(0);
  // Its default would let two coordinators share a port unnoticed.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server_->Get("/metrics",
               [door, metrics](const httplib::Request& request, httplib::Response& response) {
                 try {
                   door.Admit(request.get_header_value("Authorization"), v1::ROLE_READER);
                   response.set_content(metrics(), "text/plain; version=0.0.4");
                 } catch (const Error& error) {
                   response.status = StatusOf(error.kind());
                   response.set_content(error.what(), "text/plain");
                 }
               });

  const std::string host = listen.substr(0, listen.rfind(':'));
  const std::string bare = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  int port = std::stoi(listen.substr(host.size() + 1));
  if (port == 0) {
    port = server_->bind_to_any_port(bare);
  } else if (!server_->bind_to_port(bare, port)) {
    port = -1;
  }
  if (port < 0)
    throw Failed("cannot listen on {}; it may be in use, so choose another with --http", listen);
  url_ = fmt::format("http{}://{}:{}", tls.cert.empty() ? "" : "s", host, port);
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // Until then, stopping it would do nothing.
  while (!server_->is_running()) std::this_thread::yield();
}

HttpServer::~HttpServer() { server_->stop(); }

}  // namespace warpsweep

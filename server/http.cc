#include "server/http.h"

#include <absl/strings/escaping.h>
#include <httplib.h>

#include "core/error.h"
#include "core/text.h"

namespace warpsweep {
namespace {

int StatusOf(Error::Kind kind) {
  if (kind == Error::Kind::kBadInput) return 400;
  if (kind == Error::Kind::kNotFound) return 404;
  if (kind == Error::Kind::kUnknownCaller) return 401;
  if (kind == Error::Kind::kDenied) return 403;
  return kind == Error::Kind::kOverLimit ? 429 : 500;
}

// A browser sends the token as a password, with any user name.
std::string AsBearer(const std::string& header) {
  std::string pair;
  if (!Lower(header).starts_with("basic ") || !absl::Base64Unescape(header.substr(6), &pair))
    return header;
  return "Bearer " + pair.substr(pair.find(':') + 1);
}

void Answer(const HttpServer::Route& route, Door door, const httplib::Request& request,
            httplib::Response& response) {
  response.set_header("Cache-Control", "no-store");
  response.set_header("X-Content-Type-Options", "nosniff");
  try {
    door.Admit(AsBearer(request.get_header_value("Authorization")), v1::ROLE_READER);
    const HttpServer::Reply reply = route.answer({request.params});
    // Through a provider, since the library would else spend seconds on Brotli for a large page.
    response.set_content_provider(
        reply.body.size(), reply.type,
        [body = reply.body](size_t offset, size_t length, httplib::DataSink& sink) {
          return sink.write(body.data() + offset, length);
        });
  } catch (const Error& error) {
    response.status = StatusOf(error.kind());
    if (error.kind() == Error::Kind::kUnknownCaller)
      response.set_header("WWW-Authenticate",
                          R"(Basic realm="warpsweep: a token is the password")");
    response.set_content(error.what(), "text/plain; charset=utf-8");
  }
}

}  // namespace

HttpServer::HttpServer(const Endpoint& listen, const CredentialFiles& tls, Door door,
                       const std::vector<Route>& routes)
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
  for (const Route& route : routes) server_->Get(route.path, std::bind_front(Answer, route, door));

  const std::string& host = listen.host;
  const std::string bare = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  int port = listen.port;
  if (port == 0) {
    port = server_->bind_to_any_port(bare);
  } else if (!server_->bind_to_port(bare, port)) {
    port = -1;
  }
  if (port < 0)
    throw Failed("cannot listen on {}:{}; it may be in use, so choose another with --http", host,
                 listen.port);
  url_ = fmt::format("http{}://{}:{}", tls.cert.empty() ? "" : "s", host, port);
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // Until then, stopping it would do nothing.
  while (!server_->is_running()) std::this_thread::yield();
}

HttpServer::~HttpServer() { server_->stop(); }

}  // namespace warpsweep

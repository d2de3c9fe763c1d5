#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "proto/credentials.h"
#include "server/rpc.h"

namespace httplib {
class Server;
}

namespace warpsweep {

// Serves /metrics to readers, under the same TLS as the RPCs, for as long as it lives.
class HttpServer {
 public:
  // `listen` is HOST:PORT, where port 0 is any.
  HttpServer(const std::string& listen, const CredentialFiles& tls, Door door,
             const std::function<std::string()>& metrics);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  const std::string& url() const { return url_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::jthread thread_;
};

}  // namespace warpsweep

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "proto/credentials.h"
#include "server/endpoint.h"
#include "server/rpc.h"

namespace httplib {
class Server;
}

namespace warpsweep {

// Serves pages to readers, under the same TLS as the RPCs, for as long as it lives.
class HttpServer {
 public:
  struct Request {
    // Empty if it is not given.
    std::string Get(const std::string& name) const {
      const auto found = parameters.find(name);
      return found == parameters.end() ? "" : found->second;
    }

    std::multimap<std::string, std::string> parameters;
  };
  struct Reply {
    std::string body;
    std::string type;
  };
  // What `answer` throws becomes a status.
  struct Route {
    std::string path;
    std::function<Reply(const Request&)> answer;
  };

  HttpServer(const Endpoint& listen, const CredentialFiles& tls, Door door,
             const std::vector<Route>& routes);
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

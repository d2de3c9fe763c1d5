#pragma once

#include <string>

namespace warpsweep {

// Where to listen.
struct Endpoint {
  // Refuses what is not HOST:PORT.
  explicit Endpoint(const std::string& text);

  bool IsLoopback() const;

  std::string host;  // In brackets if it is IPv6.
  int port = 0;      // 0 is any.
};

}  // namespace warpsweep

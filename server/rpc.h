#pragma once

#include <absl/functional/function_ref.h>
#include <grpcpp/support/status.h>

#include "server/access.h"
#include "server/metrics.h"

namespace grpc {
class ServerContext;
}

namespace warpsweep {

// What every RPC of one listener passes through.
class Door {
 public:
  // Without `access`, every caller is an admin with no name. Both must outlive it.
  Door(Access* access, Metrics& metrics) : access_(access), metrics_(&metrics) {}

  // Runs a handler for a caller whose role covers `needed`, and turns what is thrown into a status.
  grpc::Status Run(const grpc::ServerContext* context, v1::Role needed,
                   absl::FunctionRef<void(const v1::Token&)> handler) const;
  grpc::Status Run(const grpc::ServerContext* context, v1::Role needed,
                   absl::FunctionRef<void()> handler) const;

  // Throws as Access::Admit does.
  v1::Token Admit(const grpc::ServerContext* context, v1::Role needed) const;
  v1::Token Admit(std::string_view header, v1::Role needed) const;

 private:
  Access* access_;
  Metrics* metrics_;
};

}  // namespace warpsweep

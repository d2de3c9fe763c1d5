#pragma once

#include <grpcpp/support/status.h>

#include <string>

#include "core/error.h"

namespace warpsweep {

// Describes a coordinator's refusal of a worker's first call. A wrong token counts as bad input.
inline Error RefusalOfWorker(const std::string& address, const grpc::Status& status) {
  const bool ours = status.error_code() == grpc::UNAUTHENTICATED ||
                    status.error_code() == grpc::PERMISSION_DENIED;
  return {ours ? Error::Kind::kBadInput : Error::Kind::kFailed,
          fmt::format("{} refused this worker: {}", address, status.error_message())};
}

}  // namespace warpsweep

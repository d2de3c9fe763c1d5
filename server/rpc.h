#pragma once

#include <grpcpp/support/status.h>

#include "core/error.h"

namespace warpsweep {

// Runs a handler, and turns what it throws into a status.
template <typename Handler>
grpc::Status Guarded(const Handler& handler) {
  try {
    handler();
    return grpc::Status::OK;
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::kBadInput) return {grpc::INVALID_ARGUMENT, error.what()};
    return {error.kind() == Error::Kind::kNotFound ? grpc::NOT_FOUND : grpc::INTERNAL,
            error.what()};
  } catch (const std::exception& error) {
    return {grpc::INTERNAL, error.what()};
  }
}

}  // namespace warpsweep

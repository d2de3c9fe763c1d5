#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "proto/credentials.h"

namespace grpc {
class ChannelInterface;
class ClientContext;
}  // namespace grpc

namespace warpsweep {

// A coordinator refuses workers that speak another version.
inline constexpr uint32_t kProtocolVersion = 1;

inline constexpr int kMaxMessageBytes = 64 << 20;

inline constexpr size_t kChunkBytes = size_t{1} << 20;  // Of what travels in parts.
inline constexpr std::chrono::minutes kTransferLimit{30};
inline constexpr int kDefaultPort = 7421;

inline constexpr std::string_view kTlsScheme = "tls://";

// To [tls://]HOST[:PORT] or unix:PATH. It is bad input if nothing answers within a few seconds.
// After that, the channel reconnects by itself. Every call carries the token.
std::shared_ptr<grpc::ChannelInterface> Dial(const std::string& address,
                                             const Credentials& credentials = {});

// For one call, which fails after `limit`.
std::unique_ptr<grpc::ClientContext> CallContext(std::chrono::milliseconds limit);

// Keeps gRPC's own log lines, which repeat our errors, off standard error unless the user has set
// GRPC_VERBOSITY. Call it first in main.
void SilenceGrpc();

}  // namespace warpsweep

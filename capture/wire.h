#pragma once

#include <sys/socket.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>
#include <vector>

#include "os/descriptor.h"

// The injected library and the `capture` command share this. The library lives in other people's
// processes, so it brings no Protobuf, and its messages are CBOR.
//
// The library sends `times`, `note` and `launch`. After a `launch` it answers the command's orders,
// until one is `end`. inject/stop.cc lists the orders.
namespace warpsweep::capture {

// This variable of the program's environment holds the path of the command's socket.
inline constexpr const char* kSocketVariable = "WARPSWEEP_CAPTURE_SOCKET";

inline constexpr uint64_t kMostReadBytes = uint64_t{4} << 20;

using Message = nlohmann::json;
using Sides = std::array<uint32_t, 3>;

// Launches with the same shape count as alike. Grids within about a tenth of each other share one.
struct Shape {
  Sides grid{};
  Sides block{};
  uint32_t shared_bytes = 0;

  static Shape Of(Sides grid, Sides block, uint32_t shared_bytes) {
    const auto round = [](uint32_t& number) {
      if (number > 15) number &= ~0U << (std::bit_width(number) - 4);
    };
    for (uint32_t& side : grid) round(side);
    round(shared_bytes);
    return {grid, block, shared_bytes};
  }

  double threads() const {
    return 1.0 * grid[0] * grid[1] * grid[2] * block[0] * block[1] * block[2];
  }

  auto operator<=>(const Shape&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, grid, block, shared_bytes)

// Every method throws this once the other end has gone.
struct Hangup : std::runtime_error {
  Hangup() : std::runtime_error("the program ended during its capture") {}
};

// Owns one end of the socket. Not thread-safe.
class Wire {
 public:
  explicit Wire(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  void Send(const Message& message) {
    const std::vector<uint8_t> bytes = Message::to_cbor(message);
    const auto size = static_cast<uint32_t>(bytes.size());
    SendBytes(std::as_bytes(std::span(&size, 1)));
    SendBytes(std::as_bytes(std::span(bytes)));
  }

  Message Receive() {
    uint32_t size = 0;
    ReceiveBytes(std::as_writable_bytes(std::span(&size, 1)));
    std::vector<uint8_t> bytes(size);
    ReceiveBytes(std::as_writable_bytes(std::span(bytes)));
    return Message::from_cbor(bytes);
  }

  void SendBytes(std::span<const std::byte> bytes) {
    while (!bytes.empty())
      bytes = bytes.subspan(Moved(send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)));
  }

  void ReceiveBytes(std::span<std::byte> bytes) {
    while (!bytes.empty())
      bytes = bytes.subspan(Moved(recv(socket_.get(), bytes.data(), bytes.size(), MSG_WAITALL)));
  }

 private:
  static size_t Moved(ssize_t count) {
    if (count == 0 || (count < 0 && errno != EINTR)) throw Hangup();
    return count < 0 ? 0 : count;
  }

  Descriptor socket_;
};

}  // namespace warpsweep::capture

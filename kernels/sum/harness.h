#pragma once

#include <cstdint>
#include <functional>

#include "kernels/harness.h"
#include "kernels/item_type.h"

// The harness of reduce and scan. A family adds only its call into CUB's dispatch.
namespace warpsweep::sum {

// The arguments of a CUB device algorithm. A null `temp` asks for its size.
struct Call {
  ItemType::Id type;
  int offset_bytes;
  void* temp;
  size_t* temp_bytes;
  const void* in;
  void* out;
  uint64_t elements;
  cudaStream_t stream;
};

struct Bound {
  std::function<cudaError_t(const Call&)> dispatch;
  std::span<std::byte> settings;  // The kernels' run-time parameters, if they have any.
};

using Bind = Bound (*)(const gpu::Library& library, const std::vector<std::string>& symbols,
                       cudaStream_t stream);

enum class Output : uint8_t { kTotal, kExclusivePrefixes };

std::unique_ptr<Harness> MakeHarness(const v1::Problem& problem, cudaStream_t stream, Output output,
                                     Bind bind);

// Calls `visit` with a value of the item type.
template <typename Visit>
auto WithItem(ItemType::Id type, const Visit& visit) {
  using enum ItemType::Id;
  if (type == kI8) return visit(int8_t{});
  if (type == kI16) return visit(int16_t{});
  if (type == kI32) return visit(int32_t{});
  if (type == kI64) return visit(int64_t{});
  if (type == kF32) return visit(float{});
  return visit(double{});
}

// Calls `visit` with a zero of the item type, and the number of elements as the offset type.
template <typename Visit>
cudaError_t WithTypes(const Call& call, const Visit& visit) {
  return WithItem(call.type, [&](auto zero) {
    return call.offset_bytes == 8 ? visit(zero, static_cast<unsigned long long>(call.elements))
                                  : visit(zero, static_cast<unsigned>(call.elements));
  });
}

}  // namespace warpsweep::sum

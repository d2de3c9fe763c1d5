#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spec/data/encoding.h"
#include "spec/expression/expression.h"

namespace warpsweep::spec {

// Describes what a buffer holds at first, or is expected to hold, on one workload.
struct Fill {
  enum class Kind : uint8_t { kConstant, kUniform, kNormal, kExpression, kFile };

  Kind kind = Kind::kConstant;
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;
  std::string element;  // Holds the bytes of a constant.
  uint64_t seed = 0;
  // Holds low and high, or mean and deviation. A uniform fill without them covers an integer type.
  std::vector<Object> arguments;
  std::optional<Expression> expression;
  std::vector<Object> slots;  // The expression reads these slots. The last is `i`.
  v1::SpecBlob file;
  std::string where;
};

// Writes the elements from number `first` on, as many as `out` holds. An element depends only on
// the fill and its number, so a buffer can be made in pieces, by several threads. The fill must
// not be a file. Throws if an element cannot be computed.
void Generate(const Fill& fill, uint64_t first, std::span<std::byte> out);

// Counts the bytes of a data file's elements.
inline uint64_t ElementBytes(const v1::SpecBlob& file) {
  return file.unpacked_size() != 0 ? file.unpacked_size() : file.size();
}

}  // namespace warpsweep::spec

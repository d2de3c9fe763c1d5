#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spec/data/fill.h"

// A Program is a spec for one variant and one workload, with nothing left to evaluate. Buffers are
// named by their index, which is the same in every program of a spec.
namespace warpsweep::spec {

struct Buffer {
  std::string name;
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;
  v1::BufferRole role = v1::BUFFER_ROLE_UNSPECIFIED;
  uint64_t count = 0;  // The count is at least 1, and differs between variants only for scratch.
  uint64_t bytes = 0;
  // The fill is the same for every variant. Outputs have none, and scratch may have none.
  std::optional<Fill> fill;
  // If set, the buffer must hold its fill again before each run of the phases.
  bool restore = false;
  uint64_t address = 0;  // A captured program had the buffer here. It is 0 if that is not stated.
  bool holds_addresses = false;  // If set, its files need Relocate.
};

// Holds what cuTensorMapEncodeTiled needs beside an address. Lists start with the innermost
// dimension.
struct TensorMap {
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> stride_bytes;  // Holds the stride of every dimension but the innermost.
  std::vector<uint32_t> box;
  uint32_t swizzle = 0;  // `swizzle` and `l2_promotion` are in bytes.
  uint32_t l2_promotion = 0;
};

struct Argument {
  enum class Kind : uint8_t {
    kScalar,
    kNumber,  // This is a struct's member without a type. It is an i64 or an f64 until it is bound.
    kAddress,
    kNull,
    kTensorMap,
    kStruct,
  };

  Kind kind = Kind::kScalar;
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;  // Set for a scalar or a number.
  std::string bytes;
  // An address or a tensor map starts `offset` bytes into a buffer.
  uint32_t buffer = 0;
  uint64_t offset = 0;
  std::shared_ptr<const TensorMap> map;
  std::vector<Argument> members;
  // A struct's member has this index in Callee::members, or else lies `at` an offset.
  uint32_t member = 0;
  std::optional<uint32_t> at;
};

using Dimensions = std::array<uint32_t, 3>;

// Describes a kernel's launch, or a launcher's call, which has only arguments.
struct Launch {
  uint32_t callee = 0;  // This is an index into Compilation::callees.
  Dimensions grid{1, 1, 1};
  Dimensions block{1, 1, 1};
  std::optional<Dimensions> cluster;  // The cluster divides the grid.
  uint32_t shared_bytes = 0;
  bool cooperative = false;
  std::optional<uint32_t> carveout;  // This is a percentage.
  std::vector<Argument> arguments;
  std::string where;
};

// Sets every byte of a buffer.
struct Memset {
  uint32_t buffer = 0;
  uint8_t value = 0;
};

using Step = std::variant<Launch, Memset>;

struct Phase {
  std::string name;
  bool timed = true;
  std::vector<Step> steps;  // Loops and conditions can leave a phase without steps.
};

// An element passes if |found - expected| <= absolute + relative * |expected|.
struct Comparison {
  uint32_t buffer = 0;
  // If absent, the expected values are what the reference program leaves in the buffer.
  std::optional<Fill> expected;
  double absolute = 0;
  double relative = 0;
  // Set if the tolerances are defaults, which FitTolerance adapts to the values.
  bool scaled = false;
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<uint32_t> symbols;  // Holds the buffer to copy to each of Compilation::symbols.
  std::vector<Phase> phases;
  std::vector<Comparison> comparisons;
  uint32_t alignment = 0;  // If set, each buffer starts so many bytes past an aligned address.
  uint64_t bytes = 0;      // This is the total of all buffers.
  uint64_t shape = 0;  // Hashes the steps. Equal shapes with equal machine code do the same work.
};

}  // namespace warpsweep::spec

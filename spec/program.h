#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spec/fill.h"

// A spec for one variant and one workload, with nothing left to evaluate. Buffers are named by
// their index, which is the same in every program of a spec.
namespace warpsweep::spec {

struct Buffer {
  std::string name;
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;
  v1::BufferRole role = v1::BUFFER_ROLE_UNSPECIFIED;
  uint64_t count = 0;  // At least 1. Only a scratch buffer's can differ between variants.
  uint64_t bytes = 0;
  std::optional<Fill> fill;  // The same for every variant. Outputs have none; scratch may have.
  bool restore = false;      // It must hold its fill again before each run of the phases.
};

struct Argument {
  std::optional<uint32_t> buffer;  // Passed as its device address.
  std::string bytes;               // Of a scalar.
};

using Dimensions = std::array<uint32_t, 3>;

struct Launch {
  uint32_t kernel = 0;  // Into Compilation::kernels.
  Dimensions grid{1, 1, 1};
  Dimensions block{1, 1, 1};
  std::optional<Dimensions> cluster;  // It divides the grid.
  uint32_t shared_bytes = 0;
  bool cooperative = false;
  std::vector<Argument> arguments;
  std::string where;
};

// Of a whole buffer.
struct Memset {
  uint32_t buffer = 0;
  uint8_t value = 0;
};

using Step = std::variant<Launch, Memset>;

struct Phase {
  std::string name;
  bool timed = true;
  std::vector<Step> steps;  // Loops and conditions can leave none.
};

// An element passes if |found - expected| <= absolute + relative * |expected|.
struct Comparison {
  uint32_t buffer = 0;
  std::optional<Fill> expected;  // If absent, what the reference program leaves in the buffer.
  double absolute = 0;
  double relative = 0;
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<uint32_t> symbols;  // For each of Compilation::symbols, the input to copy there.
  std::vector<Phase> phases;
  std::vector<Comparison> comparisons;
  uint64_t bytes = 0;  // Of all buffers.
  uint64_t shape = 0;  // A hash of the steps. With equal machine code, equal shapes do the same.
};

}  // namespace warpsweep::spec

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "capture/wire.h"
#include "spec/program.h"

namespace warpsweep::capture {

// Holds one launch, with all the memory that it can reach. Paths are within the capture's folder.
struct Snapshot {
  // Describes an allocation, or a variable of the kernel's module.
  struct Memory {
    uint64_t address = 0;
    uint64_t bytes = 0;
    std::string variable;  // Holds the variable's name in the cubin.
    // These are the paths of its content on either side of the launch.
    std::string before;
    std::string after;
    bool holds_addresses = false;
  };

  // Describes a pointer or a tensor map among the launch's arguments.
  struct Pointer {
    size_t parameter = 0;
    size_t at = 0;  // It starts this far into the parameter.
    size_t memory = 0;
    uint64_t offset = 0;  // It points this far into the memory.
    std::optional<spec::TensorMap> map;
  };

  Sides grid{};
  Sides block{};
  Sides cluster{};
  uint32_t shared_bytes = 0;
  bool cooperative = false;
  std::vector<std::string> parameters;
  std::vector<Pointer> pointers;
  std::vector<Memory> memory;  // Like launches list theirs in the same order.

  std::string cubin;  // This is the path of the kernel's module.
  int registers = 0;
  int static_shared_bytes = 0;
  int carveout = -1;
  std::string gpu_model;
  std::string gpu_uuid;  // This is in hexadecimal, with no dashes.
  int arch = 0;

  Shape shape() const { return Shape::Of(grid, block, shared_bytes); }
};

}  // namespace warpsweep::capture

#pragma once

#include <cuda.h>

#include <array>
#include <span>
#include <string>
#include <vector>

#include "python/native/argument.h"

namespace warpsweep::python {

// Says where one argument goes among a kernel's parameters. `code` and `bits` are as in DLPack.
struct Field {
  std::string name;
  size_t offset = 0;
  uint8_t code = 0;
  uint8_t bits = 0;
};

// Holds all that is fixed of one kernel's launch for one shape.
struct Launch {
  CUfunction function = nullptr;
  CUcontext context = nullptr;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  std::vector<unsigned> cluster;  // This is empty or has three sides.
  unsigned shared_bytes = 0;
  bool cooperative = false;
  std::string parameters;       // Holds their bytes, but for those of the fields.
  std::vector<size_t> offsets;  // Says where each parameter starts.
  std::vector<Field> fields;

  // Takes an argument for each field. Throws for a number that does not fit, or if the driver
  // refuses. It neither allocates GPU memory nor waits, so a stream may be capturing.
  void Run(std::span<const Argument> arguments, void* stream) const;
};

}  // namespace warpsweep::python

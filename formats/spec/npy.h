#pragma once

#include <string>
#include <string_view>

#include "warpsweep/v1/spec.pb.h"

namespace warpsweep::spec {

bool IsNpy(std::string_view bytes);

// Says where in a .npy file the elements lie.
struct NpyArray {
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  bool big_endian = false;
};

inline constexpr uint64_t kMaxNpyHeaderBytes = uint64_t{1} << 20;

// `head` is the start of a file of `file_bytes`. Like numpy.load, this ignores what follows the
// array. Throws bad input for a file that is cut short, in Fortran order, or of a type that buffers
// lack.
NpyArray FindNpyArray(std::string_view head, uint64_t file_bytes);

}  // namespace warpsweep::spec

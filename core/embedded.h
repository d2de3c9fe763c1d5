#pragma once

#include <span>
#include <string_view>

namespace warpsweep {

// A file of the source tree that the build copied into the program (see warpsweep_embed in CMake).
struct EmbeddedFile {
  std::string_view path;  // From the project's root.
  std::string_view text;  // Followed by a NUL.
};

}  // namespace warpsweep

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace warpsweep::spec {

// Describes a kernel or a launcher that some step names.
struct Callee {
  // Names a member of a struct argument that the spec gives a value. The compiler reports its
  // offset.
  struct Member {
    uint32_t argument = 0;
    std::string path;

    bool operator==(const Member&) const = default;
  };

  std::string name;
  bool launcher = false;
  std::vector<Member> members;
};

struct SourceFile {
  std::string name;
  std::string text;
};

// Holds what a compiler is to build for one variant, together with Spec::headers() and
// Spec::options(), and for Spec::Target().
struct Compilation {
  std::string name;  // The log uses this name for the lines before the first #line.
  std::string source;
  std::vector<SourceFile> others;  // These are compiled apart, and linked with the source.
  // Maps the name of each header in which the variant replaces a definition to its new text.
  std::map<std::string, std::string> headers;
  // Both compilers take these options. They are the same for all variants, except for a register
  // limit.
  std::vector<std::string> options;
  // Maps a kernel's plain name to the arguments of the __launch_bounds__ that the texts have got.
  std::map<std::string, std::string> launch_bounds;
  std::vector<Callee> callees;
  // Lists the variables that buffers are copied to, each after an &.
  std::vector<std::string> symbols;
};

enum class Compilers : uint8_t {
  kEither,      // NVRTC may search, and nvcc proves if it can compile the source.
  kPreferNvcc,  // NVRTC might read the source otherwise, so it serves only if nvcc cannot.
  kOnlyNvcc,
  kOnlyNvrtc,
};

// Says which compilers may build a spec's code, as far as its text tells.
struct CompilerChoice {
  Compilers compilers = Compilers::kEither;
  std::string reason;  // Empty if the spec chooses, or if either compiler will do.
};

}  // namespace warpsweep::spec

#pragma once

#include <string>
#include <vector>

namespace warpsweep::spec {

// What NVRTC is to compile, together with Spec::headers() and for Spec::Target().
struct Compilation {
  std::string name;  // For the program: the log's lines before the first #line carry it.
  std::string source;
  // The same for all variants, except for a register limit. They name no architecture and no file.
  std::vector<std::string> options;
  // Name expressions: of the kernels, and of the variables that inputs are copied to.
  std::vector<std::string> kernels;
  std::vector<std::string> symbols;
};

}  // namespace warpsweep::spec

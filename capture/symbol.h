#pragma once

#include <string>
#include <vector>

namespace warpsweep::capture {

// Holds what a kernel's or a variable's name in a cubin tells.
struct Symbol {
  std::string name;  // This is the C++ name, with any template arguments.
  std::string head;  // This is the name without them.
  std::vector<std::string> template_arguments;
  std::vector<std::string> parameter_types;  // An extern "C" kernel tells none.
};

// A name that is not mangled stays as it is.
Symbol Demangle(const std::string& lowered);

}  // namespace warpsweep::capture

#pragma once

#include <set>
#include <string>

#include "core/text.h"
#include "spec/code/code_text.h"

namespace warpsweep::capture {

// Hands out the names of one spec's buffers, scalars and parameters.
class Names {
 public:
  // Returns `wanted`, or a name like it that is still free.
  std::string Take(std::string wanted) {
    if (!spec::IsIdentifier(wanted) || wanted.size() > 100) wanted = "value";
    if (IsKeyword(wanted)) wanted += "_";
    std::string name = wanted;
    for (int number = 2; !taken_.insert(name).second; ++number)
      name = wanted + "_" + std::to_string(number);
    return name;
  }

 private:
  // A spec or its expressions give these a meaning of their own.
  std::set<std::string> taken_{"launch",           "sm_count",     "elements",    "null",  "NULL",
                               "stream",           "in",           "True",        "False", "math",
                               "ceil_div",         "min",          "max",         "args",  "source",
                               "options",          "headers",      "constraints", "arch",  "guards",
                               "compile_commands", "size_multiple"};
};

}  // namespace warpsweep::capture

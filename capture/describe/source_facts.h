#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spec/code/outline.h"

// Reads from a source's text what helps to propose a spec. No macro is expanded, so all of this is
// only a hint.
namespace warpsweep::capture {

struct SourceText {
  std::string name;
  std::string text;
};

struct SourceFacts {
  struct Parameter {
    std::string name;
    // Maps the names of a struct's members to the words of their types, in order.
    std::vector<std::pair<std::string, std::string>> members;
  };

  std::vector<std::string> template_parameters;
  std::vector<Parameter> parameters;
  bool reads_grid_size = false;  // The kernel mentions gridDim, so it may suit any grid.

  // Lists the macros and constants that the kernel or its launch depends on, with each whole number
  // that the files define them as.
  std::map<std::string, std::vector<int64_t>> constants;

  // The rest is about the places that launch it with <<<...>>>.
  std::vector<std::string> launch_sites;
  // Holds the name that all those places give as each template argument, or an empty string.
  std::vector<std::string> template_arguments;
  // Lists the names that each side is computed from.
  std::array<spec::Words, 3> grid;
  std::array<spec::Words, 3> block;
};

// Returns nullopt unless one of the files defines a kernel of that plain name.
std::optional<SourceFacts> ReadSourceFacts(const std::vector<SourceText>& files,
                                           const std::string& kernel);

// Parses a C++ integer such as 256, 32u or (16).
std::optional<int64_t> WholeLiteral(std::string_view text);

}  // namespace warpsweep::capture

#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "formats/spec/spec_file.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

struct SourcePatch {
  // Holds a unified diff for `patch -p1` or `git apply`. Empty if nothing changes.
  std::string text;
  std::vector<std::string> notes;
};

// Writes the overall winner into the lines of the spec's files that define its parameters or
// its launch bounds, with paths relative to `folder`. The notes name what else uses those
// definitions, and the values that have no line to go to. Throws if the answers' winners differ, or
// if no value has a line.
SourcePatch MakePatch(const LoadedSpec& own, const std::vector<v1::Answer>& answers,
                      const std::filesystem::path& folder);

// Describes one of a program's kernels. Without answers, it keeps its base.
struct PatchOrder {
  LoadedSpec own;
  std::vector<v1::Answer> answers;
  std::vector<std::string> launch_sites;
};

// Writes the winners of several kernels into one patch. Kernels that need different values of one
// definition are left out, with a note.
SourcePatch MakePatch(std::span<const PatchOrder> orders, const std::filesystem::path& folder);

}  // namespace warpsweep

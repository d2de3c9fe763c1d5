#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/spec/blob.h"
#include "spec/spec.h"

namespace warpsweep {

struct LoadedSpec {
  Spec spec;
  Blobs blobs;  // Holds those of spec.blobs().
  bool t1 = false;
  std::vector<std::filesystem::path> files;  // Lists the sources and headers, each once.
};

enum class SpecUse : uint8_t {
  kRun,
  kSpaceOnly,  // Needs no source or data file, and gives a spec that is not runnable.
};

// Reads a TOML spec, or a T1 file of either dialect, and all the files that it names. The content
// tells the format. Errors name the file and the line, and are kNotFound if a named file is
// missing.
LoadedSpec ReadSpec(const std::string& path, SpecUse use = SpecUse::kRun);

// Works like ReadSpec, as if the file at `path` held `text`.
LoadedSpec ParseSpec(std::string_view text, const std::string& path, SpecUse use = SpecUse::kRun);

// Puts a spec and its blobs into a folder, each under its SHA-256, where a worker on this machine
// can read them. Data files are linked and not copied.
void PlaceBlobs(const Spec& spec, const Blobs& blobs, const std::filesystem::path& folder);

}  // namespace warpsweep

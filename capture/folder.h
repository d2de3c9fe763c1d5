#pragma once

#include <filesystem>
#include <optional>

#include "warpsweep/v1/capture.pb.h"

// Reads and writes the list of kernels in a capture's folder.
namespace warpsweep::capture {

// Specs must be named relative to the folder.
void WriteManifest(const v1::Capture& capture, const std::filesystem::path& folder);

// Returns nullopt unless `folder` is a folder. Specs are named by their whole paths. Throws bad
// input for a folder that is no capture.
std::optional<v1::Capture> ReadManifest(const std::filesystem::path& folder);

}  // namespace warpsweep::capture

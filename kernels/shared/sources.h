#pragma once

#include <string>

#include "kernels/family.h"

// Gathers and hashes the device sources that are built into the program.
namespace warpsweep {

// Returns `text` as a source of the family in `folder`, with the project's headers that it
// includes.
Source GeneratedSource(const std::string& folder, std::string text);

// Sets a toolchain's source hashes: a hash of each family's files, and a hash over all families.
void AddSourceHashes(v1::Toolchain& toolchain);

}  // namespace warpsweep

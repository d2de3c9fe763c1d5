#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "kernels/harness.h"

namespace warpsweep {

// For a user's own kernel, whose spec and data are in `blobs`. `reference` is of BuildReference,
// and its library must outlive the harness. `progress` is called between runs and while filling.
std::unique_ptr<Harness> MakeOwnHarness(const v1::Problem& problem,
                                        const std::filesystem::path& blobs, const Module& reference,
                                        cudaStream_t stream, std::function<void()> progress);

}  // namespace warpsweep

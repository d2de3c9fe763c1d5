#pragma once

#include <optional>
#include <string>

#include "cli/arguments.h"
#include "formats/spec/spec_file.h"
#include "warpsweep/v1/recording.pb.h"

// A KERNEL argument that is a spec or a T1 file.
namespace warpsweep {

class Session;

bool NamesFile(const std::string& kernel);

// Nothing if the argument is a name.
std::optional<LoadedSpec> ReadOwnKernel(const std::string& kernel, SpecUse use = SpecUse::kRun);

// The problem whose results a command asks for. A spec that lacks a file can only have been
// replayed, so it stands for its name.
v1::Problem StoredProblem(const Arguments& arguments);

// Sends it and its data files.
void Upload(Session& session, const LoadedSpec& own);

// The recording of --replay, cut to a spec's valid variants, and with its base if that is recorded.
v1::Recording LoadRecordingFor(const Spec& spec, Arguments arguments);

}  // namespace warpsweep

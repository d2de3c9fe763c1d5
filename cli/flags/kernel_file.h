#pragma once

#include <optional>
#include <string>

#include "cli/flags/groups.h"
#include "core/error.h"
#include "formats/spec/spec_file.h"
#include "warpsweep/v1/capture.pb.h"
#include "warpsweep/v1/recording.pb.h"

// Handles a KERNEL argument that is a spec or a T1 file.
namespace warpsweep {

class Session;

bool NamesFile(const std::string& kernel);

// Gives nothing unless the argument is a folder. A family's name is none, whatever folders there
// are.
std::optional<v1::Capture> ReadCapture(const std::string& kernel);

// Gives nothing if the argument is a name.
std::optional<LoadedSpec> ReadOwnKernel(const std::string& kernel, SpecUse use = SpecUse::kRun);

// Whether the error of reading a file whole need be no mistake, though its space was read: a T1
// file may be for another language, and a spec's sources may be elsewhere.
bool ServesOnlyAsSpace(const LoadedSpec& space, const Error& error);

// Gives the problem whose results a command asks for. A file that serves only as a space can only
// have been replayed, so it stands for its name.
v1::Problem StoredProblem(const ProblemFlags& arguments);

// Sends a spec and its data files. If the job's worker reads the folder `lent`, they are put there,
// and large ones are not sent.
void Upload(Session& session, const LoadedSpec& own, const std::filesystem::path& lent = {});

// Reads the recording of --replay, cut to a spec's valid variants, and with its base if that is
// recorded.
v1::Recording LoadRecordingFor(const Spec& spec, RecordingFlags arguments);

}  // namespace warpsweep

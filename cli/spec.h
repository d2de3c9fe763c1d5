#pragma once

#include <cstdint>
#include <string>

#include "cli/arguments.h"
#include "formats/spec/spec_file.h"
#include "warpsweep/v1/job.pb.h"
#include "warpsweep/v1/recording.pb.h"

// From the text of a command line to messages.
namespace warpsweep {

// `what` names the value in the error.
uint64_t ParseWhole(const char* what, const std::string& text, uint64_t least,
                    uint64_t most = INT64_MAX);

v1::Origin ParseOrigin(const Arguments& arguments);

// As a share.
double ParsePercent(const char* what, const std::string& text);

uint64_t Limit(const Arguments& arguments, uint64_t usual);
uint64_t JobNumber(const Arguments& arguments);

// What the command line says replaces what `defaults` has.
v1::Problem MakeProblem(const Arguments& arguments, v1::Problem defaults);

// Of a command that may name a spec file, which is `own`.
v1::Problem MakeProblem(const Arguments& arguments, const std::optional<LoadedSpec>& own);

v1::JobSpec MakeSpec(const Arguments& arguments, const std::optional<LoadedSpec>& own);

// What another tool's kernel is stored under. A family's name keeps its meaning.
std::string StoredName(const std::string& kernel);

// The file of --replay or of import, which may have been read already.
v1::Recording LoadRecording(const Arguments& arguments);
v1::Recording LoadRecording(const Arguments& arguments, const std::string& text);

}  // namespace warpsweep

#pragma once

#include <string>

#include "cli/arguments.h"
#include "warpsweep/v1/profile.pb.h"

namespace warpsweep {

// Side by side, kernel by kernel.
std::string ProfilesText(const google::protobuf::RepeatedPtrField<v1::Profile>& profiles);

// `profile --read`. Returns the exit code.
int SummarizeReport(const Arguments& arguments);

}  // namespace warpsweep

#pragma once

#include "cli/client/job_run.h"
#include "warpsweep/v1/capture.pb.h"

// These forms of `tune` run several jobs within one budget. Each returns the exit code.
namespace warpsweep {

int TuneAllOfCub(const TuneOptions& arguments);
int TuneCapture(const TuneOptions& arguments, const v1::Capture& captured);

}  // namespace warpsweep

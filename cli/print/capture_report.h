#pragma once

#include <string>

#include "warpsweep/v1/capture.pb.h"

namespace warpsweep {

// Shows where a program's GPU time goes, and what has become of each kernel.
std::string CaptureText(const v1::Capture& captured);

std::string TunedCaptureText(const v1::TunedCapture& tuned);

}  // namespace warpsweep

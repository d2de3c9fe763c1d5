#pragma once

#include <string>
#include <vector>

#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// A job's whole record as JSON. `records` has one for each of its searches. Every list of samples
// has its median beside it.
std::string FormatRecord(const v1::Job& job, const std::vector<v1::SearchRecord>& records);

}  // namespace warpsweep

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// warpsweep's own format for winners with their bands: a ListWinnersResponse as Protobuf JSON,
// without what holds only for one database or card.
std::string FormatWinners(const std::vector<v1::Answer>& answers);

// Reads that format or a list of CUB's tunings from the text of a file. Nothing if it is neither.
std::optional<std::vector<v1::Answer>> ParseWinners(const std::string& text,
                                                    const std::string& path);

}  // namespace warpsweep

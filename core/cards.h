#pragma once

#include <string>
#include <string_view>

namespace warpsweep {

// "sm_80" for "NVIDIA A100-PCIE-40GB". Empty unless the name holds a well-known NVIDIA card's.
std::string ArchOfCard(std::string_view model);

}  // namespace warpsweep

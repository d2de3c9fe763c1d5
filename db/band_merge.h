#pragma once

#include <vector>

#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep::db {

// The bands that hold once `fresh` are published. In all three, each answer has one band, and they
// are in order of size. Earlier ones stay beyond the sizes that the fresh ones span. With `sparse`
// they also stay where those leap over sizes that were measured before.
std::vector<v1::Answer> MergeBands(const std::vector<v1::Answer>& earlier,
                                   const std::vector<v1::Answer>& fresh, bool sparse);

}  // namespace warpsweep::db

#pragma once

#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

v1::DescribeSpaceResponse DescribeSpace(const v1::JobSpec& spec);

v1::ListKernelsResponse ListKernels();

}  // namespace warpsweep

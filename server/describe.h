#pragma once

#include "spec/spec.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

v1::DescribeSpaceResponse DescribeSpace(const v1::JobSpec& spec, const std::optional<Spec>& own);

v1::ListKernelsResponse ListKernels();

}  // namespace warpsweep

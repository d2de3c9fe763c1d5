#pragma once

#include "kernels/family.h"
#include "kernels/shared/harness/dispatch.h"

namespace warpsweep::declared {

// Makes the harness that serves every family. `support` holds Family::SupportSymbols. Without
// `make_binder`, the variants are shared libraries.
std::unique_ptr<Harness> MakeHarness(const Family& family, const v1::Problem& problem,
                                     const Module& support, cudaStream_t stream,
                                     BinderMaker* make_binder = nullptr);

}  // namespace warpsweep::declared

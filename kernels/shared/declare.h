#pragma once

// A family's declaration needs only this header.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/text.h"
#include "kernels/family.h"
#include "kernels/shared/device/shared.h"
#include "kernels/shared/folds.h"
#include "kernels/shared/inputs.h"
#include "kernels/shared/item_type.h"
#include "kernels/shared/knobs.h"
#include "kernels/shared/policy.h"
#include "kernels/shared/segmented.h"

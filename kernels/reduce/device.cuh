#pragma once

#include "kernels/shared/device/folds.cuh"

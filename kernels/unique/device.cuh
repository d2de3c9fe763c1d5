#pragma once

#include "kernels/shared/device/runs.cuh"

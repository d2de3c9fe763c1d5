#pragma once

#include "kernels/shared/device/sorted_segments.cuh"

#pragma once

#include <cub/device/dispatch/kernels/kernel_reduce.cuh>
#include <cuda/functional>

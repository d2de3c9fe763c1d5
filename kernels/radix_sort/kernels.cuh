#pragma once

#include <cub/device/dispatch/kernels/kernel_radix_sort.cuh>

#pragma once

// A sort that stops at the end of the output is a sequential solution.
#include "kernels/radix_sort/plain.h"

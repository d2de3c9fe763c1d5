"""Kernel Tuner's calls for CUDA kernels: write `from warpsweep import kernel_tuner`."""

from warpsweep.kernel_tuner import util
from warpsweep.kernel_tuner._calls import run_kernel, tune_kernel

__all__ = ["run_kernel", "tune_kernel", "util"]

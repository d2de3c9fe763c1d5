"""Autotuned Triton kernels that do what those of python_calls.py do."""

# mypy: allow-untyped-decorators

from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl
import triton.testing

ROW_CONFIGS = [triton.Config({}, num_warps=warps) for warps in (1, 2, 4, 8, 16, 32)]
SCALE_CONFIGS = [
    triton.Config({"BLOCK": 32 * warps * items}, num_warps=warps)
    for warps in (1, 2, 4, 8, 16, 32)
    for items in (1, 2, 4, 8)
]


@triton.autotune(SCALE_CONFIGS, key=["n"])
@triton.jit
def _scale(y, x, a, n, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, a * tl.load(x + i, i < n), i < n)


@triton.autotune(ROW_CONFIGS, key=["rows", "columns"])
@triton.jit
def _rms_norm(y, x, weights, rows, columns, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    i, start = tl.arange(0, WIDTH), tl.program_id(0) * columns
    row = tl.load(x + start + i, i < columns, 0).to(tl.float32)
    factor = tl.rsqrt(tl.sum(row * row) / columns + 1e-6)
    tl.store(y + start + i, row * factor * tl.load(weights + i, i < columns), i < columns)


@triton.autotune(ROW_CONFIGS, key=["rows", "columns"])
@triton.jit
def _softmax(y, x, rows, columns, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    i, start = tl.arange(0, WIDTH), tl.program_id(0) * columns
    row = tl.load(x + start + i, i < columns, -3e38).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + start + i, powers / tl.sum(powers), i < columns)


def scale(y: Any, x: Any, a: float, n: int) -> None:
    _scale[lambda config: (triton.cdiv(n, config["BLOCK"]),)](y, x, a, n)


def rms_norm(y: Any, x: Any, weights: Any, rows: int, columns: int) -> None:
    _rms_norm[(rows,)](y, x, weights, rows, columns, triton.next_power_of_2(columns))


def softmax(y: Any, x: Any, rows: int, columns: int) -> None:
    _softmax[(rows,)](y, x, rows, columns, triton.next_power_of_2(columns))


def microseconds(call: Callable[[], object]) -> float:
    """Returns a call's median time on the GPU, on a cold L2."""
    return float(triton.testing.do_bench(call, return_mode="median")) * 1e3

#!/usr/bin/env python3
"""Sets the Python package beside PyTorch, Triton and CuPy, with empty caches. It needs a GPU, those
three, and the wheel."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import torch
import triton_peers

import warpsweep

SOURCE = """extern "C" __global__ void scale(float* y, const float* x, float a, int n) {
  for (int k = 0, i = blockIdx.x * tpb * ipt + threadIdx.x; k < ipt && i < n; ++k, i += tpb)
    y[i] = a * x[i];
}"""
SHAPES = [
    (16384, 256),
    (16384, 768),
    (8192, 1024),
    (64, 4096),
    (4096, 4096),
    (4096, 5120),
    (2048, 8192),
    (512, 16384),
]


def scale_kernel() -> warpsweep.Kernel:
    return warpsweep.Kernel(
        SOURCE,
        "scale",
        args=["y", "x", "a", "n"],
        key=["n"],
        params={"tpb": [32, 64, 128, 256, 512, 1024], "ipt": [1, 2, 4, 8]},
        block="tpb",
        grid="ceil_div(n, tpb * ipt)",
        progress=False,
    )


def seconds(work: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def call_microseconds(call: Callable[[], object]) -> float:
    """Times the host's part. So few calls at a time do not fill the driver's queue."""

    def several() -> None:
        for _ in range(200):
            call()

    return statistics.median(seconds(several) for _ in range(101)) / 200 * 1e6


def first_launch() -> None:
    x = torch.ones(1024, device="cuda")
    took = seconds(lambda: scale_kernel()(x, x, 1.0, 1024))
    print(f"a second process, from making the Kernel to its launch: {took:.3f} s")


def calls() -> None:
    x, y, kernel = torch.ones(1024, device="cuda"), torch.ones(1024, device="cuda"), scale_kernel()
    cx, cy, a, n = cupy.asarray(x), cupy.asarray(y), cupy.float32(2.5), cupy.int32(1024)
    raw = cupy.RawKernel("#define tpb 256\n#define ipt 4\n" + SOURCE, "scale")
    ways: dict[str, Callable[[], object]] = {
        "warpsweep, PyTorch tensors": lambda: kernel(y, x, 2.5, 1024),
        "warpsweep, CuPy arrays": lambda: kernel(cy, cx, 2.5, 1024),
        "Triton, 24 configurations": lambda: triton_peers.scale(y, x, 2.5, 1024),
        "CuPy RawKernel": lambda: raw((1,), (256,), (cy, cx, a, n)),
        "torch.mul": lambda: torch.mul(x, 2.5, out=y),
    }
    for name, call in ways.items():
        print(f"{name}: first call {seconds(call):.2f} s, then {call_microseconds(call):.2f} us")
    subprocess.run([sys.executable, __file__, "--only", "first-launch"], check=True)


def rows() -> None:
    sys.path.append(str(Path(__file__).parents[2] / "examples/python"))
    examples: Any = __import__("rows")
    for name in ("rms_norm", "softmax"):
        kernel, peer = getattr(examples, name)(progress=False), getattr(triton_peers, name)
        cases = []
        for count, columns in SHAPES:
            x = torch.randn(count, columns, device="cuda", dtype=torch.bfloat16)
            weights = [x[0].clone()] if name == "rms_norm" else []
            cases.append((torch.empty_like(x), x, *weights, count, columns))
        ours = seconds(partial(kernel.tune, cases))
        theirs = sum(seconds(partial(peer, *case)) for case in cases)
        print(f"{name}: warpsweep tunes in {ours:.1f} s, and Triton in {theirs:.1f} s")
        for case in cases:
            x = case[1]
            usual = partial(x.softmax, -1)
            if name == "rms_norm":
                usual = partial(torch.nn.functional.rms_norm, x, [case[-1]], case[2], 1e-6)
            times = [
                triton_peers.microseconds(each)
                for each in (partial(kernel, *case), partial(peer, *case), usual)
            ]
            print(
                "  {} x {}: warpsweep {:.1f} us, Triton {:.1f}, PyTorch {:.1f}".format(
                    *case[-2:], *times
                )
            )


def gibibyte() -> None:
    """Tunes one launch twice. The second time, its input is the start of a tensor of 1 GiB."""
    y = torch.ones(1 << 20, device="cuda")
    database = Path(os.environ["XDG_CACHE_HOME"]).with_name("kept.db")
    for offset, items in enumerate((1 << 20, 1 << 20, 1 << 28)):
        call = (y, torch.rand(items, device="cuda"), 2.5, y.numel() - offset)
        took = seconds(partial(scale_kernel().tune, [call], db=database))
        print(
            f"{items * 4 >> 20} MiB, {'compiled already' if offset else 'compiling'}: "
            f"{took:.1f} s, and the database has {database.stat().st_size >> 20} MiB"
        )


PARTS = {"calls": calls, "rows": rows, "gibibyte": gibibyte, "first-launch": first_launch}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS)[:-1])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != ["first-launch"]:
            for name in ("XDG_CACHE_HOME", "WARPSWEEP_PYTHON_CACHE", "TRITON_CACHE_DIR"):
                os.environ[name] = f"{scratch}/{name}"
            print(torch.cuda.get_device_name())
        for part in options.only:
            PARTS[part]()


if __name__ == "__main__":
    main()

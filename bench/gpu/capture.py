#!/usr/bin/env python3
"""Captures, tunes and patches the example program, and compares the outcome with the forecast. It
also times ranking and a large capture. It needs a GPU, nvcc, patch and about four minutes."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

TORCH = """
import torch
x = torch.randn(4096, 4096, device="cuda")
for _ in range(20):
    y = torch.softmax(x, 1)
torch.cuda.synchronize()
"""


def timed(*command: str) -> tuple[str, float]:
    start = time.monotonic()
    return subprocess.check_output(command, text=True), time.monotonic() - start


def build() -> None:
    timed("nvcc", "-O3", "-arch=native", "-o", "dust", "dust.cu")


def capture(*words: str) -> tuple[Any, float]:
    output, seconds = timed("warpsweep", "capture", "--json", *words)
    return json.loads(output), seconds


def gpu_seconds() -> float:
    runs = [capture("--rank-only", "--", "./dust")[0] for _ in range(3)]
    return float(statistics.median(run["gpu_seconds"] for run in runs))


def whole_way() -> None:
    answer, before = timed("./dust")[0], gpu_seconds()
    start = time.monotonic()
    captured = capture("--", "./dust")[0]
    tuned = json.loads(timed("warpsweep", "tune", "captured", "--json")[0])
    patch = timed("warpsweep", "export", "captured", "--format", "patch")[0]
    subprocess.run(["patch", "-p1"], input=patch, text=True, check=True)
    build()
    seconds = time.monotonic() - start
    for kernel in captured["kernels"]:
        print(kernel["name"], kernel["spec"] or kernel["reason"], *kernel["notes"])
    print(
        f"on {captured['gpu']}, in {seconds:.0f} s: forecast {tuned['expected_speedup']:.3f}, "
        f"measured {before / gpu_seconds():.3f}, same answer: {timed('./dust')[0] == answer}"
    )


def ranking() -> None:
    long = ["./dust", "1500", "10000"]
    plain = min(timed(*long)[1] for _ in range(2))
    ranked = min(capture("--rank-only", "--", *long)[1] for _ in range(2))
    print(f"ranking: {ranked:.2f} s against {plain:.2f} s")


def large() -> None:
    """Diffuse reaches about 104 bytes for each point. The time ends when its replay begins."""
    program = ["./dust", "3220", "1"]
    plain = timed(*program)[1]
    start = time.monotonic()
    command = ["warpsweep", "capture", "-o", "large", "--kernel", "Diffuse", "--", *program]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        process.stderr.readline()
        seconds = time.monotonic() - start - plain
        peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        print(process.stderr.read(), end="")
    print(f"capturing 1 GiB: {seconds:.1f} s, and {int(peak[0]) >> 10} MiB in warpsweep")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder, or an unpacked bundle")
    parser.add_argument("--source", type=Path, default=Path("examples/capture/dust.cu"))
    parser.add_argument("--torch", action="store_true", help="also capture PyTorch's softmax")
    args = parser.parse_args()
    os.environ["PATH"] = f"{args.build.resolve() / 'bin'}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(args.source, folder)
        os.chdir(folder)
        os.environ |= {"WARPSWEEP_DB": f"{folder}/capture.db", "XDG_CACHE_HOME": folder}
        build()
        ranking()
        large()
        whole_way()
        if args.torch:
            print(capture("-o", "torch", "--", sys.executable, "-c", TORCH)[0]["kernels"])


if __name__ == "__main__":
    main()

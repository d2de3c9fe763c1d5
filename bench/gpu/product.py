"""Runs `warpsweep tune` with a cold compile cache, and watches the machine."""

import contextlib
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Run:
    job: dict[str, Any]  # What --json printed.
    failures: list[dict[str, Any]]
    wall_seconds: float
    peak_megabytes: float  # Of the process that holds the coordinator.
    cores_busy: float
    gpu_busy: float  # The share of time in which a kernel ran, by nvidia-smi.


@contextlib.contextmanager
def work_folder(keep: Path | None) -> Iterator[Path]:
    """Gives the folder to `keep`, or else a temporary one."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def cpu_ticks() -> tuple[int, int]:
    """Busy and all, since boot."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return sum(ticks) - ticks[3] - ticks[4], sum(ticks)


def peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def tune(warpsweep: Path, arguments: str, database: Path) -> Run:
    data = ["--db", str(database), "--json"]
    sampling = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", "500"]
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as output:
        sampler = subprocess.Popen(["nvidia-smi", *sampling], stdout=subprocess.PIPE, text=True)
        before, start, peak = cpu_ticks(), time.monotonic(), 0.0
        command = [str(warpsweep), "tune", *arguments.split(), "--cache", cache, *data]
        process = subprocess.Popen([*command, "--fresh"], stdout=output)
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.05)
        wall, after = time.monotonic() - start, cpu_ticks()
        sampler.terminate()
        busy = statistics.mean(int(word) for word in sampler.communicate()[0].split()) / 100
        if process.returncode != 0:
            raise RuntimeError(f"warpsweep tune {arguments} exited with {process.returncode}")
        output.seek(0)
        job = json.load(output)
    listing = [str(warpsweep), "top", str(job["id"]), "--failed", "--limit", "100000", *data]
    failures = json.loads(subprocess.check_output(listing))["failures"]
    return Run(job, failures, wall, peak, (after[0] - before[0]) / (after[1] - before[1]), busy)

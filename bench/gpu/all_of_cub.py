#!/usr/bin/env python3
"""Tunes the families that need nvcc, each with a cold cache and no warm start. The winners for
segments and runs are then timed by a separate program. It needs a GPU, nvcc and half an hour."""

import argparse
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import product
import usual_way

LARGE = "--sizes 2^24,2^28"
SEGMENTS = "--axis spread=4 --axis length="


@dataclass(frozen=True)
class Part:
    seconds: int
    arguments: str = ""
    namespace: str = ""  # If set, the separate program times this problem of the header.
    items: int = 1 << 28
    longest: int = 15


PARTS = {
    "segmented-reduce": Part(60, f"{LARGE} {SEGMENTS}256", "segmented_reduce_i32", longest=512),
    "segmented-scan": Part(60, f"{LARGE} {SEGMENTS}256", "segmented_scan_i32", longest=512),
    "segmented-sort:short": Part(
        90, "--sizes 2^26 --axis spread=2 --axis length=128", "segmented_sort_i32", 1 << 26, 256
    ),
    "segmented-sort:long": Part(
        90, f"--sizes 2^26 {SEGMENTS}8192", "segmented_sort_i32", 1 << 26, 16384
    ),
    "segmented-radix-sort": Part(
        80, f"--sizes 2^26 {SEGMENTS}8192", "segmented_radix_sort_i32", 1 << 26, 16384
    ),
    "unique": Part(75, LARGE, "unique_i32"),
    "unique-by-key": Part(75, LARGE, "unique_by_key_i32"),
    "non-trivial-runs": Part(75, LARGE, "non_trivial_runs_i32"),
    # A random search has the largest batches, so these three show how fast variants compile.
    "select": Part(90, "--sizes 2^20,2^26 --strategy random"),
    "reduce-by-key": Part(90, "--sizes 2^20,2^26 --strategy random"),
    "histogram": Part(90, "--sizes 2^20,2^24 --strategy random"),
    "partition": Part(55),
    "three-way-partition": Part(55),
    "scan-by-key": Part(55),
    "run-length-encode": Part(55),
    "batched-copy": Part(60),
    "merge-sort": Part(45),
    "merge": Part(35),
    "adjacent-difference": Part(35),
    "transform": Part(35),
    "for-each": Part(30),
    "find": Part(35),
    "sorted-bounds": Part(35),
    "batched-topk": Part(35),
    "reduce:argmin": Part(35, "--set op=argmin"),
}


def family(name: str) -> str:
    return name.partition(":")[0]


def describe(result: dict[str, Any]) -> str:
    speedups = " ".join(
        f"{each['speedup']:.3f} ({each.get('percent_of_ceiling', 0):.0f}%)"
        for each in result["speedups"]
    )
    return f"{result['variant']}: {speedups}"


def tune(prefix: Path, name: str, database: Path) -> str:
    """Prints a job's figures, and returns the architecture that it ran on."""
    part = PARTS[name]
    arguments = f"{family(name)} {part.arguments} --budget {part.seconds}s --seed 1 --no-warm-start"
    run = product.tune(prefix / "bin/warpsweep", arguments, database)
    job = run.job
    screening, kernels = job["screening_seconds"], int(job["usage"]["kernels_compiled"])
    print(
        f"warpsweep tune {arguments}\n  {run.wall_seconds:.1f} s on "
        f"{job['environment']['gpu']['model']}, {screening:.1f} s of it screening; "
        f"{job['evaluated']} variants ({job['evaluated'] / screening:.1f}/s), {len(run.failures)} "
        f"failed; {kernels} compiled ({kernels / screening:.1f}/s); cores {run.cores_busy:.0%} busy"
    )
    for each in job.get("shapes") or [{"result": job["winner"]}, *job.get("bands", [])]:
        print("  " + describe(each["result"]), flush=True)
    return str(job["environment"]["gpu"]["arch"])


def reproduce(prefix: Path, names: list[str], arch: str, database: Path) -> None:
    def build(name: str) -> Path:
        program = database.with_name(name.replace(":", "-"))
        header = program.with_suffix(".cuh")
        export = ["export", family(name), "--db", str(database), "--origin", "measured"]
        subprocess.run(
            [prefix / "bin/warpsweep", *export, "--format=cub", "-o", header], check=True
        )
        flags = ["-include", str(header), f"-DTUNED=warpsweep_tuned::{PARTS[name].namespace}"]
        flags.append("-DBENCH_" + family(name).upper().replace("-", "_"))
        usual_way.nvcc(prefix / "share/warpsweep/cccl", arch, "reproduce_parts.cu", flags, program)
        return program

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        programs = list(pool.map(build, names))
    for name, program in zip(names, programs, strict=True):
        part = PARTS[name]
        output = subprocess.check_output([program, str(part.items), str(part.longest)], text=True)
        variant, base = map(float, output.split())
        print(f"{name}, separate program: {base / variant:.3f}, default {base * 1e6:.0f} us")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the build folder, or an unpacked bundle")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--keep", type=Path, help="a folder for the jobs' database")
    options = parser.parse_args()
    with product.work_folder(options.keep) as folder:
        prefix, database = options.prefix.resolve(), folder / "cub.db"
        archs = [tune(prefix, name, database) for name in options.only]
        reproduce(prefix, [n for n in options.only if PARTS[n].namespace], archs[0], database)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""warpsweep's headline figures, beside the usual way. It needs a GPU, nvcc and about ten minutes."""

import argparse
import collections
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import product
import usual_way

SIZES = [1 << 16, 1 << 20, 1 << 24, 1 << 28]


class Bench:
    def __init__(self, prefix: Path, folder: Path, seed: int) -> None:
        self.prefix, self.folder, self.seed = prefix, folder, seed

    def tune(self, name: str, arguments: str) -> product.Run:
        arguments += f" --seed {self.seed}"
        run = product.tune(self.prefix / "bin/warpsweep", arguments, self.folder / f"{name}.db")
        job, usage = run.job, run.job["usage"]
        screening, where = job["screening_seconds"], job["environment"]
        print(f"\nwarpsweep tune {arguments}\n  on {where['gpu']['model']}, {where['toolchain']}")
        print(
            f"  {run.wall_seconds:.1f} s in all, {screening:.1f} s of it screening; "
            f"{job['evaluated']} variants ({job['evaluated'] / screening:.0f}/s), "
            f"{usage['kernels_compiled']} kernels compiled "
            f"({usage['kernels_compiled'] / job['elapsed_seconds']:.1f}/s of the whole job)\n"
            f"  cores {run.cores_busy:.0%} busy; GPU held {usage['gpu_held_seconds']:.1f} s, "
            f"running kernels {run.gpu_busy:.0%}; coordinator {run.peak_megabytes:.0f} MB\n"
            f"  failures: {dict(collections.Counter(f['status'] for f in run.failures))}\n"
            f"  winner: {describe(job['winner'])}"
        )
        for band in job["bands"]:
            print(f"  {band['min_elements']} to {band['max_elements']}: {describe(band['result'])}")
        return run

    def nvcc(self, run: product.Run) -> usual_way.Nvcc:
        arch = run.job["environment"]["gpu"]["arch"]
        return usual_way.Nvcc(self.prefix / "share/warpsweep/cccl", arch, self.folder)

    def compare(self, run: product.Run, kernel: str, item: str, variants: int) -> None:
        """With the usual way's cost, and with the base's times in an nvcc-built program."""
        nvcc = self.nvcc(run)
        cost = nvcc.cost(kernel, item, SIZES)
        each = cost["build"] + cost["run"]
        print(
            f"  the usual way: {cost['build']:.2f} s to build on all cores + {cost['run']:.2f} s "
            f"to run = {1 / each:.2f} variants/s, so {each * variants:.0f} s for {variants}"
        )
        (program,) = nvcc.build(kernel, item, [usual_way.random_variant(random.Random(1))], True)
        theirs = usual_way.run(program, 201, SIZES)
        for size, speedup in zip(SIZES, run.job["winner"]["speedups"], strict=True):
            ours, public = speedup["base_seconds"], theirs[size][1]
            print(
                f"  base at {size}: {ours * 1e6:.2f} us, by nvcc {public * 1e6:.2f} us "
                f"({ours / public - 1:+.2%})"
            )

    def recheck_bands(self, run: product.Run, item: str) -> None:
        """Times each band's variant by nvcc: at the job's sizes, its ends and random ones."""
        bands = [band for band in run.job["bands"] if band["result"]["variant"] != "base"]
        variants = [band["result"]["params"] for band in bands]
        rng = random.Random(self.seed)
        programs = self.nvcc(run).build("scan", item, variants, True)
        for band, program in zip(bands, programs, strict=True):
            low, high = band["min_elements"], band["max_elements"]
            sizes = {low, high, *(round(low * (high / low) ** rng.random()) for _ in range(12))}
            sizes |= {size for size in SIZES if low <= size <= high}
            times = usual_way.run(program, 101, sorted(sizes))
            speedups = {size: base / variant for size, (variant, base) in times.items()}
            own = ", ".join(f"{s} {speedups[s]:.3f}" for s in SIZES if s in speedups)
            print(
                f"  by nvcc, {low} to {high}: least {min(speedups.values()):.3f} "
                f"of {len(speedups)} sizes; {own}"
            )

    def reduce_f32(self) -> None:
        run = self.tune("reduce-f32", "reduce --type f32 --strategy exhaustive")
        self.compare(run, "reduce", "f32", 1044)

    def scan_random(self) -> None:
        run = self.tune("scan-random", "scan --type i32 --strategy random")
        self.compare(run, "scan", "i32", run.job["evaluated"])

    def scan_lookback(self) -> None:
        arguments = "scan --type i32 --sizes 2^28 --param algorithm=lookback"
        self.recheck_bands(self.tune("scan-lookback", arguments), "i32")

    def reduce_f64(self) -> None:
        run = self.tune("reduce-f64", "reduce --type f64 --strategy exhaustive")
        for failure in run.failures:
            if failure["policy"] == "448 threads, 3 items, vec 4":
                print(f"  {failure['variant']}: {failure['status']}: {failure['reason']}")

    def scan_auto(self, item: str) -> None:
        self.recheck_bands(self.tune(f"scan-{item}", f"scan --type {item}"), item)


def describe(result: dict[str, Any]) -> str:
    speedups = " ".join(f"{speedup['speedup']:.3f}" for speedup in result["speedups"])
    interval = result["score_interval"]
    return (
        f"{result['variant']} score {result['score']:.3f} "
        f"({interval['low']:.3f} to {interval['high']:.3f}), speedups {speedups}"
    )


PARTS: dict[str, Callable[[Bench], None]] = {
    "reduce-f32": Bench.reduce_f32,
    "scan-random": Bench.scan_random,
    "scan-lookback": Bench.scan_lookback,
    "reduce-f64": Bench.reduce_f64,
    "scan-i32": lambda bench: bench.scan_auto("i32"),
    "scan-i8": lambda bench: bench.scan_auto("i8"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the build folder, or an unpacked bundle")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the jobs' databases")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for part in options.only:
            PARTS[part](Bench(options.prefix.resolve(), folder, options.seed))


if __name__ == "__main__":
    main()

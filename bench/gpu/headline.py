#!/usr/bin/env python3
"""warpsweep's figures, beside the usual way. It needs a GPU, nvcc and about 15 minutes."""

import argparse
import collections
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import product
import usual_way

SIZES = [1 << 16, 1 << 20, 1 << 24, 1 << 28]


class Bench:
    def __init__(self, prefix: Path, folder: Path, seed: int) -> None:
        self.prefix, self.folder, self.seed = prefix, folder, seed

    def tune(self, arguments: str, name: str = "winners", warm: bool = False) -> product.Run:
        arguments += f" --seed {self.seed}" + ("" if warm else " --no-warm-start")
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
            result, sizes = band["result"], f"{band['min_elements']} to {band['max_elements']}"
            print(
                f"  {sizes}: {result['variant']} {result['min']:.3f} to {result['max']:.3f}"
                f"{at_usual_sizes(result)}"
            )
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
            ours, public = speedup["base_seconds"], theirs[size]
            print(
                f"  base at {size}: {ours * 1e6:.2f} us, by nvcc {public * 1e6:.2f} us "
                f"({ours / public - 1:+.2%})"
            )

    def reduce_f32(self) -> None:
        run = self.tune("reduce --type f32 --strategy exhaustive")
        self.compare(run, "reduce", "f32", 1044)

    def scan_random(self) -> None:
        run = self.tune("scan --type i32 --strategy random --budget 40s", "scan-random")
        self.compare(run, "scan", "i32", run.job["evaluated"])

    def reduce_f64(self) -> None:
        run = self.tune("reduce --type f64 --strategy exhaustive")
        for failure in run.failures:
            if failure["policy"] == "448 threads, 3 items, vec 4":
                print(f"  {failure['variant']}: {failure['status']}: {failure['reason']}")


def describe(result: dict[str, Any]) -> str:
    speedups = " ".join(f"{speedup['speedup']:.3f}" for speedup in result["speedups"][:16])
    interval = result["score_interval"]
    return (
        f"{result['variant']} score {result['score']:.3f} "
        f"({interval['low']:.3f} to {interval['high']:.3f}), speedups {speedups}"
    )


def at_usual_sizes(result: dict[str, Any]) -> str:
    pairs = [(int(each["workload"]["elements"]), each["speedup"]) for each in result["speedups"]]
    return "".join(
        f", {speedup:.3f} at 2^{size.bit_length() - 1}" for size, speedup in pairs if size in SIZES
    )


def plain(arguments: str, name: str = "winners") -> Callable[[Bench], object]:
    return lambda bench: bench.tune(arguments, name)


# Winners to ship go into winners.db. A problem's later job must beat the earlier one's winners.
PARTS: dict[str, Callable[[Bench], object]] = {
    "reduce-f32": Bench.reduce_f32,
    "scan-random": Bench.scan_random,
    "scan-lookback": plain("scan --type i32 --sizes 2^28 --param algorithm=lookback", "lookback"),
    "reduce-f64": Bench.reduce_f64,
    "reduce-i32": plain("reduce --type i32 --budget 15s"),
    "scan-i32": plain("scan --type i32"),
    "scan-i8": plain("scan --type i8"),
    "scan-i8-again": lambda bench: bench.tune("scan --type i8", warm=True),
    "scan-f32": plain("scan --type f32 --budget 30s"),
    "deterministic-f32": plain("reduce-deterministic --type f32 --budget 25s"),
    "deterministic-f64": plain("reduce-deterministic --type f64 --budget 50s"),
    "sort-u32": plain("radix-sort --type u32 --budget 45s"),
    "sort-u64": plain("radix-sort --type u64 --budget 110s"),
    "sort-pairs": plain("radix-sort --type u32 --set value=u32 --budget 30s"),
    "topk-f32": plain("topk --type f32 --budget 25s"),
    "all-sort": plain("radix-sort --type u32 --all-params --budget 45s", "all-params"),
    "all-reduce": plain("reduce --type f32 --all-params --budget 20s", "all-params"),
    "all-topk": plain("topk --type f32 --all-params --budget 25s", "all-params"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the build folder, or an unpacked bundle")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the jobs' databases")
    options = parser.parse_args()
    with product.work_folder(options.keep) as folder:
        for part in options.only:
            PARTS[part](Bench(options.prefix.resolve(), folder, options.seed))


if __name__ == "__main__":
    main()

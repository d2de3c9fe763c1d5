#!/usr/bin/env python3
"""Tunes examples/convolution with warpsweep and with Kernel Tuner, all caches cold, and has Kernel
Tuner read warpsweep's exports. It needs a GPU, CuPy, kernel_tuner and about 15 minutes."""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import jsonschema
import kernel_tuner
import numpy as np
import product
import tomllib

EXAMPLE = Path(__file__).parents[2] / "examples/convolution"
SIDE = 4096
# Different for every variant, so that one constraint can list them.
KEY = (
    "(((block_size_x * 17 + block_size_y) * 5 + tile_size_x) * 5 + tile_size_y) * 8"
    " + read_only * 4 + use_shmem * 2 + use_padding"
)


class Race:
    def __init__(self, prefix: Path, folder: Path, seed: int) -> None:
        self.warpsweep, self.folder, self.seed = prefix / "bin/warpsweep", folder, seed
        self.spec = EXAMPLE / "convolution.toml"
        self.constraints: list[str] = tomllib.loads(self.spec.read_text())["constraints"]
        space = json.loads(self.run("space", self.spec, "--json"))["plan"]["space"]
        self.params = {p["name"]: p["values"] for p in space["algorithms"][0]["parameters"]}

    def run(self, *arguments: str | Path) -> str:
        command = [self.warpsweep, *arguments, "--db", self.folder / "race.db"]
        return subprocess.check_output(command, text=True)

    def ours(self, spec: Path, arguments: str) -> product.Run:
        arguments = f"{spec} {arguments} --no-warm-start --seed {self.seed}"
        return product.tune(self.warpsweep, arguments, self.folder / "race.db")

    def theirs(self, constraints: list[str], **options: Any) -> tuple[list[dict[str, Any]], float]:
        """The rows that Kernel Tuner tried, and its seconds."""
        # In a process of its own, so that no context lingers on the GPU while warpsweep runs.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            return child.submit(self.tune_kernel, constraints, options).result()

    def tune_kernel(self, constraints: list[str], options: Any) -> tuple[Any, float]:
        rng = np.random.default_rng(1)
        image = rng.random((SIDE + 14) ** 2, np.float32)
        os.environ["CUPY_CACHE_DIR"] = tempfile.mkdtemp(dir=self.folder)
        start = time.monotonic()
        rows, _ = kernel_tuner.tune_kernel(
            "convolution",
            (EXAMPLE / "convolution.cu").read_text(),
            (SIDE, SIDE),
            [np.zeros(SIDE**2, np.float32), image, np.int32(SIDE), np.int32(SIDE)],
            self.params,
            grid_div_x=["block_size_x", "tile_size_x"],
            grid_div_y=["block_size_y", "tile_size_y"],
            restrictions=constraints,
            cmem_args={"d_filter": rng.random(15 * 15, np.float32)},
            lang="cupy",
            compiler_options=["--std=c++17"],
            quiet=True,
            seed=self.seed,
            **options,
        )
        return rows, time.monotonic() - start

    def listing(self, count: int) -> str:
        """A constraint that leaves `count` valid variants: the base, and random others."""
        valid = []
        for values in itertools.product(*self.params.values()):
            names = dict(zip(self.params, values, strict=True))
            if all(eval(constraint, {}, names) for constraint in self.constraints):
                valid.append(eval(KEY, {}, names))
        base = eval(KEY, {}, tomllib.loads(self.spec.read_text())["base"])
        valid.remove(base)
        return f"{KEY} in {sorted([base, *random.Random(self.seed).sample(valid, count - 1)])}"

    def same_list(self, count: int) -> None:
        listing = self.listing(count)
        spec = Path(shutil.copytree(EXAMPLE, self.folder / "listed")) / self.spec.name
        spec.write_text(spec.read_text().replace("constraints = [", f'constraints = ["{listing}",'))
        run = self.ours(spec, "--strategy exhaustive --budget 1h")
        rows, seconds = self.theirs([listing])
        ours, theirs = run.job["evaluated"] / run.wall_seconds, len(rows) / seconds
        print(
            f"on {run.job['environment']['gpu']['model']}, the same list:\n"
            f"  warpsweep: {run.job['evaluated']} variants in {run.wall_seconds:.1f} s, start and "
            f"confirming included ({ours:.2f}/s, cores {run.cores_busy:.0%} busy, "
            f"{run.job['drafts']} only as drafts)\n"
            f"  Kernel Tuner {kernel_tuner.__version__}: {len(rows)} in {seconds:.1f} s "
            f"({theirs:.2f}/s), so {ours / theirs:.1f} times as many a second"
        )
        self.compare_winners(run, rows)
        self.read_exports(run.job, listing)

    def read_exports(self, job: dict[str, Any], listing: str) -> None:
        export = ["export", "--job", str(job["id"]), "--format"]
        schema = Path(kernel_tuner.__file__).parent / "schema/T4/1.0.0/results-schema.json"
        jsonschema.validate(json.loads(self.run(*export, "t4")), json.loads(schema.read_text()))
        cache = self.folder / "cache.json"
        self.run(*export, "kernel-tuner", "-o", cache)
        rows, _ = self.theirs([listing], cache=str(cache), simulation_mode=True)
        print(f"  our T4 passes its schema, and it replays {len(rows)} rows of our cache")

    def same_time(self, seconds: int, strategy: str) -> None:
        run = self.ours(self.spec, f"--budget {seconds}s")
        options = {"time_limit": seconds, "max_fevals": 10_000}
        rows, taken = self.theirs(self.constraints, strategy=strategy, strategy_options=options)
        print(
            f"{seconds} s each: warpsweep tried {run.job['evaluated']} in {run.wall_seconds:.1f} s,"
            f" and Kernel Tuner's {strategy} {len(rows)} in {taken:.1f} s"
        )
        self.compare_winners(run, rows)

    def compare_winners(self, run: product.Run, rows: list[dict[str, Any]]) -> None:
        best = min((row for row in rows if "__error__" not in row), key=lambda row: row["time"])
        ours, theirs = run.job["winner"]["variant"], ".".join(f"{p}_{best[p]}" for p in self.params)
        print(f"  warpsweep's winner is {ours}, and Kernel Tuner's {theirs}. In turns:")
        names = sorted({ours, theirs})
        for verified in json.loads(self.run("verify", self.spec, *names, "--json"))["verified"]:
            (speedup,) = verified["result"]["speedups"]
            print(
                f"  {verified['result']['variant']}: {speedup['seconds'] * 1e6:.1f} us, "
                f"{speedup['speedup']:.3f} times the base's speed"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the build folder, or an unpacked bundle")
    parser.add_argument("--variants", type=int, default=240, help="in the list; 0 skips that race")
    parser.add_argument("--seconds", type=int, default=60, help="for each; 0 skips that race")
    parser.add_argument("--strategy", default="simulated_annealing", help="Kernel Tuner's")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        race = Race(options.prefix.resolve(), Path(scratch), options.seed)
        if options.variants:
            race.same_list(options.variants)
        if options.seconds:
            race.same_time(options.seconds, options.strategy)


if __name__ == "__main__":
    main()

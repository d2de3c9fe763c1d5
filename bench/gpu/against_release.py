#!/usr/bin/env python3
"""Runs the same jobs with this build and with an earlier release, each with a cold cache and no
warm start. It needs a GPU, nvcc and about nine minutes."""

import argparse
import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

import product

CONVOLUTION = Path(__file__).parents[2] / "examples/convolution/convolution.toml"


class Race:
    def __init__(self, new: Path, old: Path, folder: Path) -> None:
        self.programs = {"new": new / "bin/warpsweep", "old": old / "bin/warpsweep"}
        self.folder, self.jobs = folder, 0

    def tune(self, which: str, arguments: str, seed: int = 1) -> product.Run:
        self.jobs += 1
        arguments += f" --no-warm-start --seed {seed}"
        run = product.tune(self.programs[which], arguments, self.folder / f"{self.jobs}.db")
        job = run.job
        print(
            f"{which}: tune {arguments}, on {job['environment']['gpu']['model']}\n"
            f"  {run.wall_seconds:.1f} s, of which the job had {job['elapsed_seconds']:.1f}; "
            f"{job['evaluated']} variants ({job['evaluated'] / job['screening_seconds']:.1f}/s), "
            f"{job.get('drafts', 0)} only as drafts; cores {run.cores_busy:.0%} busy",
            flush=True,
        )
        return run

    def ask(self, *arguments: str | Path) -> Any:
        command = [self.programs["new"], *arguments, "--json", "--db", self.folder / "asked.db"]
        return json.loads(subprocess.check_output(command))

    def seconds(self, variants: list[str], *problem: str | Path) -> dict[str, float]:
        """Times the variants in turns, on the problem's last workload."""
        verified = self.ask("verify", *problem, *sorted(set(variants) - {"base"}))["verified"]
        last = {each["result"]["variant"]: each["result"]["speedups"][-1] for each in verified}
        base = next(iter(last.values()))["base_seconds"]
        return {"base": base} | {name: speedup["seconds"] for name, speedup in last.items()}

    def convolution(self) -> None:
        runs = [self.tune("old", f"{CONVOLUTION} --budget 60s")]
        runs += [self.tune("new", f"{CONVOLUTION} --budget 15s", seed) for seed in range(1, 6)]
        old, *new = (run.job["winner"]["variant"] for run in runs)
        seconds = self.seconds([old, *new], CONVOLUTION)
        print("new winners over the old one:", *(f"{seconds[old] / seconds[n]:.3f}" for n in new))

    def reduce(self) -> None:
        old, new = (
            self.tune(which, "reduce --type f32 --strategy exhaustive").wall_seconds
            for which in ("old", "new")
        )
        print(f"the whole space takes {new / old:.2f} of the time")

    def scan(self) -> None:
        for which in ("old", "new"):
            self.tune(which, "scan --type i32 --strategy random --budget 20s")

    def scan_i8(self) -> None:
        runs = [self.tune("new", "scan --type i8", seed) for seed in range(1, 4)]
        found = [run.job["bands"][-1]["result"]["variant"] for run in runs]
        gpu = runs[0].job["environment"]["gpu"]
        best = self.ask("best", "scan", "--type=i8", "--size=2^28", "--arch", gpu["arch"])
        seconds = self.seconds([best["variant"], *found], "--type=i8", "--sizes=2^28", "scan")
        ratios = [seconds[best["variant"]] / seconds[name] for name in found]
        print(f"winners over the shipped one: {ratios}, median {statistics.median(ratios):.3f}")


PARTS = {
    "convolution": Race.convolution,
    "reduce": Race.reduce,
    "scan": Race.scan,
    "scan-i8": Race.scan_i8,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("new", type=Path, help="the build folder, or an unpacked bundle")
    parser.add_argument("old", type=Path, help="an unpacked bundle of the earlier release")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--keep", type=Path, help="a folder for the jobs' databases")
    options = parser.parse_args()
    with product.work_folder(options.keep) as folder:
        race = Race(options.new.resolve(), options.old.resolve(), folder)
        for part in options.only:
            PARTS[part](race)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times a database's winners, or the shipped ones, in nvcc-built programs that use only an exported
header and CUB's public API. It needs a GPU and nvcc."""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import usual_way

# Of a bit being 1, by its entropy.
CHANCES = {1: 1 / 2, 0.811: 1 / 4, 0.544: 1 / 8, 0.337: 1 / 16, 0.201: 1 / 32, 0: 0}


@dataclass(frozen=True)
class Case:
    overall: bool
    workload: dict[str, float]
    promised: float | None  # None at a size that warpsweep never ran.

    def line(self) -> str:
        chance = CHANCES[self.workload.get("entropy", 1)]
        elements, k = int(self.workload["elements"]), int(self.workload.get("k", 0))
        return f"{int(self.overall)} {elements} {chance} {k}\n"


def cases_of(answer: dict[str, Any]) -> list[Case]:
    """Every promised speedup, and each band at its ends and at random sizes."""
    rng = random.Random(1)
    cases = []
    for band in [{"result": answer["result"]}, *answer["bands"]]:
        result, overall = band["result"], "min_elements" not in band
        if result["variant"] == "base":
            continue
        cases += [Case(overall, s["workload"], s["speedup"]) for s in result["speedups"]]
        if not overall:
            low, high = int(band["min_elements"]), int(band["max_elements"])
            for size in [low, high, *(round(low * (high / low) ** rng.random()) for _ in range(3))]:
                workload = rng.choice(result["speedups"])["workload"] | {"elements": size}
                cases.append(Case(False, workload, None))
    return sorted(cases, key=lambda case: case.workload.get("entropy", 1))


def build(prefix: Path, header: Path, namespace: str, answer: dict[str, Any]) -> Path:
    problem, program = answer["problem"], header.with_name(namespace)
    macros = [f"TUNED=warpsweep_tuned::{namespace}", "BENCH_" + problem["kernel"].upper()]
    if problem["options"].get("value", "none") != "none":
        macros.append("BENCH_PAIRS")
    flags = ["-include", str(header), *("-D" + macro.replace("-", "_") for macro in macros)]
    arch = answer["environment"]["gpu"]["arch"]
    usual_way.nvcc(prefix / "share/warpsweep/cccl", arch, "reproduce.cu", flags, program)
    return program


def compare(program: Path, cases: list[Case]) -> int:
    """Prints how the speedups compare, and returns the number that are out of tolerance."""
    lines = "".join(case.line() for case in cases)
    output = subprocess.check_output([program], input=lines, text=True)
    times = [[float(word) for word in line.split()] for line in output.splitlines()]
    worst, least, misses = {False: 0.0, True: 0.0}, float("inf"), []
    for case, (variant, base) in zip(cases, times, strict=True):
        speedup, large = base / variant, case.workload["elements"] >= 1 << 24
        least = min(least, speedup) if not case.overall else least
        error = 0 if case.promised is None else speedup / case.promised - 1
        worst[large] = max(worst[large], error, key=abs)
        if abs(error) > (0.02 if large else 0.05) or (not case.overall and speedup < 0.98):
            misses.append(f"  {case}: {speedup:.3f}, base {base * 1e6:.1f} us")
    print(
        f"{program.name}: {sum(case.promised is not None for case in cases)} speedups; furthest "
        f"{worst[True]:+.1%} from 2^24 up, {worst[False]:+.1%} below; least banded {least:.3f}",
        *misses,
        sep="\n",
    )
    return len(misses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the build folder, or an unpacked bundle")
    parser.add_argument("--db", type=Path, help="default: the shipped winners")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        header = Path(scratch) / "tuned.cuh"
        export = [
            options.prefix / "bin/warpsweep",
            "export",
            "--db",
            options.db or f"{scratch}/none",
        ]
        export += ["--origin", "measured" if options.db else "shipped", "--format"]
        subprocess.run([*export, "cub", "-o", header], check=True)
        answers = json.loads(subprocess.check_output([*export, "winners"]))["answers"]
        namespaces = re.findall(r"^namespace (\w+) \{", header.read_text(), re.MULTILINE)[1:]
        work = [(n, a) for n, a in zip(namespaces, answers, strict=True) if cases_of(a)]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            programs = list(pool.map(lambda w: build(options.prefix, header, *w), work))
        misses = [compare(p, cases_of(a)) for p, (_, a) in zip(programs, work, strict=True)]
    raise SystemExit(1 if any(misses) else 0)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times a database's winners, or the shipped ones, in nvcc-built programs that use only an exported
header and CUB's public API, on the model that they were tuned on. It needs a GPU and nvcc."""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import usual_way

# Gives the chance of a bit being 1, by its entropy.
CHANCES = {1: 1 / 2, 0.811: 1 / 4, 0.544: 1 / 8, 0.337: 1 / 16, 0.201: 1 / 32, 0: 0}
FAMILIES = ["reduce", "scan", "reduce-deterministic", "radix-sort", "topk"]
CONDITIONS = ["cold", "warm", "misaligned"]


@dataclass(frozen=True)
class Case:
    overall: bool
    workload: dict[str, float]
    promised: float | None  # None at a size that warpsweep never ran.
    condition: str = "cold"
    seconds: float = 0.1

    def line(self) -> str:
        chance = CHANCES[self.workload.get("entropy", 1)]
        elements, k = int(self.workload["elements"]), int(self.workload.get("k", 0))
        return f"{int(self.overall)} {elements} {chance} {k} {self.condition} {self.seconds}\n"


def cases_of(answer: dict[str, Any]) -> list[Case]:
    """Lists every promised speedup."""
    cases = []
    for band in [{"result": answer["result"]}, *answer["bands"]]:
        result, overall = band["result"], "min_elements" not in band
        if result["variant"] == "base":
            continue
        cases += [Case(overall, s["workload"], s["speedup"]) for s in result["speedups"]]
    return sorted(cases, key=lambda case: case.workload.get("entropy", 1))


def random_cases(answer: dict[str, Any], count: int) -> list[Case]:
    """Draws `count` sizes from the bands' whole range, for each condition."""
    rng = random.Random(1)
    low, high = int(answer["bands"][0]["min_elements"]), int(answer["bands"][-1]["max_elements"])
    settings = [s["workload"] for s in answer["result"]["speedups"]]
    cases = []
    for condition in CONDITIONS:
        for _ in range(count):
            size = round(low * (high / low) ** rng.random())
            workload = rng.choice([w for w in settings if w.get("k", 0) <= size])
            cases.append(Case(False, workload | {"elements": size}, None, condition, 0))
    return sorted(cases, key=lambda case: case.workload.get("entropy", 1))


def sections(
    header: str, answers: list[dict[str, Any]], model: str
) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """Gives each namespace with the model's answer, and whether `selector` is of that answer."""
    pattern = r"^// (.*)\nnamespace (\w+) \{(?:.*\n)+?    // sm_\d+, ([^:]*): "
    for problem, name, first in re.findall(pattern, header, re.MULTILINE):
        for answer in answers:
            options = answer["problem"]["options"]
            words = {answer["problem"]["kernel"], *(f"{k}={v}" for k, v in options.items())}
            ours = answer["environment"]["gpu"]["model"] == model and "arg" not in problem
            if ours and words == set(problem.split()):
                yield name, answer, first == model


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
    worst, least, misses = {False: 0.0, True: 0.0}, dict.fromkeys(CONDITIONS, 1.0), []
    for case, (variant, base) in zip(cases, times, strict=True):
        speedup, large = base / variant, case.workload["elements"] >= 1 << 24
        least[case.condition] = min(least[case.condition], speedup)
        error = 0 if case.promised is None else speedup / case.promised - 1
        worst[large] = max(worst[large], error, key=abs)
        loses = speedup < 0.98 and variant - base > 1.2e-6
        if abs(error) > (0.02 if large else 0.05) or loses:
            misses.append(f"  {case}: {speedup:.3f}, base {base * 1e6:.1f} us")
    promised = sum(case.promised is not None for case in cases)
    print(
        f"{program.name}: {promised} speedups; furthest {worst[True]:+.1%} from 2^24 up, "
        f"{worst[False]:+.1%} below; {len(cases) - promised} random cases; least speedup",
        ", ".join(f"{speedup:.3f} {condition}" for condition, speedup in least.items()),
    )
    print(*misses, sep="\n", end="\n" if misses else "", flush=True)
    return len(misses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the build folder, or an unpacked bundle")
    parser.add_argument("--db", type=Path, help="default: the shipped winners")
    parser.add_argument("--sizes", type=int, default=400, help="random sizes for each condition")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        header = Path(scratch) / "tuned.cuh"
        export = [
            options.prefix / "bin/warpsweep",
            "export",
            "--db",
            options.db or f"{scratch}/none",
        ]
        model = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", "--id=0"]
        here = subprocess.check_output(model, text=True).strip()
        export += ["--origin", "measured" if options.db else "shipped", *FAMILIES, "--format"]
        # The header has every model's winners, so it must tell this GPU from the others.
        subprocess.run([*export, "cub", "-o", header], check=True)
        answers = json.loads(subprocess.check_output([*export, "winners"]))["answers"]
        work = [
            (name, answer, cases)
            for name, answer, first in sections(header.read_text(), answers, here)
            if (cases := [case for case in cases_of(answer) if first or not case.overall])
        ]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            programs = list(pool.map(lambda w: build(options.prefix, header, w[0], w[1]), work))
        misses = [
            compare(program, cases + random_cases(answer, options.sizes))
            for program, (_, answer, cases) in zip(programs, work, strict=True)
        ]
    raise SystemExit(1 if any(misses) else 0)


if __name__ == "__main__":
    main()

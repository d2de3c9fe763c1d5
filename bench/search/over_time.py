"""Scores warpsweep's search and Kernel Tuner's strategies over time, on recorded spaces.

The score is that of Willemsen et al., "A methodology for comparing optimization algorithms for
auto-tuning" (2024): 0 is random search, and 1 is having the optimum from the start. Each variant
costs its recorded time to compile, check and benchmark. No strategy's own time is counted.
"""

import argparse
import bisect
import itertools
import json
import math
import random
import statistics
import subprocess
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import peers
from compare import make_parser, peer_name, recorded_spaces

PEERS = [
    "hybrid_vndx",
    "bayes_opt",
    "adaptive_tabu_greywolf",
    "simulated_annealing",
    "genetic_algorithm",
    "pso",
]
CUTOFF = 0.95
MOMENTS = 200

# The methodology has no such limit, but hybrid_vndx and bayes_opt take minutes for longer runs.
MOST_VARIANTS = 300

# A peer counts variants, so it gets more than would fill the time.
SPARE_VARIANTS = 1.25

Trace = list[peers.Config]


class Yardstick:
    """Knows how random search fares on a space."""

    def __init__(self, space: peers.Recorded) -> None:
        self.space = space
        self.ranked = sorted(time for time in space.times.values() if time < math.inf)
        self.median = statistics.median(self.ranked)
        # The budget is what random search needs to come CUTOFF of the way from the median.
        goal = self.median - CUTOFF * (self.median - self.ranked[0])
        good = max(2, bisect.bisect_right(self.ranked, goal))
        self.variants = min(MOST_VARIANTS, math.ceil((len(self.ranked) - good) / (good + 1)))
        self.seconds = self.variants * statistics.median(space.seconds.values())
        self.seconds_for_one = sum(space.seconds.values()) / len(self.ranked)

    def random_search(self, seconds: float) -> float:
        draws = max(1.0, seconds / self.seconds_for_one)
        return self.ranked[max(1, round((len(self.ranked) + 1) / (draws + 1)) - 1)]

    def score(self, trace: Trace) -> float:
        ends = list(itertools.accumulate(self.space.seconds[config] for config in trace))
        times = (self.space.times[config] for config in trace)
        best = list(itertools.accumulate(times, min, initial=self.median))
        scores = []
        for moment in range(1, MOMENTS + 1):
            now = self.seconds * moment / MOMENTS
            usual = self.random_search(now)
            scores.append((usual - best[bisect.bisect_right(ends, now)]) / (usual - self.ranked[0]))
        return statistics.mean(scores)


def score_product(args: argparse.Namespace, path: Path, stick: Yardstick, costs: bool) -> float:
    space = stick.space
    configs = list(space.times)
    lines = "".join(f"{space.compile_seconds[c] * costs} {space.seconds[c]}\n" for c in configs)
    command = [args.program, "trace", "--seeds", args.seeds, "--seconds", stick.seconds, path]
    output = subprocess.check_output(list(map(str, command)), input=lines, text=True)
    runs = [json.loads(line)["rows"] for line in output.splitlines()]
    return statistics.mean(stick.score([configs[row] for row in rows]) for rows in runs)


def score_peer(args: argparse.Namespace, path: Path, stick: Yardstick, strategy: str) -> float:
    """The runs take minutes, so each seed's score is kept in the cache."""
    scores = []
    for seed in range(args.peer_seeds):
        kept = args.cache / f"time {peer_name(strategy)} {path.name} {seed}".replace(" ", "_")
        if not kept.exists():
            random.seed(seed)
            np.random.seed(seed)
            with warnings.catch_warnings(), redirect_stdout(sys.stderr):
                warnings.simplefilter("ignore")
                budget = math.ceil(SPARE_VARIANTS * stick.variants)
                trace = peers.run_kernel_tuner(stick.space, strategy, budget)
            kept.write_text(str(stick.score(trace)))
        scores.append(float(kept.read_text()))
    return statistics.mean(scores)


def main() -> None:
    parser = make_parser(__doc__, PEERS)
    parser.add_argument("--peer-seeds", type=int, default=20)
    args = parser.parse_args()

    args.cache.mkdir(parents=True, exist_ok=True)
    sticks = {path: Yardstick(peers.Recorded.read(path)) for path in recorded_spaces(args.data)}
    print("| strategy | " + " | ".join(path.name.split(".")[0] for path in sticks) + " | mean |")
    print("| --- " * (len(sticks) + 2) + "|")

    def show(name: str, scores: list[float]) -> None:
        cells = " | ".join(f"{score:.2f}" for score in scores)
        print(f"| {name} | {cells} | {statistics.mean(scores):.3f} |", flush=True)

    for costs in [] if args.peers_only else [True, False]:
        name = "warpsweep" if costs else "warpsweep, not told compile times"
        show(name, [score_product(args, path, stick, costs) for path, stick in sticks.items()])
    for strategy in args.peers:
        show(peer_name(strategy), [score_peer(args, *each, strategy) for each in sticks.items()])


if __name__ == "__main__":
    main()

"""Prints a table of warpsweep's search beside Kernel Tuner's and Optuna's, on recorded spaces."""

import argparse
import json
import statistics
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

import peers

BUDGETS = [25, 50, 100, 200]
PEERS = [
    "random_sample",
    "genetic_algorithm",
    "simulated_annealing",
    "adaptive_tabu_greywolf",
    "pso",
    "optuna_tpe",
]

# For each run, the fraction of the optimum at each budget.
Runs = list[list[float]]


def run_product(program: Path, spaces: list[Path], seeds: int) -> dict[str, Runs]:
    command = [str(program), "replay", "--seeds", str(seeds), *map(str, spaces)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    rows: dict[str, Runs] = defaultdict(list)
    for line in output.splitlines():
        result = json.loads(line)
        rows[f"warpsweep {result['mode']}"].append([result["fractions"][str(b)] for b in BUDGETS])
    return rows


def run_peer(strategy: str, path: Path, seeds: int, cache: Path) -> list[float]:
    """The means over the seeds. They take minutes, so they are kept in `cache`."""
    kept = cache / f"{peer_name(strategy)} {path.name} {seeds}.json".replace(" ", "_")
    if not kept.exists():
        print(f"running {strategy} on {path.name}", file=sys.stderr)
        space = peers.Recorded.read(path)
        runs = [peers.run(space, strategy, BUDGETS, seed) for seed in range(seeds)]
        kept.write_text(json.dumps(runs))
    return means(json.loads(kept.read_text()))


def peer_name(strategy: str) -> str:
    if strategy == "optuna_tpe":
        return f"Optuna {version('optuna')} multivariate TPE"
    return f"Kernel Tuner {version('kernel_tuner')} {strategy}"


def recorded_spaces(folder: Path) -> list[Path]:
    # A name with a third part, such as KERNEL-GPU-T4, is the same space in another format.
    spaces = sorted(path for path in folder.glob("*.json.gz") if path.name.count("-") == 1)
    if not spaces:
        sys.exit(f"{folder} holds no Kernel Tuner cache named KERNEL-GPU.json.gz")
    return spaces


def means(runs: Runs) -> list[float]:
    return [statistics.mean(column) for column in zip(*runs, strict=True)]


def make_parser(description: str, strategies: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="a folder of KERNEL-GPU.json.gz")
    parser.add_argument("--program", type=Path, default=Path("build/bin/search_bench"))
    parser.add_argument("--cache", type=Path, default=Path("build/peers"), help="of peers' results")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--peers", nargs="*", default=strategies, metavar="STRATEGY")
    parser.add_argument("--peers-only", action="store_true")
    return parser


def main() -> None:
    args = make_parser(__doc__, PEERS).parse_args()

    spaces = recorded_spaces(args.data)
    args.cache.mkdir(parents=True, exist_ok=True)
    rows = {} if args.peers_only else run_product(args.program, spaces, args.seeds)
    for strategy in args.peers:
        rows[peer_name(strategy)] = [run_peer(strategy, s, args.seeds, args.cache) for s in spaces]

    print("| strategy | " + " | ".join(map(str, BUDGETS)) + " |")
    print("| --- " * (len(BUDGETS) + 1) + "|")
    for name, runs in rows.items():
        print(f"| {name} | " + " | ".join(f"{mean:.3f}" for mean in means(runs)) + " |")


if __name__ == "__main__":
    main()

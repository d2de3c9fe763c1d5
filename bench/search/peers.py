"""Runs Kernel Tuner's and Optuna's search strategies on a recorded space.

The peers are given each variant's recorded mean, free of noise. One that stops early is started
again until it has spent its budget; repeated and illegal points cost nothing.
"""

import gzip
import json
import math
import random
import sys
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from kernel_tuner import util
from kernel_tuner.interface import Options, strategy_map
from kernel_tuner.runners.simulation import SimulationRunner
from kernel_tuner.searchspace import Searchspace

Config = tuple[Any, ...]

MAX_RESTARTS = 100
MAX_TRIALS_PER_VARIANT = 3


@dataclass
class Recorded:
    """A Kernel Tuner cache. A variant that failed has an infinite time."""

    ranges: dict[str, list[Any]]
    times: dict[Config, float]
    compile_seconds: dict[Config, float]
    seconds: dict[Config, float]  # This is all that trying the variant took.

    @staticmethod
    def read(path: Path) -> "Recorded":
        with gzip.open(path) as file:
            cache = json.load(file)
        names = cache["tune_params_keys"]
        rows = {tuple(row[name] for name in names): row for row in cache["cache"].values()}

        def seconds(*parts: str) -> dict[Config, float]:
            return {c: sum(row.get(part, 0) for part in parts) / 1000 for c, row in rows.items()}

        return Recorded(
            {name: cache["tune_params"][name] for name in names},
            {
                c: r["time"] if isinstance(r.get("time"), float) else math.inf
                for c, r in rows.items()
            },
            seconds("compile_time"),
            seconds("compile_time", "verification_time", "benchmark_time"),
        )

    def __call__(self, **params: Any) -> bool:
        """The space's constraint, as Kernel Tuner calls it."""
        return tuple(params[name] for name in self.ranges) in self.times

    @cached_property
    def searchspace(self) -> Any:
        with redirect_stdout(sys.stderr):
            return Searchspace(self.ranges, self, 2**30, framework="bruteforce")

    @cached_property
    def cache(self) -> dict[str, dict[str, Any]]:
        rows = {}
        for config, time in self.times.items():
            result = {"time": time} if time < math.inf else {"__error__": util.ErrorConfig()}
            rows[",".join(map(str, config))] = dict(zip(self.ranges, config, strict=True)) | result
        return rows

    def fraction(self, tried: list[Config]) -> float:
        return min(self.times.values()) / min(self.times[config] for config in tried)


class Visits(dict[str, None]):
    """Stands in for the runner's set of visited variants, and keeps their order."""

    def add(self, key: str) -> None:
        self[key] = None


def run_kernel_tuner(space: Recorded, strategy: str, budget: int) -> list[Config]:
    runner = SimulationRunner(None, Options(kernel_name="recorded"), Options(quiet=True), 1, None)
    runner.visited_results = Visits()
    options = Options(
        tune_params=space.ranges,
        restrictions=space,
        cache=space.cache,
        cachefile=None,
        metrics=None,
        verbose=False,
        objective=["time"],
        objective_higher_is_better=[False],
        max_fevals=budget,
        strategy_options=Options(max_fevals=budget),
        budget=util.TuningBudget(None, budget),
    )
    for _ in range(MAX_RESTARTS):
        if options.budget.is_done():
            break
        try:
            strategy_map[strategy].tune(space.searchspace, runner, options)
        except util.StopCriterionReached:
            break
    return [tuple(space.cache[key][p] for p in space.ranges) for key in runner.visited_results]


def run_optuna(space: Recorded, budget: int, seed: int) -> list[Config]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    worst = max(time for time in space.times.values() if time < math.inf)
    tried: dict[Config, None] = {}
    for _ in range(MAX_TRIALS_PER_VARIANT * budget):
        trial = study.ask()
        config = tuple(
            values[trial.suggest_int(name, 0, len(values) - 1)]
            for name, values in space.ranges.items()
        )
        study.tell(trial, min(space.times.get(config, math.inf), 2 * worst))
        if config in space.times:
            tried[config] = None
        if len(tried) == budget:
            break
    # TPE can settle on points that it has seen. What is left of the budget goes to random ones.
    rest = [config for config in space.times if config not in tried]
    return [*tried, *random.sample(rest, min(len(rest), budget - len(tried)))]


def run(space: Recorded, strategy: str, budgets: list[int], seed: int) -> list[float]:
    """The fraction of the optimum that a strategy reaches with each budget."""
    random.seed(seed)
    np.random.seed(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if strategy == "optuna_tpe":
            tried = run_optuna(space, max(budgets), seed)
            return [space.fraction(tried[:budget]) for budget in budgets]
        # Several of Kernel Tuner's strategies plan by their budget, so each gets its own run.
        return [space.fraction(run_kernel_tuner(space, strategy, budget)) for budget in budgets]

"""Holds `tune_kernel` and `run_kernel`."""

import contextlib
import copy
import json
import math
import os
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from warpsweep import _driver, _launches, _program, _service, _store, _tuner
from warpsweep._arrays import Copy, is_numpy
from warpsweep._call import Call
from warpsweep._source import write_spec
from warpsweep._tables import Table
from warpsweep.kernel_tuner._spec import Json, Problem, plain, refuse
from warpsweep.kernel_tuner.util import get_best_config, get_config_string

_STRATEGIES = {None: "exhaustive", "brute_force": "exhaustive", "random_sample": "random"}
_CUDA_LANGUAGES = (None, "CUDA", "CUPY", "NVCUDA", "PYCUDA")
_INSTEAD = {
    "verify": "give answer and atol",
    "observers": "`warpsweep profile` has the GPU's counters",
    "simulation_mode": "`warpsweep tune --replay` reads Kernel Tuner's caches",
    "parallel": "set $WARPSWEEP_SERVER to tune on a fleet",
}


def _refuse_given(lang: str | None, **arguments: object) -> None:
    if (lang and lang.upper()) not in _CUDA_LANGUAGES:
        raise refuse(f"lang={lang!r}", "it tunes CUDA kernels")
    for name, value in arguments.items():
        if value:
            raise refuse(name, _INSTEAD.get(name, ""))


def _job_flags(strategy: Any, options: Mapping[str, Any], space: int) -> Json:
    if strategy is not None and not isinstance(strategy, str):
        raise refuse("a strategy of your own")
    if strategy not in _STRATEGIES:
        warnings.warn(
            f"warpsweep searches with its own strategy in place of {strategy}", stacklevel=3
        )
    if ignored := options.keys() - {"max_fevals", "time_limit", "fraction"}:
        warnings.warn(
            f"these strategy_options are ignored: {', '.join(sorted(ignored))}", stacklevel=3
        )
    most = options.get("max_fevals")
    if most is None and strategy == "random_sample":
        most = math.ceil(options.get("fraction", 0.1) * space)
    return {
        "strategy": _STRATEGIES.get(strategy, "auto"),
        "max_variants": most,
        "budget": options.get("time_limit"),
        "no_drafts": True,  # Every configuration that is tried must have a row with its real time.
    }


def _read_cache(path: Path | None, problem: Problem, device: str) -> dict[str, Json]:
    if path is None or not path.exists():
        return {}
    text = path.read_text("utf-8").rstrip()
    # Kernel Tuner leaves a cache open while it runs.
    closed = text if text.endswith("}") else text.removesuffix(",") + "}}"
    held = json.loads(closed)
    names = list(problem.tune_params)
    for field, ours in {
        "kernel_name": problem.kernel_name,
        "tune_params_keys": names,
        "device_name": device,
    }.items():
        if held[field] != ours and ours != "":
            raise ValueError(
                f"{path} has the {field} {held[field]!r}, and not {ours!r}; name another cache"
            )
    if held.get("problem_size", _sides(problem)) not in (_sides(problem), *_sides(problem)[:1]):
        raise ValueError(
            f"{path} is for the problem_size {held['problem_size']!r}; name another cache"
        )
    return dict(held["cache"])


def _sides(problem: Problem) -> list[Any]:
    given = problem.problem_size
    listed = given if isinstance(given, list | tuple) else [given]
    return ["callable" if callable(side) else plain(side) for side in listed]


def _write_cache(path: Path, problem: Problem, device: str, rows: Mapping[str, Json]) -> None:
    head = {
        "device_name": device,
        "kernel_name": problem.kernel_name,
        "problem_size": _sides(problem),
        "tune_params_keys": list(problem.tune_params),
        "tune_params": problem.tune_params,
        "objective": "time",
    }
    lines = ",\n".join(
        f"{json.dumps(key)}: {json.dumps(row, default=plain)}" for key, row in rows.items()
    )
    with _store.replacing(path.absolute()) as file:
        # Kernel Tuner reopens a cache by cutting off just the last three characters.
        file.write_text(f'{json.dumps(head)[:-1]},\n"cache": {{\n{lines}}}\n}}', "utf-8")


def _key(problem: Problem, config: Mapping[str, Any]) -> str:
    return ",".join(str(config[name]) for name in problem.tune_params)


def _measured(problem: Problem, job: _service.Job, where: Json) -> dict[str, Json]:
    """Returns the job's rows, with the parameters' values as the caller gave them."""
    exported = json.loads(_service.export(format="kernel-tuner", job=job.id, **where))
    rows = {}
    for row in exported["cache"].values():
        for name, values in problem.tune_params.items():
            row[name] = values[values.index(row[name])]
        if "times" in row:
            row["time"] = sum(row["times"]) / len(row["times"])
        rows[_key(problem, row)] = row
    return rows


def _add_metrics(row: Json, metrics: Mapping[str, Any]) -> None:
    for name, metric in metrics.items():
        # The text is the caller's own Python, as it is in Kernel Tuner.
        row[name] = metric(row) if callable(metric) else eval(metric, {"math": math}, dict(row))


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Sequence[Any]],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Any = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Any = None,
    compiler: Any = None,
    compiler_options: Sequence[str] | None = None,
    defines: Any = None,
    log: Any = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: Any = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: Any = None,
    parallel: Any = None,
    observers: Any = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    objectives: Any = None,
    seed: int | None = None,
) -> tuple[list[Json], Json]:
    """Works like Kernel Tuner's function of this name, and returns the results and the environment.

    The results' times are in milliseconds, and are screening figures as Kernel Tuner's are. The
    environment also has `winner`, which is proven. What is not supported raises
    `NotImplementedError`, with its name.
    """
    _refuse_given(
        lang,
        verify=verify,
        platform=platform,
        texmem_args=texmem_args,
        compiler=compiler,
        defines=defines,
        log=log,
        simulation_mode=simulation_mode,
        parallel=parallel,
        observers=observers,
        objectives=objectives,
    )
    metrics, objective = metrics or {}, objective or "time"
    if objective != "time" and (objective not in metrics or strategy not in _STRATEGIES):
        raise refuse(
            "a search for another objective than time",
            "brute_force can choose by any of the metrics",
        )
    start = time.monotonic()
    values = {name: [plain(value) for value in each] for name, each in tune_params.items()}
    problem = Problem(
        kernel_name,
        kernel_source,
        problem_size,
        arguments,
        values,
        (grid_div_x, grid_div_y, grid_div_z),
        block_size_names,
        smem_args,
        cmem_args,
        compiler_options,
    )
    card = _driver.card(device) if _driver.available() else None
    environment: Json = {
        "device_name": card.model if card else "",
        "iterations": iterations,
        "winner": None,
    }
    path = (
        None if cache is None else Path(cache if str(cache).endswith(".json") else f"{cache}.json")
    )
    rows = _read_cache(path, problem, environment["device_name"])
    listed = (
        restrictions
        if isinstance(restrictions, list | tuple)
        else [restrictions]
        if restrictions
        else []
    )
    with _tuner.scratch_folder() as scratch:
        keys = problem.keys(scratch, answer, atol)
        keys["constraints"] += [problem.condition(each) for each in listed]
        space = _service.space(write_spec(scratch, kernel_name, keys))
        flags = _job_flags(strategy, strategy_options or {}, space.get("valid") or space.size)
        if rows:
            keys["constraints"].append(
                Table("the cache", lambda c: _key(problem, c) not in rows, values).condition()
            )
        held = [row for row in rows.values() if all(row[name] in values[name] for name in values)]
        if len(held) < (space.get("valid") or space.size):
            spec = write_spec(scratch, kernel_name, keys)
            with _tuner.place({}, card, scratch) as place:
                job = _service.tune(
                    spec, progress=not quiet, min_samples=iterations, seed=seed, **flags, **place
                )
            rows |= _measured(problem, job, {"db": place.get("db")})
            environment |= {"device_name": job.environment.gpu.model, "winner": job.winner}
    results = [row for row in rows.values() if all(row[name] in values[name] for name in values)]
    timed = [row for row in results if isinstance(row["time"], int | float)]
    for row in timed:
        _add_metrics(row, metrics)
    if path is not None:
        _write_cache(path, problem, environment["device_name"], rows)
    higher = (
        objective != "time" if objective_higher_is_better is None else objective_higher_is_better
    )
    if timed:
        environment["best_config"] = get_best_config(timed, objective, higher)
    environment["total_time"] = 1000 * (time.monotonic() - start)
    if not quiet:
        names = [*values, "time", *metrics]
        print(*(get_config_string(row, names) for row in (results if verbose else timed)), sep="\n")
        print(
            "best performing configuration:",
            get_config_string(environment.get("best_config", {}), names),
            sep="\n",
        )
    return results, environment


def run_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Any = None,
    compiler: Any = None,
    compiler_options: Sequence[str] | None = None,
    defines: Any = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: Any = None,
) -> list[Any]:
    """Runs one configuration, and returns copies of the arguments as the kernel has left them."""
    _refuse_given(
        lang,
        platform=platform,
        texmem_args=texmem_args,
        compiler=compiler,
        defines=defines,
        log=log,
    )
    results = [each.copy() if is_numpy(each) else copy.deepcopy(each) for each in arguments]
    problem = Problem(
        kernel_name,
        kernel_source,
        problem_size,
        results,
        {name: [plain(value)] for name, value in params.items()},
        (grid_div_x, grid_div_y, grid_div_z),
        block_size_names,
        smem_args,
        cmem_args,
        compiler_options,
    )
    card = _driver.card(device)
    with _tuner.scratch_folder() as scratch:
        spec = write_spec(scratch, kernel_name, problem.keys(scratch, with_data=False))
        [launch] = _program.ask("compile", [spec], _tuner.target_of(card).flags(_store.folder()))[
            "launches"
        ]
    cubin = _store.folder() / launch["code"]["file"]
    for symbol, array in zip(launch["code"]["symbols"], problem.symbols().values(), strict=True):
        address, size = card.variable(_launches.module_of(card, cubin), symbol)
        if array.size > size:
            raise ValueError(f"cmem_args has {array.size} bytes for {symbol}, which holds {size}")
        card.copy(address, array.address, array.size)
    call = Call(kernel_name, [f"arg{place}" for place in range(len(results))], results, {})
    with contextlib.ExitStack() as stack:
        copies = {
            name: stack.enter_context(Copy(card, array)) for name, array in call.arrays.items()
        }
        loaded = _launches.load(kernel_name, call, launch, card, cubin)
        loaded.run(tuple(copies.get(leaf.word, leaf.given) for leaf in call.leaves))
        for each in copies.values():
            each.write_back()
    return results

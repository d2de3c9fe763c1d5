"""The helpers of `kernel_tuner.util` that scripts use on their results."""

from collections.abc import Iterable, Mapping
from typing import Any


def get_best_config(
    results: Iterable[dict[str, Any]], objective: str, objective_higher_is_better: bool = False
) -> dict[str, Any]:
    """Returns the row with the best objective, among those that have not failed."""
    timed = [row for row in results if isinstance(row.get(objective), int | float)]
    if not timed:
        raise ValueError(f"no result has a number for {objective}")
    return (max if objective_higher_is_better else min)(timed, key=lambda row: row[objective])


def get_config_string(
    params: Mapping[str, Any],
    keys: Iterable[str] | None = None,
    units: Mapping[str, str] | None = None,
) -> str:
    """Writes a row, or its `keys`, on one line."""

    def text(name: str) -> str:
        value = params[name]
        shown = f"{value:.3f}" if isinstance(value, float) else value
        return f"{name}={shown}{(units or {}).get(name, '')}"

    return ", ".join(text(name) for name in keys or params if name in params)

"""Says what a `Kernel` needs to know of its code, however that was described."""

import abc
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpsweep._call import Call, Number
from warpsweep._data_files import DataFiles
from warpsweep._driver import Card

Json = dict[str, Any]


@dataclass(frozen=True)
class Target:
    """The GPU to compile for."""

    model: str
    arch: str
    sm_count: int | None

    def flags(self, output: Path | None) -> Json:
        return {"arch": self.arch, "sm_count": self.sm_count, "output": output}


class Recipe(abc.ABC):
    """Its methods take calls that agree in `Call.types` and `Call.alignment`, and may write to
    `scratch`, which is a private folder."""

    name: str
    arguments: list[str]  # These are the names of those that a caller passes.
    key: list[str]
    folder: Path  # The kernel's files are remembered relative to this.
    has_reference = False
    tunes_together = True  # Several calls can share one job.

    def key_of(self, call: Call) -> dict[str, Number]:
        for name in self.key:
            if name not in call.numbers:
                raise TypeError(
                    f"{name} is in the key of {self.name}, but the call has no such number"
                )
        return {name: call.numbers[name] for name in self.key}

    @abc.abstractmethod
    def code_identity(self) -> object:
        """Returns all that decides a variant's code, except for the headers and the machine."""

    @abc.abstractmethod
    def identity(self, call: Call) -> object:
        """Returns all that decides a call's winner, except for the headers and the machine."""

    @abc.abstractmethod
    def compile(
        self,
        calls: Sequence[Call],
        variants: Sequence[str],
        target: Target,
        scratch: Path,
        output: Path | None,
    ) -> Json:
        """Returns what `warpsweep compile` prints. Without `output`, no code is built."""

    @abc.abstractmethod
    def write_job(
        self, calls: Sequence[Call], bases: Sequence[Json], card: Card | None, files: DataFiles
    ) -> tuple[Path, Json]:
        """Returns a spec and flags for `tune`. `bases` has the base's launch for each call."""

    @abc.abstractmethod
    def is_of(self, workload: Json, index: int) -> bool:
        """Says whether a workload or a shape belongs to the call at this index."""

    def launch_of(self, compiled: Json, index: int, variant: str) -> Json:
        return next(
            launch
            for launch in compiled["launches"]
            if launch["variant"]["name"] == variant and self.is_of(launch["workload"], index)
        )

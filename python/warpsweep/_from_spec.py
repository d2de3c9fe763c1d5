"""Calls the kernel of an existing spec, which is tuned on the spec's own data."""

from collections.abc import Sequence
from pathlib import Path

from warpsweep import _program, _store
from warpsweep._call import Call
from warpsweep._data_files import DataFiles
from warpsweep._driver import Card
from warpsweep._errors import BadInput
from warpsweep._recipe import Json, Recipe, Target


class FromSpec(Recipe):
    tunes_together = False

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self.name, self.folder = path.stem, self._path.parent
        self._text = _store.digest(self._path.read_bytes())
        described = _program.ask("compile", [self._path])
        self._alignment = described["alignment"]
        self.arguments, self.key = [], []
        for place, argument in enumerate(described["launches"][0]["arguments"]):
            if argument["tuned_value"]:
                continue
            name = argument["axis"] or argument["label"]
            usable = name.isidentifier() and name != "null" and name not in self.arguments
            self.arguments.append(name if usable else f"arg{place}")
            if usable and argument["axis"]:
                self.key.append(name)

    def _flags(self, call: Call) -> Json:
        if any(a.address % self._alignment for a in call.arrays.values() if a.device is not None):
            raise ValueError(
                f"{self._path.name} promises buffers that are aligned to {self._alignment} bytes, "
                "but an array of this call is not; lower the spec's `alignment`"
            )
        axes = self.key_of(call)
        return {"sizes": axes.pop("elements", None), "axis": axes}

    def code_identity(self) -> object:
        return self._text

    def identity(self, call: Call) -> object:
        return [self._text, self._flags(call), call.types]

    def compile(
        self,
        calls: Sequence[Call],
        variants: Sequence[str],
        target: Target,
        scratch: Path,
        output: Path | None,
    ) -> Json:
        flags = {**self._flags(calls[0]), **target.flags(output)}
        compiled = _program.ask("compile", [self._path, *variants], flags)
        shapes = {_store.digest({**launch, "workload": None}) for launch in compiled["launches"]}
        if len(shapes) > len(set(variants)):
            raise BadInput(
                f"the launch of {self._path.name} depends on an axis that is no argument of its "
                "kernel, so a call cannot tell it; describe the kernel to `Kernel` instead"
            )
        return compiled

    def write_job(
        self, calls: Sequence[Call], bases: Sequence[Json], card: Card | None, files: DataFiles
    ) -> tuple[Path, Json]:
        return self._path, self._flags(calls[0])

    def is_of(self, workload: Json, index: int) -> bool:
        return True

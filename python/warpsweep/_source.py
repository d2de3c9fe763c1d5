"""Holds a kernel's source and options, and gives them to a spec in another folder."""

import os
import re
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from warpsweep import _program

_PATH_OPTION = re.compile(
    r"(-I|-isystem|-include|--include-path|--pre-include|--options-file|@)=?(.*)"
)


@dataclass(frozen=True)
class Source:
    text: bytes
    file: Path | None
    folder: Path  # Headers are looked for here, and are remembered relative to it.
    options: tuple[str, ...]
    start: Path  # Paths in the options are relative to this.

    @staticmethod
    def of(source: str | os.PathLike[str], options: str | Sequence[str]) -> "Source":
        """Takes the path of a file, or the code itself."""
        words = tuple(shlex.split(options if isinstance(options, str) else " ".join(options)))
        if isinstance(source, str) and re.search(r"\n|__global__", source):
            return Source(source.encode(), None, Path.cwd(), words, Path.cwd())
        file = Path(source).absolute()
        return Source(file.read_bytes(), file, file.parent, words, Path.cwd())

    def keys(self, scratch: Path) -> dict[str, Any]:
        """Returns the keys `source` and `options` of a spec in `scratch`."""
        options, is_path = [], False
        for word in self.options:
            found = None if is_path else _PATH_OPTION.fullmatch(word)
            if is_path:
                word = str(self.start / word)
            elif found and found[2]:
                word = word[: found.start(2)] + str(self.start / found[2])
            is_path = bool(found and not found[2])
            options.append(word)
        file = self.file
        if file is None:
            file = scratch / "kernel.cu"
            file.write_bytes(self.text)
            options.append(f"-I{self.folder}")
        return {"source": str(file), "options": shlex.join(options) or []}


def write_spec(scratch: Path, name: str, keys: dict[str, Any]) -> Path:
    """Writes a spec, whose results are stored under the C++ name of its kernel."""
    file = scratch / (re.sub(r"\W+", "_", name.partition("<")[0]) + ".toml")
    file.write_text(tomli_w.dumps(keys), "utf-8")
    return file


def space_of(keys: dict[str, Any]) -> dict[str, Any]:
    """Returns what `warpsweep space` says of some parameters and constraints, with no code."""
    with tempfile.TemporaryDirectory() as scratch:
        idle = {"source": "k.cu", "kernel": "k", "grid": 1, "block": 1, "check": False}
        (Path(scratch) / "k.cu").write_text("__global__ void k() {}")
        return _program.ask("space", [write_spec(Path(scratch), "params", idle | keys)])


def listed_values(params: dict[str, Any]) -> dict[str, list[Any]]:
    """Returns the values of each parameter, as the one reader of specs has them."""
    [algorithm] = space_of({"params": params})["plan"]["space"]["algorithms"]
    return {each["name"]: each["values"] for each in algorithm["parameters"]}

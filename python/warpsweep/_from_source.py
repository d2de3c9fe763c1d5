"""Writes the specs of a kernel that is described in Python, with the data of real calls."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpsweep import _launches, _program, _roles, _store
from warpsweep._arrays import Array, array_of
from warpsweep._call import Call, Leaf
from warpsweep._data_files import DataFiles
from warpsweep._driver import Card
from warpsweep._errors import BadInput, Error
from warpsweep._recipe import Json, Recipe, Target
from warpsweep._source import Source, listed_values, write_spec
from warpsweep._tables import Config, Table, choice

Size = int | str | Sequence[int | str] | Callable[[Config], int | Sequence[int]]
Constraint = str | Callable[[Config], object]

# This axis numbers the calls of a job.
_CASE = "ws_case"


@dataclass(frozen=True)
class Description:
    """Holds the arguments of `Kernel` that describe the code."""

    source: Source
    name: str
    args: Sequence[str]
    key: Sequence[str]
    params: Mapping[str, Any]
    sizes: Mapping[str, Size]  # The keys are those of a spec, such as "grid".
    constraints: Sequence[Constraint]
    settings: Json  # These keys go into the spec as they are.
    compiler: str | None
    roles: Mapping[str, str]
    reference: Callable[..., object] | None
    tolerances: Json


def _words(value: object) -> set[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return set().union(*map(_words, value))
    return set(re.findall(r"[A-Za-z_]\w*", value)) if isinstance(value, str) else set()


def _plain(values: Any) -> Any:
    return (
        values if isinstance(values, str) else [getattr(v, "item", lambda v=v: v)() for v in values]
    )


def _put(tree: Any, steps: Sequence[str], value: object) -> Any:
    """Adds a member to a struct, which a spec writes as tables and lists."""
    if not steps:
        return value
    if steps[0].isdigit():
        items, index = tree or [], int(steps[0])
        return [
            *items[:index],
            _put(items[index] if index < len(items) else None, steps[1:], value),
        ]
    return {**(tree or {}), steps[0]: _put((tree or {}).get(steps[0]), steps[1:], value)}


class FromSource(Recipe):
    def __init__(self, given: Description) -> None:
        self._given, self._compiler = given, given.compiler
        self.name, self.folder = given.name, given.source.folder
        self.has_reference = given.reference is not None
        self.arguments = [each for each in given.args if each.isidentifier()]
        derived = [each for each in given.args if not each.isidentifier()]
        if clash := sorted(set(self.arguments) & {*given.params, "elements", "sm_count"}):
            raise ValueError(
                f"args has {clash[0]}, which a parameter or a spec has taken; rename it"
            )
        for name, role in given.roles.items():
            if role not in _roles.ROLES:
                raise ValueError(
                    f"the role of {name} is {role!r}; choose from {', '.join(_roles.ROLES)}"
                )
        # What the launch or the code depends on is of the key, whether it is listed or not.
        template = given.name.partition("<")[2]
        read = _words(
            [given.sizes, list(given.constraints), template, derived, given.settings.get("macros")]
        )
        listed = [Leaf(name, "", None).word for name in given.key]
        self.key = sorted({*listed, *(read & set(self.arguments))})
        self._params = {
            name: {
                "as": "template" if name in _words(template) else "macro",
                **each,
                "values": _plain(each["values"]),
            }
            for name, values in given.params.items()
            for each in [values if isinstance(values, Mapping) else {"values": values}]
        }

    @functools.cached_property
    def _values(self) -> dict[str, list[Any]]:
        return listed_values(self._params)

    def _launch_keys(self, calls: Sequence[Call]) -> Json:
        given, cases = self._given, [self.key_of(call) for call in calls]
        keys: Json = {
            **given.settings,
            "kernel": given.name,
            "params": self._params,
            "workloads": [{_CASE: index, **case} for index, case in enumerate(cases)],
            "alignment": calls[0].alignment,
            "constraints": [
                Table("a constraint", each, self._values, cases, _CASE).condition()
                if callable(each)
                else each
                for each in given.constraints
            ],
        }
        for name, size in given.sizes.items():
            if callable(size):
                size = Table(name, size, self._values, cases, _CASE).sizes()
                size = size[0] if name == "shared" else size
            keys[name] = size
        return keys

    def _args(self, call: Call, text: Callable[[Leaf], object]) -> list[object]:
        trees: Json = {}
        for leaf in call.leaves:
            trees = _put(trees, [leaf.argument, *re.findall(r"\w+", leaf.path)], text(leaf))
        return [trees.get(each, each) for each in self._given.args]

    def code_identity(self) -> object:
        given = self._given
        source = [_store.digest(given.source.text), given.source.options, given.compiler]
        return [source, given.name, given.args, self._params, given.settings]

    def identity(self, call: Call) -> object:
        return [self.code_identity(), self._launch_keys([call]), call.types]

    def compile(
        self,
        calls: Sequence[Call],
        variants: Sequence[str],
        target: Target,
        scratch: Path,
        output: Path | None,
    ) -> Json:
        source = self._given.source
        if source.file is not None and source.file.read_bytes() != source.text:
            raise Error(f"{source.file} has changed since the Kernel was made; make it again")
        keys = {**source.keys(scratch), **self._launch_keys(calls), "check": False}
        # The code depends on the arguments only through the names of the members of structs.
        keys["args"] = self._args(calls[0], lambda leaf: 0 if leaf.path else "null")
        errors: list[Error] = []
        # What is launched is what was proven, so NVRTC serves wherever it can compile the source.
        for compiler in [self._compiler] if self._compiler else ["nvrtc", "nvcc"]:
            spec = write_spec(scratch, self.name, {**keys, "compiler": compiler})
            try:
                compiled = _program.ask("compile", [spec, *variants], target.flags(output))
            except Error as error:
                errors.append(error)
                continue
            self._compiler = compiler if output else self._compiler
            return compiled
        raise errors[-1] if isinstance(errors[-1], BadInput) else errors[0]

    def is_of(self, workload: Json, index: int) -> bool:
        return bool(workload[_CASE] == index)

    def _roles(
        self, calls: Sequence[Call], bases: Sequence[Json], card: Card | None
    ) -> dict[str, str]:
        arrays = calls[0].arrays
        stated = {Leaf(name, "", None).word: role for name, role in self._given.roles.items()}
        if unknown := stated.keys() - arrays.keys():
            raise ValueError(f"roles names {min(unknown)}, which is no array of the call")
        slots = _launches.slots(self.name, calls[0], bases[0])
        roles = {
            leaf.word: "in" if slot["read_only"] else "inout"
            for leaf, slot, _ in slots
            if leaf.word in arrays
        }
        writable = [name for name, role in roles.items() if role == "inout"]
        if card is not None and set(writable) - stated.keys():
            seen = []
            for call, base in zip(calls, bases, strict=True):
                launch = _launches.load(
                    self.name, call, base, card, _store.folder() / base["code"]["file"]
                )
                seen.append(_roles.observe(launch, call, card, writable))
            roles |= {name: _roles.joined(each[name] for each in seen) for name in writable}
        roles |= stated
        if not {"out", "inout"} & set(roles.values()):
            raise ValueError(
                f"this call of {self.name} changes none of its arrays, so no variant could be "
                'checked; name its output, as in roles={"y": "out"}'
            )
        return roles

    def _expected(self, call: Call, outputs: Sequence[str]) -> dict[str, Array]:
        assert self._given.reference is not None
        answer: Any = self._given.reference(*call.args)
        if not isinstance(answer, Mapping):
            answer = list(answer) if isinstance(answer, list | tuple) else [answer]
            if len(answer) != len(outputs):
                raise ValueError(
                    f"the reference gave {len(answer)} arrays for {', '.join(outputs)}; return one "
                    "for each, or a dict by name"
                )
            answer = dict(zip(outputs, answer, strict=True))
        expected = {}
        for given_name, value in answer.items():
            name = Leaf(given_name, "", None).word
            if name not in outputs:
                raise ValueError(
                    f"the reference gave {given_name}, but the outputs are {', '.join(outputs)}"
                )
            what, output = f"the reference's {given_name}", call.arrays[name]
            array = array_of(what, value.contiguous() if hasattr(value, "contiguous") else value)
            if array is None or (array.type, array.count) != (output.type, output.count):
                got = f"{array.count} of {array.type}" if array else type(value).__name__
                raise TypeError(
                    f"{what} must be {output.count} items of {output.type}, but is {got}"
                )
            expected[name] = array
        return expected

    def write_job(
        self, calls: Sequence[Call], bases: Sequence[Json], card: Card | None, files: DataFiles
    ) -> tuple[Path, Json]:
        for call in calls:
            if empty := [name for name, array in call.arrays.items() if array.size == 0]:
                raise ValueError(f"{empty[0]} is empty, and {self.name} cannot be tuned on that")
        roles = self._roles(calls, bases, card)
        outputs = [name for name, role in roles.items() if role in ("out", "inout")]
        buffers: Json = {}
        for name, role in roles.items():
            arrays = [call.arrays[name] for call in calls]
            buffers[name] = {"type": arrays[0].type, "role": role}
            if role == "out":
                buffers[name]["size"] = choice([array.count for array in arrays], _CASE)
                continue
            buffers[name]["file"] = f"{name}-{{{_CASE}}}.bin"
            for index, array in enumerate(arrays):
                files.write(f"{name}-{index}.bin", array)
        compared: Json = {name: {} for name in outputs}
        for index, call in enumerate(calls if self.has_reference else []):
            for name, array in self._expected(call, outputs).items():
                compared[name] = {"file": f"{name}-{{{_CASE}}}.expected"}
                files.write(f"{name}-{index}.expected", array)
        types = {
            leaf.word: slot["type"]
            for leaf, slot, _ in _launches.slots(self.name, calls[0], bases[0])
        }

        def text(leaf: Leaf) -> str:
            if leaf.word not in calls[0].numbers:
                return "null" if leaf.value is None else leaf.word
            return (
                f"{types[leaf.word]}({choice([call.numbers[leaf.word] for call in calls], _CASE)})"
            )

        keys = {
            **self._given.source.keys(files.folder),
            **self._launch_keys(calls),
            "compiler": self._compiler,
            "args": self._args(calls[0], text),
            "buffers": buffers,
            "check": {**self._given.tolerances, "buffers": compared},
        }
        return write_spec(files.folder, self.name, keys), {}

"""Takes a call's arguments apart, and checks them."""

import ctypes
import dataclasses
import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from warpsweep._arrays import Array, array_of, is_numpy

Number = int | float


@dataclass(frozen=True)
class Leaf:
    """An argument that is no struct, or a member of a struct."""

    argument: str
    path: str  # This is empty for an argument, and otherwise such as "from.data" or "sides[1]".
    value: Array | Number | None

    @property
    def name(self) -> str:
        return f"{self.argument}.{self.path}" if self.path else self.argument

    @property
    def word(self) -> str:
        """Returns the name as a spec and its expressions have it."""
        return re.sub(r"\W+", "_", self.name.replace("]", ""))

    @property
    def given(self) -> object:
        return self.value.owner if isinstance(self.value, Array) else self.value


def _members(value: Any) -> Mapping[str, object] | None:
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif isinstance(value, ctypes.Structure):
        names = [field[0] for field in value._fields_]
    elif type(value).__name__ == "void" and value.dtype.names:
        return {
            name: value[name].tolist() if value[name].ndim else value[name]
            for name in value.dtype.names
        }
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        names = list(value._fields)
    else:
        return None
    return {name: getattr(value, name) for name in names}


def _leaves(argument: str, path: str, value: Any) -> Iterator[Leaf]:
    name = Leaf(argument, path, None).name
    if value is None:
        yield Leaf(argument, path, None)
    elif isinstance(value, numbers.Integral) or type(value).__name__ in ("bool", "bool_"):
        yield Leaf(argument, path, int(value))
    elif isinstance(value, numbers.Real):
        yield Leaf(argument, path, float(value))
    elif array := array_of(name, value):
        yield Leaf(argument, path, array)
    elif (members := _members(value)) is not None:
        if not members:
            raise TypeError(f"{name} has no members; give it at least one")
        for member, each in members.items():
            yield from _leaves(argument, f"{path}.{member}" if path else member, each)
    elif path and isinstance(value, list | tuple | ctypes.Array):
        for index, each in enumerate(value):
            yield from _leaves(argument, f"{path}[{index}]", each)
    else:
        raise TypeError(
            f"{name} is a {type(value).__name__}; pass an array, a number, None, or a dict for "
            "a struct"
        )


class Call:
    """The arguments of one call, as leaves."""

    def __init__(
        self,
        kernel: str,
        names: Sequence[str],
        args: Sequence[object],
        kwargs: Mapping[str, object],
    ) -> None:
        given = {**dict(zip(names, args, strict=False)), **kwargs}
        if len(args) + len(kwargs) != len(names) or given.keys() != set(names):
            got = ", ".join([f"{len(args)} by position", *kwargs])
            raise TypeError(
                f"{kernel} takes {len(names)} arguments ({', '.join(names)}), but got {got}"
            )
        self.args = [given[name] for name in names]
        self.leaves = [leaf for name in names for leaf in _leaves(name, "", given[name])]
        self.arrays = {
            leaf.word: leaf.value for leaf in self.leaves if isinstance(leaf.value, Array)
        }
        self.numbers = {
            leaf.word: leaf.value for leaf in self.leaves if isinstance(leaf.value, Number)
        }
        devices = {array.device for array in self.arrays.values() if not is_numpy(array.owner)}
        if len(devices) > 1:
            places = ", ".join(
                f"{name} on " + ("the CPU" if array.device is None else f"cuda:{array.device}")
                for name, array in self.arrays.items()
            )
            raise ValueError(f"{kernel} needs its arrays on one device, but got {places}")
        self.device = next(iter(devices), None)

    @property
    def alignment(self) -> int:
        """Returns the alignment that a winner for this call must be proven at."""
        addresses = 256
        for array in self.arrays.values():
            addresses |= 0 if array.device is None else array.address
        least = addresses & -addresses
        return 16 if 16 <= least < 256 else least

    @property
    def types(self) -> list[tuple[str, str]]:
        """Names each leaf and what it is. Calls that agree in this can be tuned in one job."""
        return [
            (leaf.name, self.arrays[leaf.word].type if leaf.word in self.arrays else "number")
            if leaf.value is not None
            else (leaf.name, "null")
            for leaf in self.leaves
        ]

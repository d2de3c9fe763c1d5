"""Fits a call to what `warpsweep compile` says of a variant, and loads that on a GPU."""

import functools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warpsweep import _native
from warpsweep._arrays import TYPES, Array
from warpsweep._call import Call, Leaf
from warpsweep._driver import Card

Json = dict[str, Any]

_ADDRESS = (3, 64)
_ALIGNMENT = 16


def _suits(held: str, pointee: str) -> bool:
    """Bytes, and integers of one size, are often read as something else on purpose."""
    whole = held[0] in "iu" and pointee[:1] in ("i", "u") and held[1:] == pointee[1:]
    return pointee in ("", held, "i8", "u8") or whole


def _check(kernel: str, leaf: Leaf, slot: Json) -> None:
    kind, value = slot["type"], leaf.value
    if kind == "pointer":
        wanted = f"an array of {slot['pointee']}" if slot["pointee"] else "an array"
        if value is None or (isinstance(value, Array) and _suits(value.type, slot["pointee"])):
            return
    elif kind in ("tensor_map", "e4m3", "e5m2"):
        raise TypeError(f"{leaf.name} of {kernel} is a {kind}, which a Python call cannot pass")
    elif kind == "struct":
        wanted = "a struct, as a dict of its members"
    else:
        real = kind[0] == "f" or kind == "bf16"
        wanted = f"a number ({kind})" if real else f"an integer ({kind})"
        if isinstance(value, int) or (real and isinstance(value, float)):
            return
    got = f"an array of {value.type}" if isinstance(value, Array) else repr(value)
    raise TypeError(f"{leaf.name} of {kernel} must be {wanted}, but is {got}")


def _starts(launch: Json) -> list[int]:
    starts = [0]
    for parameter in launch["code"]["parameters"]:
        starts.append(starts[-1] + -(-parameter["bytes"] // _ALIGNMENT) * _ALIGNMENT)
    return starts


def slots(kernel: str, call: Call, launch: Json) -> Iterator[tuple[Leaf, Json, int]]:
    """Gives each leaf with its layout and its offset. Raises `TypeError` if one does not suit."""
    parameters, arguments = launch["code"]["parameters"], launch["arguments"]
    if len(parameters) != len(arguments):
        raise TypeError(
            f"{kernel} has {len(parameters)} parameters, but `args` lists {len(arguments)}"
        )
    passed = [place for place, each in enumerate(arguments) if not each["tuned_value"]]
    places = dict(zip(dict.fromkeys(leaf.argument for leaf in call.leaves), passed, strict=True))
    starts = _starts(launch)
    for leaf in call.leaves:
        slot = parameters[places[leaf.argument]]
        members = {member["path"]: member for member in slot["members"]}
        if leaf.path and leaf.path not in members:
            raise TypeError(f"{leaf.name} is not among the members that the spec gives {kernel}")
        slot = members[leaf.path] if leaf.path else slot
        _check(kernel, leaf, slot)
        yield leaf, slot, starts[places[leaf.argument]] + slot["offset"]


@functools.cache
def module_of(card: Card, cubin: Path) -> int:
    return card.load(cubin.read_bytes())


def load(kernel: str, call: Call, launch: Json, card: Card, cubin: Path) -> _native.Launch:
    """Returns the launch for calls that are like this one."""
    fields = [
        (leaf.name, offset, *TYPES.get(slot["type"], _ADDRESS))
        for leaf, slot, offset in slots(kernel, call, launch)
    ]
    starts, code = _starts(launch), launch["code"]
    parameters = bytearray(starts[-1])
    for start, slot, argument in zip(starts, code["parameters"], launch["arguments"], strict=False):
        fixed = bytes.fromhex(argument["tuned_value"] or slot["initial"])[: slot["bytes"]]
        parameters[start : start + len(fixed)] = fixed
    function = card.function(
        module_of(card, cubin), code["kernel"], launch["shared_bytes"], math.prod(launch["cluster"])
    )
    return _native.Launch(
        function,
        card.context.value or 0,
        launch["grid"],
        launch["block"],
        launch["cluster"],
        launch["shared_bytes"],
        launch["cooperative"],
        bytes(parameters),
        starts[:-1],
        fields,
    )

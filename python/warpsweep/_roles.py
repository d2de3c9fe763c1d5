"""Finds out what a kernel does with each array of a call, without changing the caller's data."""

import contextlib
from collections.abc import Collection, Iterable

from warpsweep import _native
from warpsweep._arrays import Copy
from warpsweep._call import Call
from warpsweep._driver import Card

ROLES = ("in", "out", "inout", "scratch")

# In every floating type, these bytes are a modest positive number.
_FILLER = 0x3C


def _run(launch: _native.Launch, call: Call, copies: dict[str, Copy], card: Card) -> None:
    launch.run(tuple(copies.get(leaf.word, leaf.given) for leaf in call.leaves))
    card.synchronize()


def observe(
    launch: _native.Launch, call: Call, card: Card, writable: Collection[str]
) -> dict[str, str]:
    """Runs the base on copies of the writable arrays, and returns their roles.

    An output that already holds the right values would let a variant pass that writes nothing. So
    a floating array is also tried with other contents, and is `out` if that makes no difference.
    Integers are not tried so, since they may be indexes.
    """

    def copies(stack: contextlib.ExitStack) -> dict[str, Copy]:
        return {
            name: stack.enter_context(Copy(card, array))
            for name, array in call.arrays.items()
            if name in writable or array.device is None
        }

    roles = {}
    with contextlib.ExitStack() as stack:
        usual = copies(stack)
        _run(launch, call, usual, card)
        for name in writable:
            result = usual[name].array
            roles[name] = "in" if result.equals(call.arrays[name]) else "inout"
            if result.type[0] in "iu" or result.type == "bool":
                continue
            with contextlib.ExitStack() as inner:
                other = copies(inner)
                card.fill(other[name].array.address, _FILLER, result.size)
                was_filler = other[name].array.equals(call.arrays[name])
                _run(launch, call, other, card)
                if not was_filler and other[name].array.equals(result):
                    roles[name] = "out"
    return roles


def joined(roles: Iterable[str]) -> str:
    """Returns the role that suits an array in all of several calls."""
    distinct = set(roles)
    return distinct.pop() if len(distinct) == 1 else "inout"

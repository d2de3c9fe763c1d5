"""Finds the memory and the type of any library's array."""

import ctypes
import enum
import numbers
import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpsweep import _driver, _native

# Maps an element type to its DLPack code and bits.
TYPES = {
    **{f"{kind}{bits}": (code, bits) for code, kind in enumerate("iu") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": (2, bits) for bits in (16, 32, 64)},
    "bf16": (4, 16),
    "bool": (6, 8),
    "e4m3": (10, 8),
    "e5m2": (12, 8),
}
_NAMES = {numbers: name for name, numbers in TYPES.items()}
_FLOAT, _COMPLEX = 2, 5
_NUMPY_CODES = {"i": 0, "u": 1, "f": _FLOAT, "c": _COMPLEX, "b": 6}
_EXTENDED_NUMPY_TYPES = {"bfloat16": "bf16", "float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2"}
_HOST_DEVICES, _CUDA = (1, 3), 2
_LEGACY_STREAM = 1
_CHUNK_BYTES = 1 << 26


class Route(enum.IntEnum):
    """Says how the native module reads a type's objects. argument.h has the same numbers."""

    OTHER, NONE, INTEGER, REAL, EXCHANGE, CAPSULE, OWN = range(7)


@dataclass(frozen=True)
class Array:
    """Describes the memory of `owner`, which keeps it alive."""

    owner: object
    address: int
    size: int
    type: str
    device: int | None  # This is None for the host.
    writable: bool = True

    @property
    def count(self) -> int:
        return self.size * 8 // TYPES[self.type][1]

    def _chunks(self) -> Iterator[bytearray]:
        """Gives the contents in turn. Each chunk is overwritten by the next."""
        chunk = bytearray(min(_CHUNK_BYTES, self.size))
        for start in range(0, self.size, _CHUNK_BYTES):
            del chunk[self.size - start :]
            target = ctypes.addressof(ctypes.c_char.from_buffer(chunk))
            if self.device is None:
                ctypes.memmove(target, self.address + start, len(chunk))
            else:
                _driver.card(self.device).copy(target, self.address + start, len(chunk))
            yield chunk

    def equals(self, other: "Array") -> bool:
        return all(map(operator.eq, self._chunks(), other._chunks()))

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            for chunk in self._chunks():
                file.write(chunk)


class Copy:
    """A copy of an array on a GPU. Leaving its `with` block frees it."""

    def __init__(self, card: _driver.Card, original: Array) -> None:
        self._card, self._original = card, original
        self.array = Array(
            self, card.allocate(original.size), original.size, original.type, card.index
        )
        self.view = (self.array.address, original.size, *TYPES[original.type], card.index)

    def __enter__(self) -> "Copy":
        self._card.copy(self.array.address, self._original.address, self.array.size)
        return self

    def __exit__(self, *_: object) -> None:
        self._card.free(self.array.address)

    def write_back(self) -> None:
        self._card.copy(self._original.address, self.array.address, self.array.size)


def _export(array: Any) -> object:
    """Has a library whose stream is unknown order its work before the default stream's."""
    on_gpu = array.__dlpack_device__()[0] == _CUDA
    return array.__dlpack__(stream=_LEGACY_STREAM) if on_gpu else array.__dlpack__()


def _comes_from(kind: type, package: str) -> bool:
    return any(base.__module__.partition(".")[0] == package for base in kind.__mro__)


def _library_of(kind: type) -> tuple[Callable[[Any], object], Callable[[Any], int] | None]:
    """Returns how to export an array without waiting, and how to find its current stream."""
    if _comes_from(kind, "cupy"):
        stream = sys.modules["cupy"].cuda.get_current_stream
        return operator.methodcaller("__dlpack__", stream=-1), lambda a: stream(a.device.id).ptr
    if _comes_from(kind, "torch"):
        torch = sys.modules["torch"]
        return (
            lambda a: torch.to_dlpack(a.detach()),
            lambda a: torch.cuda.current_stream(a.device).cuda_stream,
        )
    return _export, None


def classify(kind: type) -> tuple[Route, object, object, object]:
    """Returns a type's route, its table or exporter, its stream, and a fallback exporter."""
    if hasattr(kind, "__dlpack__") and not _comes_from(kind, "numpy"):
        exporter, stream = _library_of(kind)
        table = getattr(kind, "__dlpack_c_exchange_api__", None)
        if type(table).__name__ == "PyCapsule":
            return Route.EXCHANGE, table, stream, exporter
        return Route.CAPSULE, exporter, stream, None
    route = Route.OTHER
    if kind is type(None):
        route = Route.NONE
    elif kind is Copy:
        route = Route.OWN
    elif issubclass(kind, numbers.Integral):
        route = Route.INTEGER
    elif issubclass(kind, numbers.Real):
        route = Route.REAL
    return route, None, None, None


_native.set_classifier(classify)


def _type_name(name: str, code: int, bits: int) -> str:
    # A complex number is two floats.
    found = _NAMES.get((_FLOAT, bits // 2) if code == _COMPLEX else (code, bits))
    if found is None:
        raise TypeError(f"{name} has a dtype that is none of {', '.join(TYPES)}; view it as one")
    return found


def is_numpy(value: object) -> bool:
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)


def array_of(name: str, value: Any) -> Array | None:
    """Describes an array, or returns None for anything else. Refuses one that cannot serve."""
    if is_numpy(value):
        dtype, contiguous = value.dtype, value.flags.c_contiguous
        code = _NUMPY_CODES.get(dtype.kind, -1) if dtype.isnative else -1
        kind = _EXTENDED_NUMPY_TYPES.get(dtype.name) or _type_name(name, code, 8 * dtype.itemsize)
        array = Array(value, value.ctypes.data, value.nbytes, kind, None, value.flags.writeable)
    elif described := _native.describe(value):
        address, size, code, bits, place, index, contiguous = described
        if place != _CUDA and place not in _HOST_DEVICES:
            raise ValueError(f"{name} is neither in host memory nor in a CUDA device's own memory")
        device = index if place == _CUDA else None
        array = Array(value, address, size, _type_name(name, code, bits), device)
    else:
        return None
    if not contiguous:
        raise ValueError(f"{name} is not contiguous in C order; pass a contiguous copy of it")
    return array

"""A stand-in for the driver, and arrays that claim to be on a GPU."""

import ctypes
import os
import sys
import types
from dataclasses import dataclass

import numpy

DRIVER = ctypes.CDLL(os.environ["FAKE_DRIVER"], ctypes.RTLD_GLOBAL)


class Config(ctypes.Structure):
    _fields_ = [
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("shared", ctypes.c_uint),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(ctypes.c_uint)),
        ("count", ctypes.c_uint),
    ]


@dataclass
class Launched:
    kernel: str
    grid: list
    block: list
    shared: int
    stream: int | None
    context: int
    first_attribute: list
    values: list


def variable(name):
    return ctypes.c_int.in_dll(DRIVER, name)


def floats_at(address, count):
    return numpy.ctypeslib.as_array((ctypes.c_float * count).from_address(address))


class Gpu:
    """Records the launches. `types` are those of the parameters, and `body` does the work."""

    def __init__(self):
        self.launches, self.types, self.body, self.error = [], [], None, 0
        pointer = ctypes.c_void_p
        kind = ctypes.CFUNCTYPE(
            ctypes.c_int, ctypes.POINTER(Config), ctypes.c_char_p, ctypes.POINTER(pointer), pointer
        )
        self._callback = kind(self._launch)
        pointer.in_dll(DRIVER, "fake_launch").value = ctypes.cast(self._callback, pointer).value

    def _launch(self, config, kernel, parameters, context):
        values = [
            kind.from_buffer_copy(ctypes.string_at(parameters[i], ctypes.sizeof(kind)))
            for i, kind in enumerate(self.types)
        ]
        values = [getattr(value, "value", value) for value in values]
        each = config.contents
        first = each.attributes[:5] if each.count else []
        self.launches.append(
            Launched(
                kernel.decode(),
                each.grid[:],
                each.block[:],
                each.shared,
                each.stream,
                context,
                first,
                values,
            )
        )
        if self.body:
            self.body(*values)
        return self.error


_pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
_pointer_of.restype, _pointer_of.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]


class OnGpu:
    """Exports a copy of a NumPy array as if it were in a GPU's memory."""

    def __init__(self, values, device=0, offset=0):
        values = numpy.asarray(values)
        room = numpy.zeros(values.nbytes + 512, numpy.uint8)
        start = -room.ctypes.data % 256 + offset
        self.host = room[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
        self.host[...] = values
        self.device = types.SimpleNamespace(id=device)

    def __dlpack_device__(self):
        return 2, self.device.id

    def __dlpack__(self, stream=None):
        self.asked_for = stream
        capsule = self.host.__dlpack__()
        (ctypes.c_int * 2).from_address(_pointer_of(capsule, b"dltensor") + 8)[:] = (
            2,
            self.device.id,
        )
        return capsule


class OfCupy(OnGpu):
    __module__ = "cupy"


CUPY_STREAM = types.SimpleNamespace(ptr=0)
sys.modules["cupy"] = types.SimpleNamespace(
    cuda=types.SimpleNamespace(get_current_stream=lambda device: CUPY_STREAM)
)


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)
def _describe(array, out):
    array.kept = OnGpu.__dlpack__(array)
    ctypes.memmove(out, _pointer_of(array.kept, b"dltensor"), 48)
    return 0


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.POINTER(ctypes.c_void_p))
def _current_stream(kind, device, out):
    out[0] = 7000 + device
    return 0


_TABLE = (ctypes.c_void_p * 7)(
    1, 0, 0, 0, 0, *(ctypes.cast(f, ctypes.c_void_p) for f in (_describe, _current_stream))
)
_NAME = b"dlpack_exchange_api"
_new_capsule = ctypes.pythonapi.PyCapsule_New
_new_capsule.restype, _new_capsule.argtypes = (
    ctypes.py_object,
    [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p],
)


class WithTable(OnGpu):
    """Offers DLPack's table of functions, as PyTorch does."""

    __dlpack_c_exchange_api__ = _new_capsule(_TABLE, _NAME, None)

    def __dlpack__(self, stream=None):
        raise AssertionError("the table is quicker")

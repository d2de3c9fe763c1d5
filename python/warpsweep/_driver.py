"""Calls NVIDIA's driver for all but the launch itself. Importing this does not load the driver."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

from warpsweep._errors import Error

# These numbers are those of cuda.h.
_SM_COUNT, _MAJOR, _MINOR = 16, 75, 76
_MAX_DYNAMIC_SHARED_BYTES, _NON_PORTABLE_CLUSTERS = 8, 14
_PORTABLE_CLUSTER_BLOCKS = 8
_HANDLE_BYTES = 64


@functools.cache
def _library() -> ctypes.CDLL | None:
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    return library if library.cuInit(0) == 0 else None


def available() -> bool:
    """Says whether this machine has a GPU that the driver can open."""
    return _library() is not None


def _call(name: str, *arguments: object) -> None:
    library = _library()
    if library is None:
        raise Error("there is no GPU here; `Kernel.tune` with server= tunes on another machine")
    if code := getattr(library, name)(*arguments):
        text = ctypes.c_char_p()
        library.cuGetErrorName(code, byref(text))
        raise Error(f"{name} has failed with {(text.value or b'an unknown error').decode()}")


def _number(name: str, *arguments: object) -> int:
    number = c_int()
    _call(name, byref(number), *arguments)
    return number.value


def current_index() -> int:
    """Returns the GPU of this thread's context, or else the first."""
    context = c_void_p()
    _call("cuCtxGetCurrent", byref(context))
    return _number("cuCtxGetDevice") if context else 0


class Card:
    """One GPU and its primary context, which is the one that PyTorch and CuPy use."""

    def __init__(self, index: int) -> None:
        device = _number("cuDeviceGet", index)
        name, uuid = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        _call("cuDeviceGetName", name, len(name), device)
        _call("cuDeviceGetUuid_v2", uuid, device)
        major, minor, self.sm_count = (
            _number("cuDeviceGetAttribute", each, device) for each in (_MAJOR, _MINOR, _SM_COUNT)
        )
        self.index, self.model, self.uuid = index, name.value.decode(), uuid.raw.hex()
        self.arch, self.driver = f"sm_{major}{minor}", _number("cuDriverGetVersion")
        self.context = c_void_p()
        _call("cuDevicePrimaryCtxRetain", byref(self.context), device)

    @contextlib.contextmanager
    def _current(self) -> Iterator[None]:
        _call("cuCtxPushCurrent_v2", self.context)
        try:
            yield
        finally:
            _call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def _do(self, name: str, *arguments: object) -> None:
        with self._current():
            _call(name, *arguments)

    def load(self, cubin: bytes) -> int:
        """Loads a module for as long as the process lives."""
        module = c_void_p()
        self._do("cuModuleLoadData", byref(module), cubin)
        return module.value or 0

    def function(self, module: int, name: str, shared_bytes: int, cluster_blocks: int) -> int:
        """Finds a kernel, and allows it so much dynamic shared memory and such a cluster."""
        function, allowed = c_void_p(), c_int()
        self._do("cuModuleGetFunction", byref(function), c_void_p(module), name.encode())
        self._do("cuFuncGetAttribute", byref(allowed), _MAX_DYNAMIC_SHARED_BYTES, function)
        if shared_bytes > allowed.value:
            self._do("cuFuncSetAttribute", function, _MAX_DYNAMIC_SHARED_BYTES, shared_bytes)
        if cluster_blocks > _PORTABLE_CLUSTER_BLOCKS:
            self._do("cuFuncSetAttribute", function, _NON_PORTABLE_CLUSTERS, 1)
        return function.value or 0

    def variable(self, module: int, name: str) -> tuple[int, int]:
        """Returns the address and the size of a module's variable."""
        address, size = c_uint64(), c_size_t()
        self._do(
            "cuModuleGetGlobal_v2", byref(address), byref(size), c_void_p(module), name.encode()
        )
        return address.value, size.value

    def allocate(self, size: int) -> int:
        address = c_uint64()
        self._do("cuMemAlloc_v2", byref(address), c_size_t(max(size, 1)))
        return address.value

    def free(self, address: int) -> None:
        self._do("cuMemFree_v2", c_uint64(address))

    def share(self, address: int) -> tuple[bytes, int]:
        """Returns another process's handle for the address's allocation, and the offset in that."""
        base, handle = c_uint64(), ctypes.create_string_buffer(_HANDLE_BYTES)
        self._do("cuMemGetAddressRange_v2", byref(base), None, c_uint64(address))
        self._do("cuIpcGetMemHandle", handle, base)
        return handle.raw, address - base.value

    def copy(self, target: int, source: int, size: int) -> None:
        """Copies between any two places, after all the work on this GPU, and waits for it."""
        self.synchronize()
        self._do("cuMemcpy", c_uint64(target), c_uint64(source), c_size_t(size))
        self.synchronize()

    def fill(self, address: int, byte: int, size: int) -> None:
        self._do("cuMemsetD8_v2", c_uint64(address), ctypes.c_ubyte(byte), c_size_t(size))
        self.synchronize()

    def synchronize(self) -> None:
        self._do("cuCtxSynchronize")

    def is_capturing(self, stream: int) -> bool:
        status = c_int()
        self._do("cuStreamIsCapturing", c_void_p(stream), byref(status))
        return status.value != 0


@functools.cache
def card(index: int) -> Card:
    return Card(index)

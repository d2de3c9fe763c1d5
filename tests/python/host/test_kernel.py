import ctypes
import dataclasses
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import fakes
import numpy
import pytest
from fakes import OfCupy, OnGpu, WithTable

import warpsweep

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SOURCE = """#include "factor.h"
__global__ void scale(float* y, const float* x, float a, int n) {
  for (int k = 0, i = blockIdx.x * tpb * ipt + threadIdx.x; k < ipt && i < n; ++k, i += tpb)
    y[i] = FACTOR * a * x[i];
}"""
X = numpy.arange(1000, dtype=numpy.float32)


def make(**changes):
    settings = {
        "args": ["y", "x", "a", "n"],
        "key": ["n"],
        "params": {"tpb": "64:128:64", "ipt": [1, 4]},
        "block": "tpb",
        "grid": "ceil_div(n, tpb * ipt)",
        "progress": False,
    }
    return warpsweep.Kernel("scale.cu", "scale", **settings | changes)


def spec_of(job):
    return tomllib.loads(next(job.glob("*.toml")).read_text())


def body(y, x, a, n):
    fakes.floats_at(y, n)[:] = a * fakes.floats_at(x, n)


@pytest.fixture(autouse=True)
def scale(places, gpu, jobs, monkeypatch):
    Path("scale.cu").write_text(SOURCE)
    Path("factor.h").write_text("#define FACTOR 1\n")
    gpu.types = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_float, ctypes.c_int]
    gpu.body = body
    monkeypatch.setenv("FAKE_WINNERS", "tpb_128.ipt_4")


def test_a_call_tunes_once_on_its_own_data_and_then_only_launches(gpu, jobs, monkeypatch):
    # The output already holds the answer, so only poisoning it can catch an idle variant.
    kernel, x, y = make(), OnGpu(X), OnGpu(2.5 * X)
    kernel(y, x, 2.5, 1000)
    [job] = jobs()
    spec = spec_of(job)
    assert {name: each["role"] for name, each in spec["buffers"].items()} == {"y": "out", "x": "in"}
    assert spec["args"] == ["y", "x", "f32(2.5)", "i32(1000)"]
    assert (job / "x-0.bin").read_bytes() == X.tobytes()
    assert [(each.key, each.params) for each in kernel.winners] == [
        ({"n": 1000}, {"tpb": 128, "ipt": 4})
    ]
    assert list(kernel.jobs[0].to_pandas().columns[:3]) == ["variant", "ipt", "tpb"]
    assert "srcdoc" in kernel.jobs[0]._repr_html_()
    assert not Path(os.environ["WARPSWEEP_DB"]).exists()

    # Neither this object nor a new one runs a program again.
    monkeypatch.setenv("WARPSWEEP_PROGRAM", "/nowhere")
    for each, a in ((kernel, 3), (make(), numpy.float32(4))):
        each(y, x, a, 1000)
        assert (gpu.launches[-1].grid, gpu.launches[-1].block) == ([2, 1, 1], [128, 1, 1])
        assert (y.host == a * X).all()
    kernel(y, n=1000, a=5.0, x=x)
    assert y.host[1] == 5

    # The array's library gives the stream, and one that cannot is asked to order its work.
    assert (gpu.launches[-1].stream, gpu.launches[-1].context, x.asked_for) == (None, 100, 1)
    fakes.CUPY_STREAM.ptr = 1234
    kernel(OfCupy(X), OfCupy(X), 1.0, 1000)
    kernel(WithTable(X), WithTable(X), 1.0, 1000)
    assert [each.stream for each in gpu.launches[-2:]] == [1234, 7000]

    out = numpy.zeros_like(X)
    kernel(out, X, 2.0, 1000)
    assert (out == 2 * X).all()
    out.flags.writeable = False
    with pytest.raises(ValueError, match="writes y, which is read-only"):
        kernel(out, X, 3.0, 1000)

    gpu.error = 1
    with pytest.raises(RuntimeError, match="CUDA_ERROR_FAKE"):
        kernel(y, x, 1.0, 1000)


def test_another_key_card_alignment_option_or_header_misses(jobs):
    make().tune([(OnGpu(X), OnGpu(X), 2.0, 1000)])
    strict = make(on_miss="raise")
    strict(OnGpu(X), OnGpu(X), 2.0, 1000)
    for kernel, y, x, n in (
        (strict, OnGpu(X), OnGpu(X), 999),
        (strict, OnGpu(X, device=1), OnGpu(X, device=1), 1000),
        (strict, OnGpu(X), OnGpu(X, offset=4), 1000),
        (make(on_miss="raise", options="-use_fast_math"), OnGpu(X), OnGpu(X), 1000),
        (make(on_miss="raise", reference=print), OnGpu(X), OnGpu(X), 1000),
    ):
        with pytest.raises(warpsweep.NotTuned):
            kernel(y, x, 2.0, n)
    Path("factor.h").write_text("#define FACTOR 2\n")
    with pytest.raises(warpsweep.NotTuned, match="{'n': 1000} on Fake H100"):
        make(on_miss="raise")(OnGpu(X), OnGpu(X), 2.0, 1000)
    fakes.variable("fake_capturing").value = 1
    with pytest.raises(warpsweep.NotTuned, match="capture"):
        make()(WithTable(X), WithTable(X), 2.0, 1000)
    assert len(jobs()) == 1


def test_wrong_arguments_are_named():
    kernel, x = make(on_miss="base"), OnGpu(X)
    kernel(x, x, 1.0, 1000)
    strided = OnGpu(X)
    strided.host = strided.host[::2]
    for arguments, error, words in (
        ((x, x, 1.0), TypeError, "takes 4 arguments (y, x, a, n), but got 3"),
        (
            (x, OnGpu(X.astype("f8")), 1.0, 1000),
            TypeError,
            "x of scale must be an array of f32, but is an array of f64",
        ),
        ((x, strided, 1.0, 1000), ValueError, "x is not contiguous"),
        ((x, OnGpu(X, device=1), 1.0, 1000), ValueError, "y on cuda:0, x on cuda:1"),
        ((x, x, "1", 1000), TypeError, "a is a str"),
        ((x, x, 1.0, x), TypeError, "n is in the key"),
        ((x, x, 1.0, 2**31), OverflowError, "n does not fit the kernel's parameter, which is i32"),
    ):
        with pytest.raises(error, match=re.escape(words)):
            kernel(*arguments)
    with pytest.raises(TypeError, match="no argument 'bugdet'"):
        make(bugdet=3)


def test_shapes_share_a_job_and_ship_in_a_file(gpu, jobs, monkeypatch, tmp_path):
    monkeypatch.setenv("FAKE_WINNERS", "tpb_128.ipt_1 tpb_64.ipt_4")
    settings = {
        "grid": lambda p: -(-p.n // (p["tpb"] * p.ipt)),
        "constraints": lambda p: p.tpb * p.ipt < 512,
        "reference": lambda y, x, a, n: a * x,
    }
    kernel = make(**settings)
    calls = [
        (numpy.ones(n, "f4"), X[:n].copy(), a, n)
        for n, a in ((500, 2.0), (1000, float("inf")), (500, 2.0))
    ]
    with numpy.errstate(invalid="ignore"):
        assert len(kernel.tune(calls)) == 1
    assert kernel.tune(calls) == []
    assert (calls[0][0] == 1).all()
    [job] = jobs()
    assert (job / "y-0.expected").read_bytes() == (2 * X[:500]).tobytes()
    assert warpsweep.space(next(job.glob("*.toml"))).valid == 3
    kernel.save("scale.ws")

    # The application's machine has another cache, no header and no compiler.
    monkeypatch.setenv("WARPSWEEP_PYTHON_CACHE", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("WARPSWEEP_ON_MISS", "base")
    Path("factor.h").write_text("#error no compiler may read this\n")
    with pytest.raises(warpsweep.BadInput, match="no compiler may read this"):
        make(**settings, winners="scale.ws")(OnGpu(X), OnGpu(X), 1.0, 500)
    Path("factor.h").unlink()
    shipped = make(**settings, winners="scale.ws")
    for n in (500, 1000, 700):
        shipped(OnGpu(X), OnGpu(X), 1.0, n)
    assert [(each.grid[0], each.block[0]) for each in gpu.launches[-3:]] == [
        (4, 128),
        (4, 64),
        (11, 64),
    ]
    Path("scale.ws").write_bytes(Path("scale.ws").read_bytes()[:-99])
    with pytest.raises(warpsweep.BadInput, match="no whole file"):
        make(winners="scale.ws")


def test_structs_and_every_kind_of_number_reach_the_kernel(gpu, jobs, monkeypatch):
    class View(ctypes.Structure):
        _fields_ = [
            ("scale", ctypes.c_double),
            ("data", ctypes.c_void_p),
            ("sides", ctypes.c_short * 2),
            ("usual", ctypes.c_int),
        ]

    @dataclasses.dataclass
    class Given:
        data: object
        sides: list
        scale: float = 0.5

    monkeypatch.setenv("FAKE_WINNERS", "T_8")
    kernel = warpsweep.Kernel(
        """#include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <string>
        struct View { double scale; int* data; short sides[2]; int usual = 77; };
        template <int T> __global__ void k(View v, __half h, __nv_bfloat16 b, bool f,
                                           unsigned long u, int t, void* p) {}""",
        "k<T>",
        args=["v", "h", "b", "f", "u", "i32(3 * T)", "p"],
        key=["v.sides[0]"],
        params={"T": [4, 8]},
        grid=["v_sides_0", 2],
        block=32,
        cluster=[1, 2],
        shared="T * 10000",
        roles={"v.data": "inout"},
        progress=False,
    )
    gpu.body = None
    gpu.types = [
        View,
        ctypes.c_uint16,
        ctypes.c_uint16,
        ctypes.c_bool,
        ctypes.c_uint64,
        ctypes.c_int,
        ctypes.c_void_p,
    ]
    data = OnGpu(numpy.zeros(4, "i4"))
    kernel(Given(data, [5, -6]), 1.5, 1.5, True, 1, None)
    kernel(Given(data, [5, -7]), -2, 1.005, numpy.True_, 2**64 - 1, None)
    last = gpu.launches[-1]
    view = last.values[0]
    assert (view.scale, view.data, view.sides[:], view.usual) == (
        0.5,
        data.host.ctypes.data,
        [5, -7],
        77,
    )
    assert last.values[1:] == [0xC000, 0x3F81, True, 2**64 - 1, 24, None]
    assert (last.grid, last.shared, last.first_attribute[2:]) == ([5, 2, 1], 80000, [1, 2, 1])
    assert fakes.variable("fake_shared_bytes").value == 80000
    [job] = jobs()
    assert spec_of(job)["compiler"] == "nvcc"


def test_an_existing_spec_is_called_by_its_axes(gpu, jobs, root, monkeypatch):
    monkeypatch.setenv("FAKE_WINNERS", "block_size_x_128.items_4")
    kernel = warpsweep.Kernel.from_spec(root / "examples/saxpy/saxpy.toml", progress=False)
    kernel(OnGpu(X), OnGpu(X), 2.0, 1000)
    assert gpu.launches[-1].grid == [2, 1, 1]
    assert "--sizes=1000" in (jobs()[0] / "flags").read_text()
    with pytest.raises(ValueError, match="aligned to 256"):
        kernel(OnGpu(X, offset=16), OnGpu(X), 2.0, 1000)
    with pytest.raises(warpsweep.BadInput, match="more than one kernel's launch"):
        warpsweep.Kernel.from_spec(root / "examples/launcher/softmax.toml")


def test_a_servers_winner_is_refused_unless_its_compiler_is_here(jobs, monkeypatch):
    monkeypatch.setenv("FAKE_TOOLS", '{"nvrtc": "13.9.1"}')
    with pytest.raises(warpsweep.Error, match="the worker has nvrtc 13.9.1"):
        make(server="tls://fleet:7421", token="secret")(OnGpu(X), OnGpu(X), 2.0, 1000)
    flags = (jobs()[0] / "flags").read_text()
    assert "--gpu=Fake H100" in flags and "--token" not in flags and flags.endswith(" secret")


def test_processes_that_start_together_tune_once(jobs):
    program = """import test_kernel as t
t.make(roles={"y": "out"})(t.OnGpu(t.X), t.OnGpu(t.X), 2.0, 1000)"""
    variables = {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}
    processes = [subprocess.Popen([sys.executable, "-c", program], env=variables) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(jobs()) == 1


def test_ctrl_c_stops_the_job_and_leaves_no_data(jobs, monkeypatch):
    def interrupt():
        while not any((job / "flags").exists() for job in jobs()):
            time.sleep(0.02)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    monkeypatch.setenv("FAKE_SECONDS", "600")
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        make()(OnGpu(X), OnGpu(X), 2.0, 1000)
    signal.signal(signal.SIGINT, usual)
    assert not list(Path(os.environ["WARPSWEEP_PYTHON_CACHE"]).glob("*/*"))


def test_a_large_array_is_lent_to_a_local_job_if_the_driver_can_share_it(jobs):
    x, y = OnGpu(numpy.ones(5 << 20, "f4"), offset=16), OnGpu(X)
    make()(y, x, 2.5, 1000)
    size, offset, base = numpy.fromfile(jobs()[0] / "x-0.bin", "u8")[2:5]
    assert (size, offset, base + offset) == (20 << 20, 16, x.host.ctypes.data)

    make().tune([(OnGpu(X), x, 2.5, 999)], server="elsewhere:1")
    fakes.variable("fake_shares").value = 0
    make()(OnGpu(X), x, 2.5, 998)
    assert [(job / "x-0.bin").stat().st_size for job in jobs()] == [96, 20 << 20, 20 << 20]

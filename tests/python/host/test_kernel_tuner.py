import ctypes
import json
from pathlib import Path

import fakes
import numpy
import pytest

from warpsweep import kernel_tuner

SOURCE = """__constant__ float weight[2];
__global__ void add(float* c, float* a, int n) {
  static_assert(kernel_tuner == 1 && block_size_y == 1 && grid_size_x > 0, "");
  const int i = blockIdx.x * block_size_x + threadIdx.x;
#pragma unroll loop_unroll_factor_k
  for (int k = 0; k < tile; ++k)
    if (i * tile + k < n) c[i * tile + k] = a[i * tile + k] + weight[0];
}"""
A = numpy.arange(500, dtype=numpy.float32)
ARGUMENTS = [numpy.zeros_like(A), A, numpy.int32(500)]


def tune(blocks, **more):
    return kernel_tuner.tune_kernel(
        "add",
        SOURCE,
        500,
        ARGUMENTS,
        {"block_size_x": numpy.array(blocks), "tile": [1, 2], "loop_unroll_factor_k": [0]},
        grid_div_x=["block_size_x", lambda p: p["tile"]],
        restrictions=lambda block_size_x, tile: block_size_x * tile != 128,
        answer=[A + 1, None, None],
        cmem_args={"weight": numpy.ones(2, "f4")},
        metrics={"twice": lambda p: 2 * p["time"], "thrice": "3 * time"},
        cache="add",
        quiet=True,
        **more,
    )


def test_results_have_the_metrics_and_a_cache_spares_what_it_holds(jobs):
    results, environment = tune([32, 64, 2048])
    assert sorted((row["block_size_x"], row["tile"]) for row in results) == [
        (32, 1),
        (32, 2),
        (64, 1),
    ]
    assert all(
        row["twice"] == 2 * row["time"] and row["thrice"] == 3 * row["time"] for row in results
    )
    assert environment["best_config"]["time"] == min(row["time"] for row in results)
    assert (jobs()[0] / "answer0.bin").read_bytes() == (A + 1).tobytes()
    assert len(json.loads(Path("add.json").read_text())["cache"]) == 3

    assert tune([32, 64, 2048])[0] == results
    assert len(jobs()) == 1
    more = tune([32, 64, 256])[0]
    assert more[:3] == results and [row["block_size_x"] for row in more[3:]] == [256, 256]


@pytest.mark.parametrize("name", ["verify", "observers", "texmem_args", "simulation_mode"])
def test_what_is_not_supported_is_refused_by_name(name):
    with pytest.raises(NotImplementedError, match=name):
        tune([32], **{name: True})


def test_run_kernel_returns_changed_copies(gpu):
    gpu.types = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int]
    gpu.body = lambda c, a, n: numpy.copyto(fakes.floats_at(c, n), fakes.floats_at(a, n))
    params = {"block_size_x": 64, "tile": 1, "loop_unroll_factor_k": 2}
    results = kernel_tuner.run_kernel("add", SOURCE, 500, ARGUMENTS, params)
    assert (results[0] == A).all() and not ARGUMENTS[0].any()
    assert gpu.launches[0].grid == [8, 1, 1]


def test_an_empty_array_is_named(gpu):
    params = {"block_size_x": 64, "tile": 1, "loop_unroll_factor_k": 2}
    with pytest.raises(ValueError, match="arg1 is an empty array"):
        kernel_tuner.run_kernel("add", SOURCE, 500, [ARGUMENTS[0], A[:0], ARGUMENTS[2]], params)


def test_the_helpers_pass_over_failed_rows():
    rows = [{"n": 1, "time": "CompilationFailedConfig"}, {"n": 2, "time": 0.5}, {"n": 3, "time": 2}]
    assert kernel_tuner.util.get_best_config(rows, "time") == rows[1]
    assert kernel_tuner.util.get_best_config(rows, "time", True) == rows[2]
    with pytest.raises(ValueError, match="no result has a number for time"):
        kernel_tuner.util.get_best_config(rows[:1], "time")
    assert kernel_tuner.util.get_config_string(rows[1], units={"time": "ms"}) == "n=2, time=0.500ms"

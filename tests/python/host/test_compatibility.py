"""Holds the package to each release. WARPSWEEP_FREEZE=VERSION first adds to that folder."""

import ctypes
import inspect
import json
import os
from pathlib import Path

import numpy
import pytest
from fakes import OnGpu

import warpsweep
from warpsweep import kernel_tuner

RELEASES = Path(__file__).parents[2] / "compatibility"
NEW = [RELEASES / version for version in os.environ.get("WARPSWEEP_FREEZE", "").split()]
FROZEN = sorted({*NEW, *(path.parent for path in RELEASES.glob("*/python.json"))})

SOURCE = """__global__ void scale(float* y, const float* x, float a, int n) {
  if (const int i = blockIdx.x * tpb + threadIdx.x; i < n) y[i] = a * x[i];
}"""


def parameters_of(function):
    return [
        {"name": each.name, "kind": each.kind.name, "required": is_required(each)}
        for each in inspect.signature(function).parameters.values()
    ]


def is_required(parameter):
    return parameter.default is parameter.empty and not parameter.kind.name.startswith("VAR_")


def describe(name, thing):
    """Yields each public name within `thing`, with its parameters and its base classes."""
    entry = {"parameters": [], "bases": []}
    members = []
    if inspect.ismodule(thing):
        own = [each for each in vars(thing) if each.startswith("get_")]
        members = getattr(thing, "__all__", own)
    elif inspect.isclass(thing):
        entry["bases"] = [base.__name__ for base in thing.__mro__ if base.__name__[0] != "_"]
        members = [each for each in vars(thing) if each[0] != "_" or each == "__init__"]
    elif inspect.isroutine(thing):
        entry["parameters"] = parameters_of(thing)
    yield name, entry
    for member in members:
        yield from describe(f"{name}.{member}", getattr(thing, member))


def breaks(old, new):
    """Yields the names whose callers would no longer work."""

    def by_place(parameters):
        return [each["name"] for each in parameters if each["kind"].startswith("POSITIONAL")]

    def required(parameters):
        return {each["name"] for each in parameters if each["required"]}

    for name, was in old.items():
        if name not in new:
            yield name
            continue
        before, now = was["parameters"], new[name]["parameters"]
        if not (
            set(was["bases"]) <= set(new[name]["bases"])
            and {each["name"] for each in before} <= {each["name"] for each in now}
            and by_place(now)[: len(by_place(before))] == by_place(before)
            and required(now) <= required(before)
        ):
            yield name


@pytest.mark.parametrize(
    ("changed", "broken"),
    [
        (lambda a, b=1, c=2, *, d=3: 0, False),
        (lambda b, a=1, *, d=3: 0, True),
        (lambda a, b, *, d=3: 0, True),
        (lambda a, b=1: 0, True),
    ],
)
def test_the_check_tells_additions_from_breaks(changed, broken):
    old = dict(describe("f", lambda a, b=1, *, d=3: 0))
    assert list(breaks(old, dict(describe("f", changed)))) == (["f"] if broken else [])


@pytest.mark.parametrize("release", FROZEN, ids=lambda path: path.name)
def test_every_name_and_parameter_stays(release):
    now = dict([*describe("warpsweep", warpsweep), *describe("kernel_tuner", kernel_tuner)])
    if release in NEW:
        (release / "python.json").write_text(json.dumps(now) + "\n")
    assert list(breaks(json.loads((release / "python.json").read_text()), now)) == []


@pytest.mark.parametrize("release", FROZEN, ids=lambda path: path.name)
def test_a_saved_file_launches_its_winner(release, gpu, jobs, monkeypatch, tmp_path):
    def make(**more):
        settings = {"args": ["y", "x", "a", "n"], "key": ["n"], "params": {"tpb": [64, 128]}}
        return warpsweep.Kernel(
            SOURCE, "scale", **settings, block="tpb", grid="ceil_div(n, tpb)", **more
        )

    gpu.types = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_float, ctypes.c_int]
    x = numpy.ones(1000, numpy.float32)
    if release in NEW:
        monkeypatch.setenv("FAKE_WINNERS", "tpb_128")
        kernel = make(roles={"y": "out"}, progress=False)
        kernel.tune([(x.copy(), x, 2.0, 1000)])
        kernel.save(release / "scale.ws")
        monkeypatch.setenv("WARPSWEEP_PYTHON_CACHE", str(tmp_path / "elsewhere"))
    kernel = make(roles={"y": "out"}, winners=release / "scale.ws", on_miss="raise")
    kernel(OnGpu(x), OnGpu(x), 2.0, 1000)
    assert (gpu.launches[-1].grid[0], gpu.launches[-1].block[0]) == (8, 128)

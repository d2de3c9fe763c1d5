"""These tests need a GPU and PyTorch, and skip without them."""

import re
from pathlib import Path

import numpy
import pytest

import warpsweep
from warpsweep import _driver, kernel_tuner

pytestmark = pytest.mark.skipif(not _driver.available(), reason="there is no GPU")

MANUAL = Path(__file__).parents[3] / "docs/python.md"
SOURCE = """__global__ void scale(float* y, const float* x, float a, int n) {
  const int i = blockIdx.x * tpb + threadIdx.x;
  if (i < n && !(idle && i > 0)) y[i] = a * x[i];
}"""


@pytest.fixture(scope="module", autouse=True)
def places(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WARPSWEEP_PYTHON_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def make(**more):
    params = {"tpb": [32, 256], "idle": [0, 1]}
    args = ["y", "x", "a", "n"]
    return warpsweep.Kernel(
        SOURCE,
        "scale",
        args=args,
        key=["n"],
        params=params,
        block="tpb",
        grid="ceil_div(n, tpb)",
        **more,
    )


def test_the_tutorial_runs(torch):
    tutorial = MANUAL.read_text().partition("## The service")[0]
    Path("scale.cu").write_text(re.search(r"```cuda\n(.*?)```", tutorial, re.DOTALL)[1])
    names = {}
    for code in re.findall(r"```python\n(.*?)```", tutorial, re.DOTALL):
        exec(code, names)
    assert torch.equal(names["y"], 2.5 * names["x"])


def test_a_variant_that_writes_nothing_fails_though_the_output_is_right_already(torch):
    x = torch.rand(1 << 22, device="cuda")
    y, kernel = 2 * x, make()
    kernel(y, x, 2.0, x.numel())
    assert kernel.jobs[0].failed == 2
    assert kernel.winners[0].params == {"tpb": 256, "idle": 0}


def test_a_call_follows_the_stream_into_a_graph_and_into_torch_compile(torch):
    x = torch.rand(1 << 22, device="cuda")
    y, kernel = torch.empty_like(x), make()
    kernel(y, x, 2.0, x.numel())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernel(y, x, 3.0, x.numel())
    assert torch.equal(y, 2 * x)
    graph.replay()
    assert torch.equal(y, 3 * x)

    operator = kernel.as_operator("tests::scale", example=(y, x, 1.0, 1), mutates=["y"])

    @torch.compile(fullgraph=True)
    def model(x):
        y = torch.empty_like(x)
        operator(y, x, 4.0, x.numel())
        return y + 1

    assert torch.equal(model(x), 4 * x + 1)


def test_large_tensors_reach_the_worker_whole_and_stay_unchanged(torch):
    x = torch.rand(1 << 24, device="cuda")[1024:]
    y, before = torch.zeros_like(x), x.clone()
    kernel = make(reference=lambda y, x, a, n: a * x)
    kernel.tune([(y, x, 2.0, x.numel())])
    assert kernel.jobs[0].failed == 2
    assert torch.equal(x, before) and not y.any()


def test_cupy_and_numpy_arrays_work():
    cupy = pytest.importorskip("cupy")
    kernel, x = make(), numpy.arange(1 << 22, dtype="f4")
    y = numpy.zeros_like(x)
    kernel(y, x, 2.0, x.size)
    assert (y == 2 * x).all()
    with cupy.cuda.Stream(non_blocking=True):
        there = cupy.asarray(x)
        kernel(there, there, 3.0, x.size)
        assert (there.get() == 3 * x).all()


def test_kernel_tuners_calls_work():
    x = numpy.arange(1 << 20, dtype="f4")
    arguments = [numpy.zeros_like(x), x, numpy.float32(2), numpy.int32(x.size)]
    common, names = ("scale", SOURCE, x.size, arguments), {"block_size_names": ["tpb"]}
    answer = kernel_tuner.run_kernel(*common, {"tpb": 64, "idle": 0}, **names)[0]
    assert (answer == 2 * x).all()
    results, _ = kernel_tuner.tune_kernel(
        *common, {"tpb": [64, 128], "idle": [0, 1]}, answer=[answer, None, None, None], **names
    )
    assert sorted(row["idle"] for row in results if isinstance(row["time"], float)) == [0, 0]

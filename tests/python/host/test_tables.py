import itertools
import math
import random
from pathlib import Path

import pytest

from warpsweep._source import Source, space_of
from warpsweep._tables import Table

VALUES = {
    "a": [1, 2, 3, 5, 8, 13, 21],
    "b": [0, -4, 6, 7, 9],
    "t": ["float", "int"],
    "f": [True, False],
}


@pytest.mark.parametrize("seed", range(5))
def test_a_listed_condition_allows_what_its_function_does(seed):
    rows = list(itertools.product(*VALUES.values()))
    rng = random.Random(seed)
    allowed = {row for row in rows if row[0] == 1 or rng.random() < 0.4}

    def function(p):
        return p.a == 1 or (p.a, p["b"], p.t, p.f) in allowed

    condition = Table("it", function, VALUES).condition()
    assert space_of({"params": VALUES, "constraints": [condition]})["valid"] == len(allowed)
    assert all(
        eval(condition, dict(zip(VALUES, row, strict=True))) == (row in allowed) for row in rows
    )


def test_sizes_are_whole_and_few_enough():
    x, y = Table("grid", lambda p: (math.ceil(100 / p.a), 2), VALUES).sizes()
    assert (eval(x, {"a": 8}), y) == (13, "2")
    with pytest.raises(TypeError, match="grid must give whole numbers, but gave 0.5"):
        Table("grid", lambda p: p.a / 2, VALUES).sizes()
    with pytest.raises(KeyError, match="m is neither"):
        Table("grid", lambda p: p["m"], VALUES)
    with pytest.raises(ValueError, match="write it as a string"):
        Table("grid", lambda p: p.a + p.b, {"a": range(1000), "b": range(1000)})


def test_paths_in_options_stay_relative_to_the_current_folder(tmp_path):
    keys = Source.of("__global__ void k() {}", "-Iinc -isystem 'a b' -DI=1").keys(tmp_path)
    here = Path.cwd()
    assert keys["options"] == f"-I{here}/inc -isystem '{here}/a b' -DI=1 -I{here}"

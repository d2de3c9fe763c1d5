"""Writes the spec that Kernel Tuner's arguments describe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpsweep._arrays import Array, array_of
from warpsweep._source import Source
from warpsweep._tables import Config, Table, literal

Json = dict[str, Any]

_MOST_THREADS = 1024
_USUAL_BLOCK = (256, 1, 1)
_NUMPY_RTOL = 1e-5  # Kernel Tuner compares with numpy.allclose.


def refuse(what: str, instead: str = "") -> NotImplementedError:
    return NotImplementedError(
        f"warpsweep.kernel_tuner does not support {what}" + (instead and f"; {instead}")
    )


def plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


@dataclass
class Problem:
    """Holds the arguments that `tune_kernel` and `run_kernel` share, under their names there."""

    kernel_name: str
    kernel_source: Any
    problem_size: Any
    arguments: Sequence[Any]
    tune_params: dict[str, list[Any]]
    grid_div: Sequence[Any]
    block_size_names: Sequence[str] | None
    smem_args: Mapping[str, Any] | None
    cmem_args: Mapping[str, Any] | None
    compiler_options: Sequence[str] | None

    def size(self, what: str, given: Any) -> list[str]:
        if callable(given):
            return Table(what, given, self.tune_params).sizes()
        sides = given if isinstance(given, list | tuple) else [given]
        return [side if isinstance(side, str) else literal(plain(side)) for side in sides]

    def _block(self) -> list[str]:
        names = [*(self.block_size_names or [])]
        names += [f"block_size_{axis}" for axis in "xyz"[len(names) :]]
        return [name if name in self.tune_params else "" for name in names]

    def _grid(self) -> list[str]:
        sides = [*self.size("problem_size", self.problem_size), "1", "1"][:3]
        grid = []
        for side, block, divisors in zip(sides, self._block(), self.grid_div, strict=True):
            if divisors is None:
                divisors = [block] if block else []
            listed = divisors if isinstance(divisors, list | tuple) else [divisors]
            factors = [f"int({self.size('a grid divisor', each)[0]})" for each in listed]
            grid.append(f"ceil_div(int({side}), {' * '.join(factors) or 1})")
        return grid

    def condition(self, restriction: Any) -> str:
        if isinstance(restriction, str):
            return restriction
        if not hasattr(restriction, "__code__"):
            raise refuse(
                f"a restriction of the type {type(restriction).__name__}",
                "use a string or a lambda",
            )
        code = restriction.__code__
        names = code.co_varnames[: code.co_argcount]

        def by_name(config: Config) -> object:
            return restriction(*(config[name] for name in names))

        named = set(names) <= self.tune_params.keys()
        function: Callable[[Config], object] = by_name if named else restriction
        return Table("a restriction", function, self.tune_params).condition()

    def _source(self, scratch: Path) -> Json:
        given = self.kernel_source
        if isinstance(given, list | tuple) and len(given) == 1:
            given = given[0]
        if callable(given) or isinstance(given, list | tuple):
            raise refuse(
                "a kernel_source that is a function or several files", "use macros, and #include"
            )
        return Source.of(given, self.compiler_options or ()).keys(scratch)

    def arrays(self) -> dict[str, Array]:
        found = {
            f"arg{place}": array_of(f"argument {place}", each)
            for place, each in enumerate(self.arguments)
        }
        return {name: array for name, array in found.items() if array is not None}

    def symbols(self) -> dict[str, Array]:
        found = {name: array_of(name, each) for name, each in (self.cmem_args or {}).items()}
        if wrong := [name for name, array in found.items() if array is None]:
            raise TypeError(f"cmem_args must hold arrays, and {wrong[0]} is none")
        return {name: array for name, array in found.items() if array is not None}

    def _scalar(self, place: int, value: Any) -> str:
        dtype = getattr(value, "dtype", None)
        if dtype is None or dtype.kind not in "iufb":
            raise TypeError(
                f"argument {place} is a {type(value).__name__}; pass an array, or a NumPy "
                "number such as numpy.int32(n)"
            )
        kind = "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"
        return f"{kind}({literal(value.item())})"

    def keys(
        self,
        scratch: Path,
        answer: Sequence[Any] | None = None,
        atol: float = 0,
        with_data: bool = True,
    ) -> Json:
        """Returns the spec. Only the arrays that have an answer are checked, as in Kernel Tuner."""

        def data(name: str, array: Array) -> Json:
            if array.size == 0:
                raise ValueError(f"{name} is an empty array, and a kernel cannot run on that")
            if not with_data:
                return {"type": array.type, "size": array.count, "fill": 0}
            array.write(scratch / f"{name}.bin")
            return {"type": array.type, "file": f"{name}.bin"}

        arrays = self.arrays()
        if answer is not None and len(answer) != len(self.arguments):
            raise TypeError("answer must have an array or None for each of the arguments")
        expected = {}
        for place, each in enumerate(answer or []):
            if each is None:
                continue
            name, array = f"arg{place}", array_of(f"answer {place}", each)
            output = arrays.get(name)
            if (
                array is None
                or output is None
                or (array.type, array.count) != (output.type, output.count)
            ):
                raise TypeError(f"answer {place} must be an array of the argument's dtype and size")
            expected[name] = {"file": data(f"answer{place}", array)["file"]}
        buffers = {
            name: {**data(name, array), "role": "inout" if name in expected else "scratch"}
            for name, array in arrays.items()
        }
        for place, (symbol, array) in enumerate(self.symbols().items()):
            buffers[f"symbol{place}"] = {**data(f"symbol{place}", array), "symbol": symbol}
        block = [
            name or str(usual) for name, usual in zip(self._block(), _USUAL_BLOCK, strict=True)
        ]
        grid = self._grid()
        macros = {"kernel_tuner": "1"}
        for axis, side, blocks in zip("xyz", block, grid, strict=True):
            macros |= {f"block_size_{axis}": side, f"grid_size_{axis}": blocks}
        keys: Json = {
            **self._source(scratch),
            "kernel": self.kernel_name,
            "args": [
                f"arg{place}" if f"arg{place}" in arrays else self._scalar(place, each)
                for place, each in enumerate(self.arguments)
            ],
            "grid": grid,
            "block": block,
            "cache": "warm",
            "constraints": [f"{' * '.join(block)} <= {_MOST_THREADS}"],
            "macros": {name: text for name, text in macros.items() if name not in self.tune_params},
            "params": {
                name: {
                    "values": values,
                    "as": "unroll" if "loop_unroll_factor" in name else "macro",
                }
                for name, values in (self.tune_params or {"ws_unused": [0]}).items()
            },
            "buffers": buffers,
            "check": {"atol": atol, "rtol": _NUMPY_RTOL, "buffers": expected}
            if expected
            else False,
        }
        if self.smem_args:
            keys["shared"] = self.size("smem_args", self.smem_args["size"])[0]
        return keys

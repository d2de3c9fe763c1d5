"""Turns a Python function of the parameters into a spec's expression, by listing its values."""

import itertools
import math
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

Values = Mapping[str, Sequence[object]]

_MOST_CALLS = 200_000
_MOST_CHARACTERS = 16_384  # A spec's expression may be so long.
_WORD_BITS = 62


class Config(Mapping[str, Any]):
    """Gives a function the values of parameters and of the key, as items or as attributes."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            raise KeyError(f"{name} is neither a parameter nor in the key: {', '.join(self)}")
        self._read.add(name)
        return self._values[name]

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("_values", ()):
            raise AttributeError(f"{name} is neither a parameter nor in the key")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def literal(value: object) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def choice(values: Sequence[object], index: str) -> str:
    """Returns an expression for the value at `index`."""
    texts = [literal(value) for value in values]
    return texts[0] if len(set(texts)) == 1 else f"[{','.join(texts)}][{index}]"


class Table:
    """Holds a function's result for every combination of the parameters that it reads.

    `cases` lists the values of the key, and the axis `case_axis` numbers them.
    """

    def __init__(
        self,
        what: str,
        function: Callable[[Config], Any],
        values: Values,
        cases: Sequence[Mapping[str, object]] = ({},),
        case_axis: str = "0",
    ) -> None:
        self._what, self._values = what, values
        self._names: list[str] = []
        # A parameter may be read only for some values of others, so this goes on until none is new.
        while new := self._fill(function, cases):
            self._names = [name for name in values if name in new or name in self._names]
        self._index = case_axis if len(cases) > 1 else "0"
        for name in self._names:
            listed = f"[{','.join(map(literal, values[name]))}]"
            count = len(values[name])
            place = f"[ws_i for ws_i in range({count}) if {listed}[ws_i]=={name}][0]"
            self._index = place if self._index == "0" else f"({self._index})*{count}+{place}"

    def _fill(
        self, function: Callable[[Config], Any], cases: Sequence[Mapping[str, object]]
    ) -> set[str]:
        ranges = [self._values[name] for name in self._names]
        if len(cases) * math.prod(map(len, ranges)) > _MOST_CALLS:
            raise self._too_large()
        first = {name: each[0] for name, each in self._values.items()}
        self.results: list[Any] = []
        for case, combination in itertools.product(cases, itertools.product(*ranges)):
            config = Config({**case, **first, **dict(zip(self._names, combination, strict=True))})
            try:
                self.results.append(function(config))
            except ArithmeticError:
                # As in a spec, such a variant is excluded by its constraint, or fails to launch.
                self.results.append(0)
            if new := (config._read & first.keys()) - set(self._names):
                return new
        return set()

    def _too_large(self) -> ValueError:
        return ValueError(
            f"{self._what} reads {', '.join(self._names)}, which have too many combinations to "
            "list; write it as a string"
        )

    def _checked(self, text: str) -> str:
        if len(text) > _MOST_CHARACTERS:
            raise self._too_large()
        return text

    def condition(self) -> str:
        """Returns an expression for whether the result is true."""
        words = [
            sum(1 << bit for bit, each in enumerate(self.results[at : at + _WORD_BITS]) if each)
            for at in range(0, len(self.results), _WORD_BITS)
        ]
        listed = choice(words, f"ws_n//{_WORD_BITS}")
        return self._checked(f"[{listed}>>ws_n%{_WORD_BITS}&1 for ws_n in [{self._index}]][0]==1")

    def sizes(self) -> list[str]:
        """Returns an expression for each side of a result, which is a number or a tuple."""
        rows = [list(each) if isinstance(each, list | tuple) else [each] for each in self.results]
        for side in itertools.chain(*rows):
            if not isinstance(side, numbers.Real) or side % 1 != 0:
                raise TypeError(f"{self._what} must give whole numbers, but gave {side!r}")
        return [
            self._checked(choice([int(row[d]) if d < len(row) else 1 for row in rows], self._index))
            for d in range(max(map(len, rows)))
        ]

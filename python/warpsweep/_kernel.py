"""The callable that tunes itself."""

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from warpsweep import _driver, _launches, _native, _store, _torch, _tuner
from warpsweep._arrays import Copy
from warpsweep._call import Call, Number
from warpsweep._driver import Card
from warpsweep._errors import Error, NotTuned
from warpsweep._from_source import Constraint, Description, FromSource, Size
from warpsweep._from_spec import FromSpec
from warpsweep._recipe import Json, Recipe
from warpsweep._service import CONNECTION, Job
from warpsweep._source import Source

OnMiss = Literal["tune", "base", "raise"]
FilePath = str | os.PathLike[str]

_JOB_OPTIONS = CONNECTION | {
    *("budget", "strategy", "max_variants", "seed", "regression_limit", "min_samples"),
    *("gpu", "arch", "compilers", "allow_shared_gpu", "progress"),
}


@dataclass(frozen=True)
class Winner:
    """What a kernel launches for one value of its key on one GPU model."""

    key: dict[str, Number]
    gpu: str
    variant: str  # This is "base" if nothing is proven to beat the base.
    params: dict[str, Any]
    speedup: float
    seconds: float


def _winner(entry: Json) -> Winner:
    variant, result = entry["launch"]["variant"], entry["result"]
    seconds = max((each["seconds"] for each in result["speedups"]), default=0.0)
    return Winner(
        entry["key"], entry["gpu"], variant["name"], variant["params"], result["score"], seconds
    )


def _checked_options(options: Json) -> Json:
    if unknown := options.keys() - _JOB_OPTIONS:
        known = ", ".join(sorted(_JOB_OPTIONS))
        raise TypeError(f"there is no argument {min(unknown)!r}; a job takes {known}")
    return options


class Kernel(_native.Dispatcher):
    """A CUDA kernel that is tuned on its first call for each key and GPU, and then only launched.

    A call takes the arguments that `args` names: arrays of PyTorch, CuPy or any other DLPack
    library, NumPy arrays, numbers, None, and dicts or dataclasses for structs. It runs on the
    current stream of the first array's library, and waits only if it has copied NumPy arrays.

    Args:
        source: The path of a file, or the code itself.
        name: The kernel's C++ name, with any template arguments.
        args: A name for each of the kernel's parameters. An expression such as "i32(2 * tpb)" is
            computed for the variant, and is not passed by the caller.
        key: The numbers among the arguments for whose every value there is a winner. Those that an
            expression names are added.
        params: The values of each parameter, as a list or a range such as "64:1024:64". A
            parameter is a macro, unless `name` has it as a template argument.
        grid, block, cluster, shared: Numbers, expressions, or functions of the parameters and key.
        constraints: Expressions or functions that must hold for a variant.
        base: The values that speedups are relative to. By default, each parameter's first.
        macros, options, cooperative, cache: As in a spec.
        compiler: "nvrtc" or "nvcc". By default NVRTC, if it can compile the source.
        roles: Says of arrays whether they are "in", "out", "inout" or "scratch".
        reference: Takes a call's arguments, and returns the outputs that it should give. Without
            it, variants must agree with the base.
        atol, rtol: The tolerances of that comparison. By default they follow the dtype.
        on_miss: What a call does that has no winner: "tune", run the "base", or "raise". By
            default $WARPSWEEP_ON_MISS, or else "tune".
        winners: A file of `save`.
        **job: Flags of `warpsweep tune`, such as budget="20s", server=, token= or tls_ca=, and
            progress=False.
    """

    def __init__(
        self,
        source: FilePath,
        name: str,
        *,
        args: Sequence[str],
        key: Sequence[str],
        params: Mapping[str, Any],
        grid: Size,
        block: Size,
        cluster: Size | None = None,
        shared: Size | None = None,
        cooperative: bool = False,
        constraints: Constraint | Sequence[Constraint] = (),
        base: Mapping[str, Any] | None = None,
        macros: Mapping[str, str | int] | None = None,
        options: str | Sequence[str] = (),
        cache: Literal["cold", "warm"] = "cold",
        compiler: Literal["nvrtc", "nvcc"] | None = None,
        roles: Mapping[str, str] | None = None,
        reference: Callable[..., object] | None = None,
        atol: float | None = None,
        rtol: float | None = None,
        on_miss: OnMiss | None = None,
        winners: FilePath | None = None,
        **job: Any,
    ) -> None:
        sizes = {"grid": grid, "block": block, "cluster": cluster, "shared": shared}
        single = isinstance(constraints, str) or callable(constraints)
        listed: Any = [constraints] if single else constraints
        description = Description(
            Source.of(source, options),
            name,
            [args] if isinstance(args, str) else list(args),
            [key] if isinstance(key, str) else list(key),
            params,
            {part: size for part, size in sizes.items() if size is not None},
            list(listed),
            {
                "cooperative": cooperative,
                "cache": cache,
                "base": dict(base or {}),
                "macros": dict(macros or {}),
            },
            compiler,
            roles or {},
            reference,
            {
                part: value
                for part, value in {"atol": atol, "rtol": rtol}.items()
                if value is not None
            },
        )
        self._start(FromSource(description), on_miss, winners, job)

    @classmethod
    def from_spec(
        cls,
        spec: FilePath,
        *,
        on_miss: OnMiss | None = None,
        winners: FilePath | None = None,
        **job: Any,
    ) -> "Kernel":
        """Makes the kernel of a spec with one launch. It is tuned on the spec's own data.

        A call takes the spec's arguments, less those that depend on a parameter. Its key is the
        axes that are passed as they are, such as `i32(elements)`.
        """
        kernel = cls.__new__(cls)
        kernel._start(FromSpec(Path(spec)), on_miss, winners, job)
        return kernel

    def _start(
        self, recipe: Recipe, on_miss: str | None, winners: FilePath | None, job: Json
    ) -> None:
        super().__init__()
        self._recipe, self._job = recipe, _checked_options(job)
        self._on_miss = on_miss or os.environ.get("WARPSWEEP_ON_MISS") or "tune"
        if self._on_miss not in ("tune", "base", "raise"):
            raise ValueError(f"on_miss is {self._on_miss!r}; choose from tune, base and raise")
        saved = _store.read(Path(winners)) if winners is not None else []
        self._saved = [entry for entry in saved if entry["kernel"] == recipe.name]
        self._entries: dict[str, Json] = {}
        self._leaves: list[str] | None = None
        self._read_only: set[str] = set()
        self.jobs: list[Job] = []
        """The jobs that this object has run, oldest first."""

    @property
    def winners(self) -> list[Winner]:
        """The winners that this object has tuned or used so far."""
        return [_winner(entry) for entry in self._entries.values()]

    def tune(self, calls: Iterable[Sequence[object]], **job: Any) -> list[Job]:
        """Tunes ahead of time for each tuple of arguments that has no winner yet.

        Calls of the same types share one job, and its compiles. The arrays are not changed. With
        server=, this needs no GPU here. Returns the jobs that it has run.
        """
        options = {**self._job, **_checked_options(job)}
        groups: dict[str, list[Call]] = {}
        for index, arguments in enumerate(calls):
            if not isinstance(arguments, list | tuple):
                raise TypeError("tune takes a list of calls, each a tuple of arguments")
            call = Call(self._recipe.name, self._recipe.arguments, arguments, {})
            alone = None if self._recipe.tunes_together else index
            groups.setdefault(repr([call.types, call.alignment, call.device, alone]), []).append(
                call
            )
        known = len(self.jobs)
        for group in groups.values():
            self._tune(group, self._card(group[0]) if _driver.available() else None, options)
        return self.jobs[known:]

    def save(self, path: FilePath) -> None:
        """Writes `winners`, and those of the file that this was made with, with their code."""
        entries = {entry["identity"]: entry for entry in self._saved} | self._entries
        if not entries:
            raise Error(f"{self._recipe.name} has no winner to save; call it or tune it first")
        _store.save(Path(path), entries.values())

    def as_operator(self, name: str, *, example: Sequence[object], mutates: Sequence[str]) -> Any:
        """Registers and returns a `torch.library` operator, which `torch.compile` accepts.

        `name` is such as "mylib::scale". `example` holds a call's arguments, which give the types.
        `mutates` names the tensors that the kernel writes.
        """
        return _torch.register(self, name, self._recipe.arguments, example, mutates)

    def __repr__(self) -> str:
        return f"<Kernel {self._recipe.name}({', '.join(self._recipe.arguments)})>"

    @staticmethod
    def _card(call: Call) -> Card:
        return _driver.card(_driver.current_index() if call.device is None else call.device)

    def _find(self, call: Call, card: Card) -> Json | None:
        recipe = self._recipe
        identity = _tuner.identity_of(recipe, call, card.model)
        saved = [
            entry
            for entry in self._saved
            if entry["identity"] == identity and self._is_current(entry)
        ]
        for entry in [*saved, _store.find(identity, recipe.folder, card.driver)]:
            if entry is not None and entry["has_reference"] >= recipe.has_reference:
                self._entries[identity] = entry
                return entry
        return None

    def _is_current(self, saved: Json) -> bool:
        """A program may ship without its headers, but must not have other ones."""
        return _store.has_same_files(saved, self._recipe.folder, may_be_missing=True)

    def _tune(self, calls: Sequence[Call], card: Card | None, options: Json) -> None:
        # Of several processes that start together, the later ones find the first one's winners.
        with _store.lock(_store.digest([self._recipe.name, card and card.model])):
            here = card if "gpu" not in options and "arch" not in options else None
            missing = {
                _store.digest(self._recipe.identity(call)): call
                for call in calls
                if here is None or self._find(call, here) is None
            }
            if missing:
                job, entries = _tuner.tune(self._recipe, list(missing.values()), card, options)
                self.jobs.append(job)
                self._entries |= {entry["identity"]: entry for entry in entries}

    def _base(self, call: Call, card: Card) -> Json:
        """Returns the base's launch. With saved code, that needs no compiler."""
        recipe, target = self._recipe, _tuner.target_of(card)
        with _tuner.scratch_folder() as scratch:
            launch = recipe.launch_of(
                recipe.compile([call], ["base"], target, scratch, None), 0, "base"
            )
            code = _tuner.code_identity(recipe, call, card.model, launch)
            for entry in self._saved:
                if entry["base_identity"] == code and self._is_current(entry):
                    return {**launch, "code": entry["base"]["code"]}
            compiled = recipe.compile([call], ["base"], target, scratch, _store.folder())
            return recipe.launch_of(compiled, 0, "base")

    def _launch_for(self, call: Call, card: Card, stream: int) -> Json:
        entry = self._find(call, card)
        what = f"{self._recipe.name} has no winner for {self._recipe.key_of(call)} on {card.model}"
        if entry is None and self._on_miss == "base":
            return self._base(call, card)
        if entry is None and self._on_miss == "tune":
            if stream != 0 and card.is_capturing(stream):
                raise NotTuned(f"{what}, and cannot tune in a graph's capture; call it once before")
            self._tune([call], card, self._job)
            entry = self._find(call, card)
        if entry is None:
            raise NotTuned(f"{what} with these types and this alignment")
        return dict(entry["launch"])

    def _learn(self, call: Call, card: Card, values: tuple[object, ...]) -> _native.Launch:
        name = self._recipe.name
        launch = self._launch_for(call, card, _native.stream_of(values))
        loaded = _launches.load(name, call, launch, card, _store.folder() / launch["code"]["file"])
        self._read_only = {
            leaf.word for leaf, slot, _ in _launches.slots(name, call, launch) if slot["read_only"]
        }
        leaves = [leaf.name for leaf in call.leaves]
        if leaves != self._leaves:
            self._leaves = leaves
            keyed = [leaf.word in self._recipe.key for leaf in call.leaves]
            self._configure(keyed, leaves == self._recipe.arguments)
        self._add(values, loaded)
        return loaded

    def _call_slowly(self, *args: object, **kwargs: object) -> None:
        """Takes a new kind of call, or one with keywords, structs or arrays on the host."""
        call = Call(self._recipe.name, self._recipe.arguments, args, kwargs)
        card = self._card(call)
        with contextlib.ExitStack() as stack:
            copies = {
                name: stack.enter_context(Copy(card, array))
                for name, array in call.arrays.items()
                if array.device is None
            }
            values = tuple(copies.get(leaf.word, leaf.given) for leaf in call.leaves)
            if [leaf.name for leaf in call.leaves] != self._leaves or not self._run(values):
                self._learn(call, card, values).run(values)
            for name in copies.keys() - self._read_only:
                if call.arrays[name].writable:
                    copies[name].write_back()
                elif not copies[name].array.equals(call.arrays[name]):
                    raise ValueError(f"{self._recipe.name} writes {name}, which is read-only")
            if copies:
                card.synchronize()

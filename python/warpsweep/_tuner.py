"""Runs the job for some calls of a kernel, and stores the winners with their code."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from warpsweep import _launches, _service, _store
from warpsweep._call import Call
from warpsweep._data_files import DataFiles
from warpsweep._driver import Card
from warpsweep._errors import Error
from warpsweep._recipe import Json, Recipe, Target

# A machine with no GPU learns a kernel's signature from code for this architecture.
_LIKELY_ARCH = "sm_90"


def identity_of(recipe: Recipe, call: Call, model: str) -> str:
    return _store.digest([recipe.identity(call), model])


def code_identity(recipe: Recipe, call: Call, model: str, launch: Json) -> str:
    """Calls that agree in this can share the code of their launches."""
    names = [leaf.name for leaf in call.leaves]
    return _store.digest(
        [recipe.code_identity(), names, model, launch["variant"], launch["code_key"]]
    )


def target_of(card: Card) -> Target:
    return Target(card.model, card.arch, card.sm_count)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Gives a private folder. It is beside the cache, since /tmp is often too small for tensors."""
    with tempfile.TemporaryDirectory(dir=_store.folder()) as folder:
        yield Path(folder).resolve()


def is_remote(options: Json) -> bool:
    return bool(
        options.get("server") or (os.environ.get("WARPSWEEP_SERVER") and not options.get("db"))
    )


@contextlib.contextmanager
def place(options: Json, card: Card | None, scratch: Path) -> Iterator[Json]:
    """Gives the flags that say where a job runs."""
    if is_remote(options):
        yield {} if card is None or "gpu" in options or "arch" in options else {"gpu": card.model}
        return
    if card is None:
        raise Error("there is no GPU here; give server= to tune on another machine")
    # Two jobs on one GPU would each see the other as a disturbance.
    with _store.lock(card.uuid):
        yield {"device": card.index, "db": options.get("db") or scratch / "job.db"}


def _winner_of(recipe: Recipe, search: Json, index: int) -> Json:
    """Returns a call's own winner. If the job has one shape, that is the overall winner."""
    shapes = [each for each in search["shapes"] if recipe.is_of(each["shape"], index)]
    return dict(shapes[0]["result"] if len(shapes) == 1 else search["winner"])


def _check_toolchain(theirs: Json, ours: Json, compiler: str) -> None:
    for part in (compiler, "cccl"):
        if theirs[part] != ours[part]:
            raise Error(
                f"the worker has {part} {theirs[part] or 'missing'} and this machine "
                f"{ours[part] or 'missing'}, so the proven code cannot be built here; install "
                "the same"
            )


def _entries(
    recipe: Recipe, calls: Sequence[Call], search: Json, scratch: Path, card: Card | None
) -> Iterator[Json]:
    gpu = search["environment"]["gpu"]
    target = Target(gpu["model"], gpu["arch"], gpu["sm_count"] or None)
    winners = [_winner_of(recipe, search, index) for index in range(len(calls))]
    variants = sorted({"base", *(winner["variant"] for winner in winners)})
    compiled = recipe.compile(calls, variants, target, scratch, _store.folder())
    inputs = _store.inputs_of(compiled, recipe.folder, scratch)
    for index, (call, winner) in enumerate(zip(calls, winners, strict=True)):
        launch = recipe.launch_of(compiled, index, winner["variant"])
        base = recipe.launch_of(compiled, index, "base")
        _check_toolchain(
            search["environment"]["toolchain"], compiled["toolchain"], launch["code"]["compiler"]
        )
        yield {
            **inputs,
            "identity": identity_of(recipe, call, target.model),
            "kernel": recipe.name,
            "key": recipe.key_of(call),
            "gpu": target.model,
            "driver": card.driver if card is not None and card.model == target.model else None,
            "has_reference": recipe.has_reference,
            "result": winner,
            "launch": launch,
            "base": base,
            "base_identity": code_identity(recipe, call, target.model, base),
        }


def tune(
    recipe: Recipe, calls: Sequence[Call], card: Card | None, options: Json
) -> tuple[_service.Job, list[Json]]:
    """Tunes calls that agree in their types and alignment, and returns the job and the entries."""
    arch = options.get("arch") if options.get("arch") != "all" else None
    target = target_of(card) if card else Target("", arch or _LIKELY_ARCH, None)
    with scratch_folder() as scratch:
        compiled = recipe.compile(calls, ["base"], target, scratch, _store.folder())
        before = _store.inputs_of(compiled, recipe.folder, scratch)
        bases = [recipe.launch_of(compiled, index, "base") for index in range(len(calls))]
        for call, base in zip(calls, bases, strict=True):
            list(_launches.slots(recipe.name, call, base))
        files = DataFiles(scratch, None if is_remote(options) else card)
        spec, flags = recipe.write_job(calls, bases, card, files)
        if card is not None:
            card.synchronize()
        with place(options, card, scratch) as where:
            job = _service.tune(spec, **{**options, **flags, **where})
        if "db" in where and not options.get("db"):
            job._detach()
        if not _store.has_same_files(before, recipe.folder):
            raise Error(f"a file of {recipe.name} has changed while it was tuned; tune it again")
        done = [search for search in job.searches if search.get("winner")]
        entries = [
            entry for search in done for entry in _entries(recipe, calls, search, scratch, card)
        ]
    for entry in entries:
        _store.add(entry)
    return job, entries

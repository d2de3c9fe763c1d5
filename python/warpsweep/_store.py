"""Keeps winners with their cubins: in the user's cache, and in files that ship with a program."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from warpsweep._errors import BadInput

Json = dict[str, Any]

_FORMAT = {"format": "warpsweep-kernels", "version": 1}
_INDEX = "winners.json"


def digest(value: object) -> str:
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


def folder() -> Path:
    """Returns the cache, which may be emptied whenever no program is using it."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "warpsweep-python"
    path = Path(os.environ.get("WARPSWEEP_PYTHON_CACHE") or usual).absolute()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextlib.contextmanager
def lock(name: str) -> Iterator[None]:
    """Waits until no other process or thread holds the lock of this name."""
    with open(folder() / f"{name}.lock", "wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to write, which then takes the place of `path` all at once."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        yield Path(scratch) / path.name
        os.replace(Path(scratch) / path.name, path)


def _stamp(path: str) -> list[int] | None:
    with contextlib.suppress(OSError):
        return [os.stat(path).st_size, os.stat(path).st_mtime_ns]
    return None


def _digest_of(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.is_file() else None


def inputs_of(compiled: Json, start: Path, scratch: Path) -> Json:
    """Describes the files that some code was built from, other than those written to `scratch`."""
    files = [Path(file) for file in compiled["files"] if not Path(file).is_relative_to(scratch)]
    return {
        "files": {os.path.relpath(file, start.resolve()): _digest_of(file) for file in files},
        "compilers": {path: _stamp(path) for path in compiled["compilers"]},
    }


def has_same_files(entry: Json, start: Path, may_be_missing: bool = False) -> bool:
    return all(
        (found := _digest_of(start / name)) == known or (found is None and may_be_missing)
        for name, known in entry["files"].items()
    )


def _path_of(identity: str) -> Path:
    return folder() / f"{digest([identity, os.environ.get('CUDA_HOME')])}.json"


def find(identity: str, start: Path, driver: int | None) -> Json | None:
    """Returns the stored winner, unless a header, a compiler or the driver has changed."""
    try:
        entry: Json = json.loads(_path_of(identity).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    fresh = (
        entry["driver"] in (driver, None)
        and has_same_files(entry, start)
        and all(_stamp(path) == known for path, known in entry["compilers"].items())
        and all((folder() / name).exists() for name in _cubins(entry))
    )
    return entry if fresh else None


def add(entry: Json) -> None:
    with replacing(_path_of(entry["identity"])) as file:
        file.write_text(json.dumps(entry))


def _cubins(entry: Json) -> set[str]:
    return {entry[part]["code"]["file"] for part in ("launch", "base")}


def save(path: Path, entries: Iterable[Json]) -> None:
    entries = [{**entry, "compilers": {}} for entry in entries]
    with (
        replacing(path.absolute()) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as out,
    ):
        out.writestr(_INDEX, json.dumps({**_FORMAT, "winners": entries}, indent=1))
        for name in sorted(set().union(*map(_cubins, entries))):
            out.write(folder() / name, name)


def read(path: Path) -> list[Json]:
    """Returns the winners of a saved file, and puts its cubins in the cache."""
    try:
        with zipfile.ZipFile(path) as archive:
            index = json.loads(archive.read(_INDEX))
            if index["format"] != _FORMAT["format"] or index["version"] != _FORMAT["version"]:
                raise BadInput(f"{path} is of a later warpsweep; upgrade, or save it again")
            for name in set().union(*map(_cubins, index["winners"])):
                cubin = archive.read(name)
                if not re.fullmatch(digest(cubin) + r"\.cubin", name):
                    raise BadInput(f"{path} is damaged: {name!r} is not the hash of its cubin")
                if not (folder() / name).exists():
                    with replacing(folder() / name) as file:
                        file.write_bytes(cubin)
            return list(index["winners"])
    except (zipfile.BadZipFile, KeyError, TypeError, json.JSONDecodeError) as error:
        raise BadInput(f"{path} is no whole file of `Kernel.save` ({error})") from None

#!/usr/bin/env python3
"""Holds a build to what each release stored and printed. `--freeze VERSION` adds this build as a
release, whose folder must then never change. That needs buf."""

import argparse
import contextlib
import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# These only read the release's database, so their values must stay, and not only their fields.
READING = [
    "jobs", "watch 1", "top 1", "top 3 --failed", "report 1", "best scan --origin replayed",
    "best scan --origin replayed --size 2^28", "best radix-sort --type u64 --origin imported",
    "history scan", "sweep list", "sweep list nightly", "sweep report nightly", "token list",
    "export --job 1 --format record", "export --job 1 --format recording",
    "export --origin imported --format winners", "profile --read ncu.csv", "space job.toml",
    "best gemm.toml --origin imported --at M=2048,N=2048,K=2048", "space captured/Scale.toml",
]  # fmt: skip
# These run in this order, under a coordinator with a worker. Job 4 was cancelled, and resumes.
WRITING = [
    "kernels", "space scan", "workers", "submit scan --max-variants 9 --seed 4 --watch",
    "submit job.toml --arch sm_80", "cancel 2", "verify scan", "unpin scan", "pin scan",
    "import recording.json.gz", "import winners.json", "sweep add nightly.toml",
    "sweep run nightly --watch", "sweep remove nightly", "token add new --role reader",
    "token revoke new", "backup copy.db", "tune --replay recording.json.gz --db other.db", "doctor",
    "check captured/Scale.toml --arch sm_90 --cache cache", "forget captured",
    "submit captured/AddRows.toml --arch sm_80", "compile job.toml --arch sm_90",
]  # fmt: skip
UNSTEADY = {"age_seconds", "message", "notes"}  # The clock's, and words for people.

FILES = {
    "nightly.toml": """schedule = "0 2 29 2 *"
time_zone = "Europe/Berlin"
window = "1h"
threshold = "3%"
gpus = ["H100"]
kernels = ["scan"]
types = ["i32"]
strategy = "exhaustive"
""",
    "ncu.csv": "ID,Kernel Name,gpu__time_duration.sum,dram__bytes.sum\n,,us,Kbyte\n0,k,2,3\n",
}


class Program:
    def __init__(self, path: Path) -> None:
        self.path = path

    def command(self, line: str) -> list[str]:
        words = line.split()
        return [str(self.path), *words, *([] if "--db" in words else ["--db", "stored.db"])]

    def json(self, line: str) -> Any:
        command = self.command(line if line.startswith("export") else f"{line} --json")
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if done.returncode not in (0, 1) or not done.stdout:
            raise RuntimeError(f"warpsweep {line}: {done.stderr}")
        return json.loads(done.stdout)

    def words(self) -> list[str]:
        """Every command, and each one's flags."""
        return subprocess.check_output([self.path, "completion", "fish"], text=True).splitlines()

    def functions(self) -> dict[str, list[str]]:
        """Lists the parameters of `run`, up to its environment, in each shipped namespace."""
        header = subprocess.check_output(self.command("export --format cub --db x.db"), text=True)
        found = re.findall(
            r"cudaError_t run\(([^{]*), const Env&.*?// namespace (\w+)", header, re.S
        )
        return {namespace: parameters.split(", ") for parameters, namespace in found}

    def capture(self) -> None:
        """Captures a test's program on the simulated machine that the build holds."""
        machine = self.path.parents[1] / "fake-gpu"
        variables = {
            "PATH": f"{machine}/bin:{machine}:{os.environ['PATH']}",
            "WARPSWEEP_CUPTI": f"{machine}/libcuda.so.1",
            "WARPSWEEP_TEST_KERNELS": f"{machine}/libfake_kernels.so",
            "WARPSWEEP_DB": "x.db",
        }
        shutil.copy(ROOT / "tests/capture/programs/oddities.cu", ".")
        command = "warpsweep capture --source oddities.cu --kernel * -- oddities scale table"
        subprocess.run(command.split(), env=os.environ | variables, check=True)
        index = Path("captured/capture.json")
        index.write_text(index.read_text().replace(f"{Path.cwd()}/", ""))

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            serve = "serve --listen 127.0.0.1:0 --worker-timeout 1s --keep-samples forever"
            for line in [serve, "worker --replay recording.json.gz"]:
                command = self.command(line)
                process = subprocess.Popen(
                    command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
                )
                stack.enter_context(process)
                stack.callback(process.terminate)
                if not (process.stdout and process.stdout.readline()):
                    raise RuntimeError(f"warpsweep {line} did not start")
            yield

    def outputs(self, reading: list[str], writing: list[str]) -> dict[str, Any]:
        read = {line: self.json(line) for line in reading}
        with self.serving():
            return {"read": read, "written": {line: self.json(line) for line in writing}}


def breaks(old: Any, new: Any, values: bool, where: str) -> Iterator[str]:
    """What a program that reads `old` would miss in `new`."""
    number = (int, float)
    if old is None or (new is None and not values):
        return
    if type(old) is not type(new) and not (type(old) in number and type(new) in number):
        yield f"{where} has changed its type"
    elif isinstance(old, dict):
        for key in old:
            if key in new:
                yield from breaks(
                    old[key], new[key], values and key not in UNSTEADY, f"{where}.{key}"
                )
            elif values or not where.endswith(".params"):  # Another variant may have won.
                yield f"{where}.{key} is gone"
    elif isinstance(old, list):
        if values and len(old) != len(new):
            yield f"{where} has {len(new)} entries, and had {len(old)}"
        for index, pair in enumerate(zip(old if values else old[:1], new, strict=False)):
            yield from breaks(pair[0], pair[1], values, f"{where}[{index}]")
    elif values and old != new:
        yield f"{where} is {new!r}, and was {old!r}"


@contextlib.contextmanager
def unpacked(release: Path) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copytree(release, scratch, dirs_exist_ok=True)
        Path("stored.db").write_bytes(gzip.decompress(Path("stored.db.gz").read_bytes()))
        yield


def check(program: Program, release: Path) -> list[str]:
    old = json.loads(gzip.decompress((release / "outputs.json.gz").read_bytes()))
    with unpacked(release):
        new = program.outputs(list(old["read"]), list(old["written"]))
        functions = program.functions()
    found = [f"gone: {line}" for line in sorted(set(old["words"]) - set(program.words()))]
    for namespace, parameters in old.get("functions", {}).items():
        if functions.get(namespace, [])[: len(parameters)] != parameters:
            found.append(f"the exported {namespace}::run has lost or changed a parameter")
    found += breaks(old["read"], new["read"], True, release.name)
    return found + list(breaks(old["written"], new["written"], False, release.name))


def store(program: Program) -> None:
    """Writes users' files, and a database with something in every table."""
    for name, text in FILES.items():
        Path(name).write_text(text)
    shutil.copy(ROOT / "examples/saxpy/saxpy.toml", "job.toml")
    shutil.copy(ROOT / "examples/saxpy/saxpy.cu", ".")
    program.json(f"tune --replay {ROOT}/examples/scan-i32-h100.json.gz --max-variants 60 --db x.db")
    for export in [
        "--job 1 --format recording -o recording.json.gz",
        "radix-sort --type u64 --format winners -o winners.json",
    ]:
        subprocess.run(program.command(f"export {export} --db x.db"), check=True)
    program.json("tune --replay recording.json.gz")
    program.json("submit job.toml --idempotency-key first")
    for line in ["import recording.json.gz", "submit scan --max-variants 9 --seed 4", "cancel 4"]:
        program.json(line)
    for line in ["import winners.json", "token add ci --role submitter", "sweep add nightly.toml"]:
        program.json(line)
    with program.serving():
        program.json("sweep run nightly --watch")
    program.json("pin scan")
    for name in ["gemm.toml", "gemm.cu"]:
        shutil.copy(ROOT / "examples/gemm" / name, ".")
    program.json(f"import {ROOT}/examples/gemm/winners.json")
    program.capture()


def freeze(program: Program, release: Path) -> None:
    release.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        store(program)
        program.json("backup whole.db")
        (release / "stored.db.gz").write_bytes(
            gzip.compress(Path("whole.db").read_bytes(), mtime=0)
        )
        for name in [
            *FILES,
            *map(str, Path().glob("*.cu")),
            "job.toml",
            "gemm.toml",
            "recording.json.gz",
            "winners.json",
        ]:
            shutil.copy(name, release)
        shutil.copytree("captured", release / "captured")
    with unpacked(release):
        outputs = program.outputs(READING, WRITING)
        outputs |= {"words": program.words(), "functions": program.functions()}
    outputs["written"]["token add new --role reader"]["secret"] = ""
    outputs["written"]["compile job.toml --arch sm_90"]["files"] = ["saxpy.cu"]
    outputs["written"]["doctor"]["findings"][1:] = []
    (release / "outputs.json.gz").write_bytes(gzip.compress(json.dumps(outputs).encode(), mtime=0))
    image = ["--exclude-source-info", "--output", str(release / "api.binpb")]
    subprocess.run(["buf", "build", str(ROOT / "proto"), *image], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpsweep", type=Path, help="the program")
    parser.add_argument("--freeze", metavar="VERSION")
    options = parser.parse_args()
    program = Program(options.warpsweep.resolve())
    if options.freeze:
        freeze(program, HERE / options.freeze)
    planted = breaks({"a": 1, "b": [{"c": 1}], "d": 1}, {"a": "1", "b": [{}], "d": 2}, True, "")
    releases = sorted(path.parent for path in HERE.glob("*/outputs.json.gz"))
    if len(list(planted)) != 3 or not releases:
        raise SystemExit("the check itself is broken")
    found = [text for release in releases for text in check(program, release)]
    print("\n".join(found) or f"Nothing breaks with {', '.join(r.name for r in releases)}.")
    raise SystemExit(1 if found else 0)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Compares a GPU worker that has all cores with one that has two and a compile-only worker on the
rest. A third worker, with an empty cache, repeats the job. It needs a GPU and three minutes."""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fleet import running, until

JOB = "submit reduce --type f32 --strategy exhaustive --no-warm-start --fresh --watch --json"


@contextlib.contextmanager
def coordinator(warpsweep: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        serve = [warpsweep, "serve", "--db", f"{folder}/fleet.db", "--listen", "127.0.0.1:0"]
        with running(serve) as server:
            yield server.stdout.readline().split()[-1]


def run_job(warpsweep: str, address: str, name: str, gpu: list[int], farm: list[int]) -> None:
    client = ["--server", address]
    with contextlib.ExitStack() as stack:
        for cores, flags in [(gpu, []), (farm, ["--compile-only"])][: 2 if farm else 1]:
            cache = stack.enter_context(tempfile.TemporaryDirectory())
            pinned = ["taskset", "-c", ",".join(map(str, cores)), warpsweep, "worker", *client]
            stack.enter_context(running([*pinned, "--cache", cache, "--allow-unconfined", *flags]))

        def ready() -> bool:
            listed = json.loads(subprocess.check_output([warpsweep, "workers", "--json", *client]))
            return [each["health"] for each in listed["workers"]] == ["ok"] * (2 if farm else 1)

        until(ready)
        job = json.loads(subprocess.check_output([warpsweep, *JOB.split(), *client]))
    search = job["searches"][0]
    print(
        f"{name}, on {job['environment']['gpu']['model']}: {job['evaluated']} variants in "
        f"{job['elapsed_seconds']:.1f} s, {search['usage']['kernels_compiled']} kernels compiled"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder, or an unpacked bundle")
    warpsweep = str(parser.parse_args().build.resolve() / "bin/warpsweep")
    cores = sorted(os.sched_getaffinity(0))
    with coordinator(warpsweep) as address:
        run_job(warpsweep, address, "all cores", cores, [])
    with coordinator(warpsweep) as address:
        run_job(warpsweep, address, "two cores and a farm", cores[:2], cores[2:])
        run_job(warpsweep, address, "two cores and the fleet's cache", cores[:2], [])


if __name__ == "__main__":
    main()

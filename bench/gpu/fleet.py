#!/usr/bin/env python3
"""A team's day on loopback: a coordinator with TLS and tokens, a separate worker, a remote job, a
sweep that fires on its schedule, and `best`. It needs a GPU, openssl and about 90 s."""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

PROBLEM = ["reduce-deterministic", "--type", "f64"]
SWEEP = """
schedule = "* * * * *"
time_zone = "UTC"
window = "10m"
kernels = ["reduce-deterministic"]
types = ["f64"]
sizes = ["2^24"]
params = { ipt = "8:12:2", tpb = "192,256" }
"""


def until(reached: Callable[[], Any]) -> Any:
    end = time.monotonic() + 120
    while not (found := reached()):
        if time.monotonic() > end:
            raise TimeoutError("nothing happened in two minutes")
        time.sleep(0.2)
    return found


@contextlib.contextmanager
def running(command: list[str], **options: Any) -> Iterator[Any]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def day(warpsweep: str) -> None:
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=fleet"
    certify += " -addext subjectAltName=IP:127.0.0.1 -keyout host.key -out host.pem"
    subprocess.run(certify.split(), check=True, capture_output=True)
    for role in ["worker", "submitter", "admin"]:
        add = [warpsweep, "token", "add", role, "--role", role, "--db", "fleet.db"]
        Path(role).write_bytes(subprocess.run(add, check=True, capture_output=True).stdout)
    serve = (
        "serve --db fleet.db --listen 127.0.0.1:0 --tls-cert host.pem --tls-key host.key --tokens"
    )
    with running([warpsweep, *serve.split()]) as server:
        address = server.stdout.readline().split()[-1]

        def command(role: str, *words: str) -> list[str]:
            remote = ["--server", address, "--tls-ca", "host.pem", "--token-file", role]
            return [warpsweep, *words, *remote]

        def show(role: str, *words: str) -> None:
            print(f"\n$ warpsweep {' '.join(words)}", flush=True)
            subprocess.run(command(role, *words), check=True)

        def ask(*words: str) -> Any:
            return json.loads(subprocess.check_output(command("submitter", *words, "--json")))

        query = ["nvidia-smi", "--query-gpu=uuid,pci.bus_id", "--format=csv,noheader"]
        uuid, bus = subprocess.check_output(query, text=True).splitlines()[-1].split(", ")
        environment = {**os.environ, "CUDA_VISIBLE_DEVICES": uuid}
        with running(command("worker", "worker", "--cache", "cache"), env=environment):
            (card,) = until(lambda: [w for w in ask("workers")["workers"] if w["calibration"]])
            gpu = card["environment"]["gpu"]
            if gpu["uuid"] != uuid or not bus.lower().endswith(gpu["pci_bus_id"].lower()):
                raise RuntimeError(f"the worker is {gpu}, and nvidia-smi says {uuid} at {bus}")
            show("submitter", "workers")
            narrow = ["--sizes", "2^20,2^24", "--param", "ipt=12", "--param", "tpb=192"]
            show("submitter", "submit", *PROBLEM, *narrow, "--watch")
            Path("nightly.toml").write_text(SWEEP)
            show("admin", "sweep", "add", "nightly.toml")
            until(lambda: ask("sweep", "list", "nightly")["runs"])
            show("submitter", "sweep", "report", "nightly", "1", "--watch")
            show("admin", "sweep", "remove", "nightly")
            show("submitter", "best", *PROBLEM, "--size", "2^24")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the build folder, or an unpacked bundle")
    warpsweep = str(parser.parse_args().prefix.resolve() / "bin/warpsweep")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        day(warpsweep)


if __name__ == "__main__":
    main()

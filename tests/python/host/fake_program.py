"""Stands in for `warpsweep` where a job would need a GPU. All other commands are the real ones.

A job's spec is checked by the real command and kept in $FAKE_JOBS. Its times are then replayed
from a made-up recording, in which each variant of $FAKE_WINNERS is the best on one workload.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

REAL = os.environ["FAKE_REAL"]


def ask(*words):
    done = subprocess.run([REAL, *map(str, words), "--json"], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        print(done.stdout)
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def replay(spec, flags, kept):
    [algorithm] = ask("space", spec)["plan"]["space"]["algorithms"]
    values = {each["name"]: each["values"] for each in algorithm["parameters"]}
    rows = {
        ",".join(map(str, row)): {
            **dict(zip(values, row, strict=True)),
            "time": 1 / (1 + n),
            "times": [1 / (1 + n)] * 9,
        }
        for n, row in enumerate(itertools.product(*values.values()))
    }
    head = {"device_name": "Fake H100", "kernel_name": spec.stem, "problem_size": [1]}
    head |= {"tune_params_keys": list(values), "tune_params": values, "objective": "time"}
    (kept / "times.json").write_text(json.dumps({**head, "cache": rows}))
    return ask("tune", spec, "--replay", kept / "times.json", *flags)


def tune(spec, flags):
    jobs = Path(os.environ["FAKE_JOBS"])
    kept = jobs / str(len(list(jobs.iterdir())))
    shutil.copytree(spec.parent, kept, ignore=shutil.ignore_patterns("jobs", "cache"))
    (kept / "flags").write_text(" ".join(flags) + " " + os.environ.get("WARPSWEEP_TOKEN", ""))
    time.sleep(float(os.environ.get("FAKE_SECONDS", 0)))
    narrowing = [flag for flag in flags if flag.startswith(("--sizes", "--axis"))]
    winners = os.environ.get("FAKE_WINNERS", "base").split()
    compiled = ask("compile", spec, *narrowing, "--arch=sm_90", "-o", kept)
    ask("check", spec, "--arch=sm_90", *os.environ.get("FAKE_CHECK", "").split())
    where = [flag for flag in flags if flag.startswith(("--db", "--strategy", "--max-variants"))]
    job = replay(
        spec, where if any("--db" in flag for flag in where) else [f"--db={kept}/db"], kept
    )
    [search] = job["searches"]
    model = "Fake H200" if "--device=1" in flags else "Fake H100"
    search["environment"]["gpu"] |= {"model": model, "arch": "sm_90", "sm_count": 132}
    search["environment"]["toolchain"] = compiled["toolchain"] | json.loads(
        os.environ.get("FAKE_TOOLS", "{}")
    )
    search["shapes"] = [
        {"shape": launch["workload"], "result": {**search["winner"], "variant": variant}}
        for launch, variant in zip(compiled["launches"], itertools.cycle(winners))
    ]
    print(json.dumps(job))


if sys.argv[1] == "tune":
    tune(Path(sys.argv[-1]), sys.argv[2:-2])
else:
    os.execv(REAL, [REAL, *sys.argv[1:]])

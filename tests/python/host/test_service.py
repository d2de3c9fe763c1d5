import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import warpsweep


def test_the_manuals_code_for_the_service_runs(root, monkeypatch):
    monkeypatch.chdir(root)
    section = (root / "docs/python.md").read_text().partition("## The service")[2]
    names = {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    assert names["job"].winner.origin == "replayed"
    assert names["variant"].startswith("wrps_")
    assert "namespace scan_i32" in names["header"]
    assert len(names["table"].variant.unique()) > 50


def test_jobs_are_submitted_listed_and_cancelled():
    job = warpsweep.submit("radix-sort", set={"value": "u32"}, sizes=[2**20, 2**22], budget=5)
    assert (job.spec.sizes, job.spec.budget_seconds) == ([2**20, 2**22], 5)
    assert [each.id for each in warpsweep.jobs()] == [job.id]
    assert job.cancel().state == "cancelled"


def test_failures_are_exceptions_with_the_commands_words():
    with pytest.raises(warpsweep.BadInput, match='did you mean "scan"'):
        warpsweep.best("scna")
    with pytest.raises(warpsweep.NoAnswer, match="sm_75"):
        warpsweep.best("scan", arch="sm_75")
    with pytest.raises(warpsweep.BadInput, match="--json"):
        warpsweep.best("--json")


def test_a_terminal_gets_the_progress_bar(root, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    warpsweep.tune(replay=root / "examples/scan-i32-h100.json.gz", max_variants=50)
    assert "\r" in capsys.readouterr().err


def test_the_command_is_on_the_path_and_importing_loads_no_driver(root):
    command = [
        Path(sys.executable).with_name("warpsweep"),
        "check",
        root / "examples/saxpy/saxpy.toml",
    ]
    assert "0 failed" in subprocess.check_output(
        [*command, "--param=items=1", "--param=block_size_x=64"], text=True
    )
    program = "import sys, warpsweep; print(open('/proc/self/maps').read(), *sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, env=os.environ)
    assert not re.search(r"libcuda|libgrpc|libprotobuf|\btorch\b|\bnumpy\b", loaded)

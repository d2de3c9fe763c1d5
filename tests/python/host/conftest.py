"""These tests need no GPU. scripts/test builds the stand-in for the driver."""

import shlex
import sys
from pathlib import Path

import fakes
import pytest

from warpsweep import _program

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def places(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "compiled"))
    monkeypatch.setenv("WARPSWEEP_PYTHON_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("WARPSWEEP_DB", str(tmp_path / "usual.db"))
    for name in ("WARPSWEEP_SERVER", "WARPSWEEP_ON_MISS"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def gpu():
    yield fakes.Gpu()
    fakes.variable("fake_capturing").value = 0
    fakes.variable("fake_shares").value = 1
    assert fakes.variable("fake_allocations").value == 0


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    """Puts fake_program.py in the program's place, and returns a function that lists its jobs."""
    program = tmp_path / "program"
    words = [sys.executable, str(Path(__file__).with_name("fake_program.py"))]
    program.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    program.chmod(0o755)
    (tmp_path / "jobs").mkdir()
    monkeypatch.setenv("FAKE_REAL", str(_program.path()))
    monkeypatch.setenv("FAKE_JOBS", str(tmp_path / "jobs"))
    monkeypatch.setenv("WARPSWEEP_PROGRAM", str(program))
    return lambda: sorted((tmp_path / "jobs").iterdir())

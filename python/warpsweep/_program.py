"""Runs the `warpsweep` program. Its libraries never meet those of PyTorch in one process."""

import codecs
import contextlib
import importlib.util
import json
import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from warpsweep._errors import BadInput, Error, NoAnswer

# These flags take one list with commas, and may be given only once for each name.
_ASSIGNMENTS = {"set", "param", "axis", "at", "weights"}
_ERRORS = {2: BadInput, 3: NoAnswer}
_STOP_SECONDS = 10


def path() -> Path:
    """Returns the program of the package, or the one that $WARPSWEEP_PROGRAM names."""
    carried = Path(__file__).with_name("_programs") / "bin/warpsweep"
    return Path(os.environ.get("WARPSWEEP_PROGRAM") or carried)


def environment() -> dict[str, str]:
    """Returns this process's environment, pointing at NVIDIA's wheels if they are installed."""
    variables = dict(os.environ)
    wheels = importlib.util.find_spec("nvidia")
    for folder in (wheels and wheels.submodule_search_locations) or []:
        toolkit = Path(folder) / "cu13"
        if (toolkit / "bin/nvcc").exists() and not variables.get("CUDA_HOME"):
            variables["CUDA_HOME"] = str(toolkit)
    return variables


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple | range):
        return ",".join(map(_text, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _flags(options: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            words.append(flag)
        elif isinstance(value, Mapping) and name in _ASSIGNMENTS:
            words += [f"{flag}={key}={_text(each)}" for key, each in value.items()]
        elif name == "budget" and isinstance(value, int | float):
            words.append(f"{flag}={value}s")
        else:
            words.append(f"{flag}={_text(value)}")
    return words


def _shows_a_bar() -> bool:
    return sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__


def _relay(source: int, show: bool) -> str:
    """Reads the program's messages to their end. Jupyter shows only what goes through Python."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    parts = []
    # A pseudo-terminal signals its end with an error.
    with contextlib.suppress(OSError):
        while chunk := os.read(source, 65536):
            parts.append(decoder.decode(chunk).replace("\r\n", "\n"))
            if show:
                erased = "\x1b[K" if sys.stderr.isatty() else ""
                print(parts[-1].replace("\x1b[K", erased), end="", file=sys.stderr, flush=True)
    return "".join(parts)


def _cause(messages: str) -> str:
    lines = re.sub(r".*\r(\x1b\[K)?", "", messages)
    found = re.search(r"^warpsweep: ", lines, re.MULTILINE)
    return (lines[found.end() :] if found else lines).strip()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.send_signal(signal.SIGINT)
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


def run(
    command: str,
    words: Sequence[object] = (),
    options: Mapping[str, object] = {},
    progress: bool = False,
) -> str:
    """Returns what a command prints. Ctrl-C stops it, and a failure raises an `Error`."""
    variables, options = environment(), dict(options)
    # On a command line, other users of the machine could read it.
    if token := options.pop("token", None):
        variables["WARPSWEEP_TOKEN"] = str(token)
    line = [str(path()), command, *_flags(options), *(["--"] if words else []), *map(_text, words)]
    source, sink = pty.openpty() if progress and _shows_a_bar() else os.pipe()
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, source)
        output = stack.enter_context(tempfile.TemporaryFile())
        try:
            process = subprocess.Popen(
                line,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=sink,
                env=variables,
                start_new_session=True,
            )
        finally:
            os.close(sink)
        with process:
            try:
                messages = _relay(source, progress)
                process.wait()
            except BaseException:
                _stop(process)
                raise
        output.seek(0)
        printed = output.read().decode()
    if process.returncode == 0:
        return printed
    said = json.loads(printed) if printed.startswith("{") else {}
    cause = said.get("error") or said.get("message") or _cause(messages)
    cause = cause or "; ".join(said.get("notes", [])) or f"it has ended with {process.returncode}"
    raise _ERRORS.get(process.returncode, Error)(f"warpsweep {command}: {cause}")


def ask(
    command: str,
    words: Sequence[object] = (),
    options: Mapping[str, object] = {},
    progress: bool = False,
) -> dict[str, Any]:
    """Works like `run`, and returns the command's JSON."""
    return dict(json.loads(run(command, words, {**options, "json": True}, progress)))

"""The commands as functions. A keyword is a flag: `max_variants=9` is `--max-variants 9`."""

import html
import os
import tempfile
from pathlib import Path
from typing import Any

from warpsweep import _program
from warpsweep._records import Record

KernelName = str | os.PathLike[str]

# These options say where a job is, so later questions about it need them too.
CONNECTION = {"db", "server", "token", "token_file", "tls_ca", "tls_cert", "tls_key"}
_MOST_ROWS = 100_000


class Job(Record):
    """A job, with the fields that `warpsweep tune --json` prints. A notebook shows its page."""

    def __init__(self, fields: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(fields)
        self._where = {name: value for name, value in options.items() if name in CONNECTION}
        self._top: dict[str, Any] | None = None
        self._page: str | None = None

    def wait(self, progress: bool = True) -> "Job":
        """Follows the job to its end, and returns it as it has ended."""
        return watch(self.id, progress=progress, **self._where)

    def cancel(self) -> "Job":
        """Stops the job."""
        return cancel(self.id, **self._where)

    def results(self) -> list[Record]:
        """Returns the screened variants, best first. The best of these figures are optimistic."""
        top = self._top or _program.ask("top", [self.id], {**self._where, "limit": _MOST_ROWS})
        return [Record(result) for result in top["results"]]

    def to_pandas(self) -> Any:
        """Returns `results` as a pandas table, with a row for each variant and workload."""
        import pandas

        return pandas.DataFrame(
            {
                "variant": result.variant,
                **result.params,
                **each.workload,
                "seconds": each.seconds,
                "base_seconds": each.base_seconds,
                "speedup": each.speedup,
                "origin": result.origin,
            }
            for result in self.results()
            for each in result.speedups
        )

    def page(self) -> str:
        """Returns the job's page, as HTML that needs no other file."""
        if self._page is not None:
            return self._page
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "job.html"
            _program.run("report", [self.id], {**self._where, "output": file})
            return file.read_text("utf-8")

    def _detach(self) -> None:
        """Reads all that may be asked for later, so that the job's database can be removed."""
        self._top = _program.ask("top", [self.id], {**self._where, "limit": _MOST_ROWS})
        self._page = self.page()

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" width="100%" height="720" style="border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.page())}"></iframe>'

    def __repr__(self) -> str:
        winner = (self.get("winner") or {}).get("variant")
        return f"<Job {self.id}: {self.state}" + (f", winner {winner}>" if winner else ">")


def tune(kernel: KernelName | None = None, *, progress: bool = True, **options: Any) -> Job:
    """Tunes a family or a spec, here, on `server=` or on a recording with `replay=`.

    Raises `Error` if the job fails. Ctrl-C stops the job, and the same call resumes it.
    """
    return Job(_program.ask("tune", [kernel] if kernel else [], options, progress), options)


def submit(kernel: KernelName, **options: Any) -> Job:
    """Gives a coordinator a job, and returns at once. `Job.wait` follows it."""
    return Job(_program.ask("submit", [kernel], options), options)


def watch(job: int, *, progress: bool = True, **options: Any) -> Job:
    """Follows the job of this id to its end."""
    return Job(_program.ask("watch", [job], options, progress), options)


def cancel(job: int, **options: Any) -> Job:
    """Stops the job of this id."""
    return Job(_program.ask("cancel", [job], options), options)


def jobs(**options: Any) -> list[Job]:
    """Lists the jobs, newest first."""
    return [Job(job, options) for job in _program.ask("jobs", [], options)["jobs"]]


def best(kernel: KernelName, **options: Any) -> Record:
    """Returns the published winner, or raises `NoAnswer`."""
    return Record(_program.ask("best", [kernel], options))


def export(*kernels: KernelName, format: str, **options: Any) -> str:
    """Returns winners or a job's measurements as text. With `output=`, it writes a file instead."""
    return _program.run("export", kernels, {"format": format, **options})


def space(kernel: KernelName, **options: Any) -> Record:
    """Returns a kernel's parameters, and counts its variants."""
    return Record(_program.ask("space", [kernel], options))


def check(spec: KernelName, **options: Any) -> Record:
    """Compiles a spec and checks its arguments, with no GPU."""
    return Record(_program.ask("check", [spec], options))

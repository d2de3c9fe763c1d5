"""Tunes CUDA kernels, proves the winners, and calls them. See `Kernel` for your own kernels, and
`tune`, `submit`, `best` and `export` for the service."""

from warpsweep._errors import BadInput, Error, NoAnswer, NotTuned
from warpsweep._kernel import Kernel, Winner
from warpsweep._records import Record
from warpsweep._service import Job, best, cancel, check, export, jobs, space, submit, tune, watch

__all__ = [
    "BadInput",
    "Error",
    "Job",
    "Kernel",
    "NoAnswer",
    "NotTuned",
    "Record",
    "Winner",
    "best",
    "cancel",
    "check",
    "export",
    "jobs",
    "space",
    "submit",
    "tune",
    "watch",
]

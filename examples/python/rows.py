"""Makes tuned kernels of rows.cu, which are checked against PyTorch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import warpsweep


def _kernel(
    name: str, args: list[str], reference: Callable[..., Any], **job: Any
) -> warpsweep.Kernel:
    return warpsweep.Kernel(
        Path(__file__).with_name("rows.cu"),
        f"{name}<threads, per_block, packs>",
        args=args,
        key=["rows", "columns"],
        params={"threads": [128, 256, 512, 1024], "per_block": [1, 2, 4, 8], "packs": [1, 2, 4, 8]},
        base={"threads": 256, "per_block": 1, "packs": 8},
        constraints=["threads >= 32 * per_block", "threads // per_block * packs * 8 >= columns"],
        block="threads",
        grid="ceil_div(rows, per_block)",
        reference=reference,
        **job,
    )


def rms_norm(**job: Any) -> warpsweep.Kernel:
    return _kernel(
        "rms_norm",
        ["y", "x", "weights", "rows", "columns"],
        lambda y, x, weights, rows, columns: torch.nn.functional.rms_norm(
            x, [columns], weights, 1e-6
        ),
        **job,
    )


def softmax(**job: Any) -> warpsweep.Kernel:
    return _kernel(
        "softmax", ["y", "x", "rows", "columns"], lambda y, x, rows, columns: x.softmax(-1), **job
    )

"""Registers a kernel as an operator of PyTorch."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any


def register(
    kernel: Callable[..., None],
    name: str,
    names: Sequence[str],
    example: Sequence[object],
    mutates: Sequence[str],
) -> Any:
    import torch

    if len(example) != len(names):
        raise TypeError(f"example must have {len(names)} arguments ({', '.join(names)})")
    tensors = [
        n for n, value in zip(names, example, strict=True) if isinstance(value, torch.Tensor)
    ]
    if not mutates or set(mutates) - set(tensors):
        raise ValueError(f"mutates must name some of the tensors {', '.join(tensors)}")
    types = {
        torch.Tensor: "Tensor",
        type(None): "Tensor?",
        bool: "bool",
        numbers.Integral: "SymInt",
        numbers.Real: "float",
    }
    parameters = []
    for place, (each, value) in enumerate(zip(names, example, strict=True)):
        kind = next((word for base, word in types.items() if isinstance(value, base)), None)
        if kind is None:
            raise TypeError(f"an operator takes only tensors and numbers, and {each} is neither")
        parameters.append(f"Tensor(a{place}!) {each}" if each in mutates else f"{kind} {each}")

    def call(*args: object) -> None:
        kernel(*args)

    schema = f"({', '.join(parameters)}) -> ()"
    operator = torch.library.custom_op(name, call, mutates_args=tuple(mutates), schema=schema)
    operator.register_fake(lambda *_: None)
    return operator

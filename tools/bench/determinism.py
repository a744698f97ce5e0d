"""PyTorch's deterministic mode, as a peer."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def deterministic_mode() -> Iterator[None]:
    """Without the filling of new tensors that this mode adds, which is no part of an operator."""
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def is_refusal(error: RuntimeError) -> bool:
    return "does not have a deterministic implementation" in str(error)

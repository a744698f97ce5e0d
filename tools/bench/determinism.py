"""PyTorch's deterministic mode, as a peer."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def deterministic_mode(*, fills: bool = False) -> Iterator[None]:
    """As PyTorch ships it, the mode also fills new tensors, which is no part of an operator."""
    torch.utils.deterministic.fill_uninitialized_memory = fills  # type: ignore[attr-defined]
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def is_refusal(error: RuntimeError) -> bool:
    return "does not have a deterministic implementation" in str(error)

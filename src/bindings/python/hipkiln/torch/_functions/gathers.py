"""The functions that read by an index."""

import torch
from torch import Tensor

from ..._native import ProblemError
from .._dispatch import is_foreign, traceable
from .gradients import pick
from .problems import PYTORCH_RULES, Bounds, Negative


@traceable
def index_select(
    input: Tensor,
    dim: int,
    index: Tensor,
    *,
    out: Tensor | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
) -> Tensor:
    """As `torch.index_select`."""
    if is_foreign(input, index, out) and (negative, bounds) == PYTORCH_RULES:
        return torch.index_select(input, dim, index, out=out)
    return pick.to(out, input, index, "index_select", dim, negative, bounds)


@traceable
def gather(
    input: Tensor,
    dim: int,
    index: Tensor,
    *,
    sparse_grad: bool = False,
    out: Tensor | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
) -> Tensor:
    """As `torch.gather`, with dense gradients only."""
    if is_foreign(input, index, out) and (negative, bounds) == PYTORCH_RULES:
        return torch.gather(input, dim, index, sparse_grad=sparse_grad, out=out)
    if sparse_grad:
        raise ProblemError("gather: sparse_grad=True is not supported")
    return pick.to(out, input, index, "gather", dim, negative, bounds)


def _subscript(index: Tensor, batch_dims: int) -> tuple[Tensor, ...]:
    batches = [
        torch.arange(size, device=index.device).view(-1, *[1] * (index.dim() - 2 - axis))
        for axis, size in enumerate(index.shape[:batch_dims])
    ]
    return *batches, *index.unbind(-1)


@traceable
def gather_nd(
    input: Tensor,
    index: Tensor,
    batch_dims: int = 0,
    *,
    negative: Negative = "wrap",
    bounds: Bounds = "report",
) -> Tensor:
    """As ONNX's GatherND: each tuple along the last axis of `index` picks a slice of `input`."""
    if is_foreign(input, index) and (negative, bounds) == ("wrap", "report"):
        return input[_subscript(index, batch_dims)]
    return pick.to(None, input, index, "gather_nd", batch_dims, negative, bounds)

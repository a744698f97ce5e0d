"""The scatter functions of hipkiln.torch. With `out=input` each is in place."""

from typing import Any

import torch
from torch import Tensor

from ..._native import ProblemError, reductions_of
from .._dispatch import is_foreign, traceable
from .._symbolic import as_tensor, is_changing
from .problems import PYTORCH_RULES, Bounds, Negative, Scalar
from .scatter_gradients import write

_SCATTER_REDUCTIONS = {None: "assign"} | reductions_of("scatter")
_PYTORCH_REDUCTIONS = reductions_of("scatter_reduce")


def _reduction(name: str | None, known: dict[Any, str]) -> str:
    if name not in known:
        raise ProblemError(f"reduce is {name!r}, but must be one of {', '.join(map(repr, known))}")
    return known[name]


def _reached(src: Tensor, index: Tensor) -> Tensor:
    """PyTorch takes from `src` only as much as the index covers."""
    if src.shape == index.shape:
        return src
    if index.numel() == 0 or max(src.dim(), index.dim()) <= 1:
        part = src.flatten()[: index.numel()]
        return part.reshape(index.shape) if part.numel() == index.numel() else src
    return src[tuple(slice(size) for size in index.shape)] if src.dim() == index.dim() else src


@traceable
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor | Scalar | None = None,
    *,
    value: Scalar | None = None,
    reduce: str | None = None,
    out: Tensor | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
) -> Tensor:
    """As `torch.scatter`. Of several writes to one place, the last wins."""
    given = value if src is None else src
    if given is None or (src is not None and value is not None):
        raise ProblemError("scatter: give one of src and value")
    if is_foreign(input, index, given, out) and (negative, bounds) == PYTORCH_RULES:
        keywords: dict[str, Any] = {} if reduce is None else {"reduce": reduce}
        return torch.scatter(input, dim, index, given, out=out, **keywords)
    if isinstance(given, Tensor):
        source = _reached(given, index)
    elif is_changing(given):
        source = as_tensor(given, input.dtype, input.device).expand(index.shape)
    else:
        source = input.new_full((), given).expand(index.shape)
    how = _reduction(reduce, _SCATTER_REDUCTIONS)
    return write.to(out, input, index, source, "scatter", dim, how, True, negative, bounds)


@traceable
def scatter_add(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    *,
    out: Tensor | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
) -> Tensor:
    """As `torch.scatter_add`."""
    if is_foreign(input, index, src, out) and (negative, bounds) == PYTORCH_RULES:
        return torch.scatter_add(input, dim, index, src, out=out)
    return write.to(
        out, input, index, _reached(src, index), "scatter", dim, "sum", True, negative, bounds
    )


@traceable
def scatter_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
    out: Tensor | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
) -> Tensor:
    """As `torch.scatter_reduce`."""
    if is_foreign(input, index, src, out) and (negative, bounds) == PYTORCH_RULES:
        return torch.scatter_reduce(
            input, dim, index, src, reduce, include_self=include_self, out=out
        )
    source, how = _reached(src, index), _reduction(reduce, _PYTORCH_REDUCTIONS)
    return write.to(out, input, index, source, "scatter", dim, how, include_self, negative, bounds)


@traceable
def index_add(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    *,
    alpha: Scalar = 1,
    out: Tensor | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
) -> Tensor:
    """As `torch.index_add`."""
    if is_foreign(input, index, source, out) and (negative, bounds) == PYTORCH_RULES:
        return torch.index_add(input, dim, index, source, alpha=alpha, out=out)
    terms = source if not is_changing(alpha) and alpha == 1 else source * alpha
    return write.to(out, input, index, terms, "index_reduce", dim, "sum", True, negative, bounds)


@traceable
def index_copy(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    *,
    out: Tensor | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
) -> Tensor:
    """As `torch.index_copy`. Of several writes to one place, the last wins."""
    if is_foreign(input, index, source, out) and (negative, bounds) == PYTORCH_RULES:
        return torch.index_copy(input, dim, index, source, out=out)
    return write.to(
        out, input, index, source, "index_reduce", dim, "assign", True, negative, bounds
    )


@traceable
def index_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
    out: Tensor | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
) -> Tensor:
    """As `torch.index_reduce`, and with "sum" too."""
    if is_foreign(input, index, source, out) and (negative, bounds) == PYTORCH_RULES:
        if reduce == "sum":
            start = input if include_self else input.index_fill(dim, index.long(), 0)
            return torch.index_add(start, dim, index, source, out=out)
        name = {"max": "amax", "min": "amin"}.get(reduce, reduce)
        return torch.index_reduce(
            input, dim, index, source, name, include_self=include_self, out=out
        )
    how = _reduction(reduce, _PYTORCH_REDUCTIONS)
    return write.to(
        out, input, index, source, "index_reduce", dim, how, include_self, negative, bounds
    )


@traceable
def scatter_nd(
    input: Tensor,
    index: Tensor,
    source: Tensor,
    reduce: str = "assign",
    *,
    batch_dims: int = 0,
    include_self: bool = True,
    out: Tensor | None = None,
    negative: Negative = "wrap",
    bounds: Bounds = "report",
) -> Tensor:
    """As ONNX's ScatterND: it writes `source` where `gather_nd` would read."""
    how = _PYTORCH_REDUCTIONS.get(reduce, reduce)
    return write.to(
        out, input, index, source, "scatter_nd", batch_dims, how, include_self, negative, bounds
    )

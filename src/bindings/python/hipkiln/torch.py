"""The kernels under PyTorch's own functions or beside them, and an application's own kernels."""

from typing import Any, overload

import torch
from torch import Tensor

from ._dispatch import is_foreign
from ._gradients import fill, pick, select
from ._kernel import kernel
from ._native import ProblemError
from ._problems import PYTORCH_RULES, Bounds, Negative, Scalar, converted
from ._scatters import (
    index_add,
    index_copy,
    index_reduce,
    scatter,
    scatter_add,
    scatter_nd,
    scatter_reduce,
)
from ._switch import disable, enable, stats

__all__ = [
    "disable",
    "enable",
    "gather",
    "gather_nd",
    "index_add",
    "index_copy",
    "index_reduce",
    "index_select",
    "kernel",
    "masked_fill",
    "scatter",
    "scatter_add",
    "scatter_nd",
    "scatter_reduce",
    "stats",
    "where",
]


def _operand(value: Tensor | Scalar, dtype: torch.dtype, device: torch.device) -> Tensor:
    if not isinstance(value, Tensor):
        return torch.scalar_tensor(value, dtype=dtype, device=device)
    if value.dim() > 0 or not value.is_cpu or device.type == "cpu":
        return value.to(dtype)
    if value.requires_grad or torch.compiler.is_compiling():
        return value.to(device, dtype)
    # Unlike a copy from the host, this can be captured in a graph.
    return torch.scalar_tensor(value.to(dtype).item(), dtype=dtype, device=device)


def _promoted(condition: Tensor, input: Any, other: Any) -> tuple[Tensor, Tensor, Tensor]:
    if torch.compiler.is_compiling():  # It cannot trace result_type, and drops the unused result.
        dtype = torch.where(condition, input, other).dtype
    else:
        dtype = torch.result_type(input, other)
    devices = [item.device for item in (condition, input, other) if isinstance(item, Tensor)]
    device = next((device for device in devices if device.type != "cpu"), devices[0])
    if condition.dtype == torch.uint8:
        condition = condition.view(torch.bool)
    condition = _operand(condition, condition.dtype, device)
    return condition, _operand(input, dtype, device), _operand(other, dtype, device)


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(
    condition: Tensor, input: Tensor | Scalar, other: Tensor | Scalar, *, out: Tensor | None = None
) -> Tensor: ...
def where(
    condition: Tensor, input: Any = None, other: Any = None, *, out: Tensor | None = None
) -> Any:
    """As `torch.where`. With a condition alone, which is `nonzero`, it is PyTorch's own."""
    if input is None and other is None:
        return torch.where(condition)
    if is_foreign(condition, input, other, out):
        keywords = {} if out is None else {"out": out}  # With a number, it takes not even None.
        return torch.where(condition, input, other, **keywords)
    if not (
        isinstance(input, Tensor)
        and isinstance(other, Tensor)
        and input.dtype is other.dtype
        and condition.dtype is torch.bool
        and condition.is_cpu is input.is_cpu is other.is_cpu
    ):
        condition, input, other = _promoted(condition, input, other)
    if out is None:
        return select(condition, input, other, False)
    return select.into(out, condition, input, other, False)


def masked_fill(input: Tensor, mask: Tensor, value: Tensor | Scalar) -> Tensor:
    """As `torch.masked_fill`."""
    result: Tensor
    if is_foreign(input, mask, value):
        result = torch.masked_fill(input, mask, value)
    elif not isinstance(value, Tensor):
        result = fill(input, mask, value)
    elif value.dim() == 0:
        if value.is_cpu and not torch.compiler.is_compiling():  # On a GPU, looking would wait.
            converted(value.item(), input.dtype)
        result = select(mask, _operand(value, input.dtype, input.device), input, True)
    else:
        raise ProblemError(
            f"masked_fill: value has shape {tuple(value.shape)}, but must have rank 0"
        )
    return result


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


if __name__ == "__main__":
    from ._script import main

    main()

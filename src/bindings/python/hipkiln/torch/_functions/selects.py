"""where and masked_fill."""

from typing import Any, overload

import torch
from torch import Tensor

from ..._native import ProblemError
from .._dispatch import is_foreign, is_seen, traceable
from .._symbolic import as_tensor, is_changing
from .gradients import fill, select
from .problems import Scalar, converted


def _operand(value: Tensor | Scalar, dtype: torch.dtype, device: torch.device) -> Tensor:
    if not isinstance(value, Tensor):
        return as_tensor(value, dtype, device)
    if value.dim() > 0 or not value.is_cpu or device.type == "cpu":
        return value.to(dtype)
    if value.requires_grad or torch.compiler.is_compiling():
        return value.to(device, dtype)
    # Unlike a copy from the host, this can be captured in a graph.
    return torch.scalar_tensor(value.to(dtype).item(), dtype=dtype, device=device)


def _promoted(condition: Tensor, input: Any, other: Any) -> tuple[Tensor, Tensor, Tensor]:
    if torch.compiler.is_compiling():  # It cannot trace result_type, and drops the unused result.
        first, second = (0.0 if is_changing(each) else each for each in (input, other))
        dtype = torch.where(condition, first, second).dtype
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
@traceable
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


@traceable
def masked_fill(input: Tensor, mask: Tensor, value: Tensor | Scalar) -> Tensor:
    """As `torch.masked_fill`."""
    result: Tensor
    if is_foreign(input, mask, value):
        result = torch.masked_fill(input, mask, value)
    elif is_changing(value):
        result = select(mask, as_tensor(value, input.dtype, input.device), input, True)
    elif not isinstance(value, Tensor):
        result = fill(input, mask, value)
    elif value.dim() == 0:
        if value.dtype != input.dtype and not is_seen((value,)):
            converted(value.item(), input.dtype)  # It refuses overflow, as PyTorch does.
        result = select(mask, _operand(value, input.dtype, input.device), input, True)
    else:
        raise ProblemError(
            f"masked_fill: value has shape {tuple(value.shape)}, but must have rank 0"
        )
    return result

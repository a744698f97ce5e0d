"""Runs a formula or a sort, with no regard to gradients.

A formula's problem is given without its layouts, as in "y[e] = x[i[e]]; x i y negative=wrap": a
bare word names each tensor, in launch order.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._compile import _disable_dynamo

from ..._native import ProblemError
from .._dispatch import is_seen
from .._runtime import Launch, calls, context_of, remember
from .._strides import contiguous_strides
from .._symbolic import is_known
from .._words import tensor_text

served: Counter[str] = Counter()


def _names_in(words: str) -> list[str]:
    return [word for word in words.split() if "=" not in word]


def _words_of(words: str, tensors: Sequence[Tensor], output: str) -> str:
    """The words with their layouts."""
    layouts = [*(tensor_text(each.dtype, each.shape, each.stride()) for each in tensors), output]
    named = [f"{name}={text}" for name, text in zip(_names_in(words), layouts, strict=True)]
    return " ".join(named + [word for word in words.split() if "=" in word])


def _device_of(problem: str, tensors: Sequence[Tensor]) -> torch.device:
    device = tensors[0].device if tensors else torch.empty(0).device
    names = _names_in(problem.partition(";")[2])
    for name, tensor in zip(names, tensors, strict=False):
        if tensor.device != device:
            raise ProblemError(f"{name} is on {tensor.device}, but {names[0]} is on {device}")
    return device


class _FormulaCall:
    def __init__(
        self, problem: str, tensors: Sequence[Tensor], shape: Sequence[int], dtype: torch.dtype
    ) -> None:
        device = _device_of(problem, tensors)
        text, words = problem.split(";")
        output = tensor_text(dtype, shape, contiguous_strides(shape))
        plan = context_of(device).prepare_formula(f"{text}; {_words_of(words, tensors, output)}")
        self.launch = Launch(plan, device).__call__
        self.allocate = torch.empty(0, dtype=dtype, device=device).new_empty


def _launch_formula(
    problem: str,
    tensors: Sequence[Tensor],
    shape: Sequence[int],
    dtype: torch.dtype,
    numbers: dict[str, Any] | None = None,
) -> Tensor:
    key: tuple[Any, ...] = (problem, *shape, dtype)
    for tensor in tensors:
        key += (tensor.shape, tensor.stride(), tensor.dtype, tensor.device)
    call: _FormulaCall = calls.get(key) or remember(
        key, _FormulaCall(problem, tensors, shape, dtype)
    )
    output = call.allocate(shape)
    call.launch((*tensors, output), numbers)
    served["formula"] += 1
    return output


def _allocate_formula(
    problem: str, tensors: Sequence[Tensor], shape: Sequence[int], dtype: torch.dtype
) -> Tensor:
    return torch.empty(shape, dtype=dtype, device=_device_of(problem, tensors))


def run_formula(
    problem: str,
    tensors: tuple[Tensor, ...],
    shape: Sequence[int],
    dtype: torch.dtype,
    numbers: dict[str, float],
) -> Tensor:
    if is_seen(tensors):
        problem += "".join(f" {name}={value}" for name, value in numbers.items())
        result: Tensor = FORMULA_OP(problem, tensors, shape, dtype)
        return result
    if not numbers:
        return _launch_formula(problem, tensors, shape, dtype)
    problem += "".join(f" {name}=0" for name in numbers)  # One plan serves all their values.
    return _launch_formula(problem, tensors, shape, dtype, numbers)


def _allocate_sort(index: Tensor, size: int, negative: str, bounds: str) -> tuple[Tensor, Tensor]:
    dtype = torch.int64 if is_known(index.numel() >= 1 << 31) else torch.int32
    return index.new_empty(size + 1, dtype=dtype), index.new_empty(index.numel(), dtype=dtype)


def _launch_sort(index: Tensor, size: int, negative: str, bounds: str) -> tuple[Tensor, Tensor]:
    key = ("sort", index.shape, index.stride(), index.dtype, index.device, size, negative, bounds)
    if (launch := calls.get(key)) is None:
        words = f"index={tensor_text(index.dtype, index.shape, index.stride())} size={size}"
        if index.numel() >= 1 << 31:
            words += f" starts=i64:{size + 1} order=i64:{index.numel()}"
        plan = context_of(index.device).prepare(
            f"sort_index {words} negative={negative} bounds={bounds}"
        )
        launch = remember(key, Launch(plan, index.device).__call__)
    starts, order = _allocate_sort(index, size, negative, bounds)
    launch((index, starts, order))
    served["sort_index"] += 1
    return starts, order


def run_sort(index: Tensor, size: int, negative: str, bounds: str) -> tuple[Tensor, Tensor]:
    """The row pointers and the order."""
    return (SORT_OP if is_seen((index,)) else _launch_sort)(index, size, negative, bounds)


def _define(name: str, schema: str, launch: Any, allocate: Any) -> Any:
    """enable() adds kernels in C++ for its devices, which then go first."""
    tags = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)
    torch.library.define(f"hipkiln::{name}", schema, tags=tags)
    torch.library.impl(f"hipkiln::{name}", "default", _disable_dynamo(launch))
    torch.library.register_fake(f"hipkiln::{name}", allocate)
    return getattr(torch.ops.hipkiln, name).default


FORMULA_OP = _define(
    "run_formula",
    "(str problem, Tensor[] tensors, SymInt[] shape, ScalarType dtype) -> Tensor",
    _launch_formula,
    _allocate_formula,
)
SORT_OP = _define(
    "sort_index",
    "(Tensor index, SymInt size, str negative, str bounds) -> (Tensor, Tensor)",
    _launch_sort,
    _allocate_sort,
)

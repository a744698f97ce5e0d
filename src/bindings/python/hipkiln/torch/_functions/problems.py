"""Describes calls as problems. Shapes may be symbolic, and the library is what validates them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import torch
from torch import Tensor

from ..._native import ProblemError
from .._strides import broadcast, contiguous_strides, elementwise_strides, same
from .._words import ARITHMETIC_DTYPES, tensor_text

Scalar = bool | int | float | complex
Negative = Literal["error", "wrap"]
Bounds = Literal["report", "ignore"]
PYTORCH_RULES = ("error", "report")
Layout = tuple[Sequence[int], Sequence[int]]

_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def _carrier(dtype: torch.dtype) -> torch.dtype:
    """Data of any other dtype moves as integers of its width."""
    if dtype in ARITHMETIC_DTYPES:
        return dtype
    if dtype.itemsize not in _INTEGERS:
        raise ProblemError(f"{dtype} has {dtype.itemsize}-byte elements, over the limit of 8")
    return _INTEGERS[dtype.itemsize]


def converted(value: Scalar, dtype: torch.dtype) -> Tensor:
    """PyTorch rounds, truncates or refuses the value, but only to fill more than one element."""
    return torch.full((2,), value, dtype=dtype, device="cpu")[0]


def _word(name: str, value: int | str) -> str:
    if not isinstance(value, str):
        return f"{name}={value:d}"
    if not value.isidentifier():  # It could read as further words.
        raise ProblemError(f"{name}: {value!r} is not one of its choices")
    return f"{name}={value}"


@dataclass
class Problem:
    operator: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Layout]
    data: Tensor  # The outputs take its dtype and device.
    attributes: dict[str, int | str | None] = field(default_factory=dict)
    value: Scalar | None = None

    def text(self) -> str:
        dtype = _carrier(self.data.dtype)
        if "grad_output" in self.inputs and dtype != self.data.dtype:
            raise ProblemError(f"gradients of {self.data.dtype} are not supported")
        if dtype != self.data.dtype and self.attributes.get("reduce", "assign") != "assign":
            raise ProblemError(f"{self.operator}: {self.data.dtype} can only be assigned")
        given = ((name, value) for name, value in self.attributes.items() if value is not None)
        words = [self.operator, *(_word(name, value) for name, value in given)]
        for name, tensor in self.inputs.items():
            if tensor.device != self.data.device:
                raise ProblemError(
                    f"{self.operator}: {name} is on {tensor.device}, "
                    f"but the data is on {self.data.device}"
                )
            # PyTorch takes an empty index of any dtype, as torch.tensor([]) is.
            own = torch.int64 if name == "index" and tensor.numel() == 0 else tensor.dtype
            if name in ("input", "other", "source") and dtype != self.data.dtype:
                if own != self.data.dtype:
                    raise ProblemError(f"{self.operator}: {name} is {own}, not {self.data.dtype}")
                own = dtype
            words.append(f"{name}={tensor_text(own, tensor.shape, tensor.stride())}")
        words += [f"{name}={tensor_text(dtype, *layout)}" for name, layout in self.outputs.items()]
        if self.value is not None:
            words.append(f"value={converted(self.value, self.data.dtype).view(dtype).item()}")
        return " ".join(words)


def _contiguous(shape: Sequence[int]) -> Layout:
    return shape, contiguous_strides(shape)


def _gradient(mask: Tensor, grad: Tensor, shape: Sequence[int]) -> Layout:
    if not same(shape, grad.shape):
        return _contiguous(shape)
    return shape, elementwise_strides(shape, [grad, mask])


def select(condition: Tensor, input: Tensor, other: Tensor, contiguous: bool) -> Problem:
    inputs = {"condition": condition, "input": input, "other": other}
    shape = broadcast(condition.shape, input.shape, other.shape)
    strides = elementwise_strides(shape, [] if contiguous else [condition, input, other])
    return Problem("where", inputs, {"output": (shape, strides)}, input)


def fill(input: Tensor, mask: Tensor, value: Scalar) -> Problem:
    output = _contiguous(broadcast(input.shape, mask.shape))
    inputs = {"input": input, "mask": mask}
    return Problem("masked_fill", inputs, {"output": output}, input, value=value)


def keep(mask: Tensor, grad: Tensor, wanted: bool, shape: Sequence[int]) -> Problem:
    """The gradient of one side of a selection."""
    outputs = {"grad_input" if wanted else "grad_other": _gradient(mask, grad, shape)}
    return Problem("where.backward", {"condition": mask, "grad_output": grad}, outputs, grad)


def split(mask: Tensor, grad: Tensor, first: Sequence[int], second: Sequence[int]) -> Problem:
    """The gradients of both sides, in one pass."""
    problem = keep(mask, grad, True, first)
    problem.outputs["grad_other"] = _gradient(mask, grad, second)
    return problem


def _indexing(
    operator: str, dim: int, negative: str | None = None, bounds: str | None = None
) -> dict[str, int | str | None]:
    return {
        "batch_dims" if "_nd" in operator else "dim": dim,
        "negative": negative,
        "bounds": bounds,
    }


def pick(input: Tensor, index: Tensor, operator: str, dim: int, *rules: str | None) -> Problem:
    """`rules` are `negative` and `bounds`, here and below."""
    shape = list(index.shape)
    if operator == "gather_nd" and shape:
        depth = shape.pop()
        shape += input.shape[dim + depth :]
    elif operator == "index_select":
        axes = enumerate(input.shape)
        shape = [index.numel() if dim in (i, i - input.dim()) else size for i, size in axes]
    inputs = {"input": input, "index": index}
    attributes = _indexing(operator, dim, *rules)
    return Problem(operator, inputs, {"output": _contiguous(shape)}, input, attributes)


def scatter(
    index: Tensor, grad: Tensor, operator: str, dim: int, shape: Sequence[int], *rules: str | None
) -> Problem:
    """The gradient of `pick`."""
    inputs = {"index": index, "grad_output": grad}
    outputs = {"grad_input": _contiguous(shape)}
    return Problem(f"{operator}.backward", inputs, outputs, grad, _indexing(operator, dim, *rules))


def write(
    input: Tensor,
    index: Tensor,
    source: Tensor,
    operator: str,
    dim: int,
    reduce: str,
    include_self: bool,
    *rules: str | None,
) -> Problem:
    inputs = {"input": input, "index": index, "source": source}
    attributes = _indexing(operator, dim, *rules)
    attributes |= {"reduce": reduce, "include_self": "true" if include_self else "false"}
    return Problem(operator, inputs, {"output": _contiguous(input.shape)}, input, attributes)

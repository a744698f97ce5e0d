"""What a kernel's header declares, and the outputs that follow from it.

The library validates problems. Sizes are worked out here too, because they may be symbolic.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..._native import ProblemError
from .._strides import contiguous_strides
from .._words import DTYPE_NAMES

# A number, a variable's name, ("stride", tensor, axis), ("sizeof", type), or (sign, *operands).
Expression = int | str | tuple[Any, ...]
Output = tuple[list[int], torch.dtype]

_DTYPES = {name: dtype for dtype, name in DTYPE_NAMES.items()}


def _divide(a: int, b: int) -> int:
    """Toward zero, as C++ does, and with no test of a sign that would guard a symbolic size."""
    if isinstance(b, int) and b < 0:
        return _divide(-a, -b)
    quotient: int = torch.sym_max(a, 0) // b - torch.sym_max(-a, 0) // b
    return quotient


def _next_power_of_two(number: int) -> int:
    """By comparing, so that a symbolic size is guarded to a range and not to a value."""
    power = 1
    while power < number:
        power *= 2
    return power


_OPERATIONS: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a - b * _divide(a, b),
    "ceil_div": lambda a, b: -(-a // b) if isinstance(b, int) and b < 0 else (a + b - 1) // b,
    "min": torch.sym_min,
    "max": torch.sym_max,
    "next_pow2": _next_power_of_two,
    "==": lambda a, b: 1 if a == b else 0,
    "!=": lambda a, b: 1 if a != b else 0,
    "<": lambda a, b: 1 if a < b else 0,
    "<=": lambda a, b: 1 if a <= b else 0,
    ">": lambda a, b: 1 if a > b else 0,
    ">=": lambda a, b: 1 if a >= b else 0,
}


@dataclass(frozen=True)
class DeclaredTensor:
    name: str
    kind: str  # input, output, inout or workspace
    element: str  # The name of a dtype or of a type.
    sizes: list[Expression]
    merges: bool  # Whether its first size stands for any number of leading axes.
    optional: bool
    alignment: int

    def leading_axes(self, rank: int) -> int:
        """How many axes of a tensor its first size stands for."""
        count = rank + 1 - len(self.sizes)
        if count < 0 or (count != 1 and not self.merges):
            raise ProblemError(f"{self.name} has rank {rank}, but {len(self.sizes)} sizes")
        return count


@dataclass(frozen=True)
class DeclaredAttribute:
    name: str
    kind: str  # integer, number or dtype
    default: int | float | None
    shapes_schedule: bool


class Header:
    """As it reads for one width of a wave."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.name: str = fields["name"]
        self.usage: str = fields["usage"]
        self.uses_wave: bool = fields["uses_wave"]
        self.derived: dict[str, Expression] = fields["derived"]  # Defaults that are expressions.
        self.attributes = [DeclaredAttribute(**each) for each in fields["attributes"]]
        declared = [DeclaredTensor(**each) for each in fields["tensors"]]
        self.inputs = [each for each in declared if each.kind in ("input", "inout")]
        self.outputs = [each for each in declared if each.kind == "output"]
        operands = self.inputs + self.outputs
        self.launch_order = [operands.index(each) for each in declared if each.kind != "workspace"]

    def describe_outputs(
        self, inputs: Sequence[Tensor | None], keywords: Mapping[str, Any]
    ) -> list[Output | None]:
        """An optional output is computed unless its keyword is False."""
        bindings = _Bindings(self, {name: v for name, v in keywords.items() if v is not None})
        for declared, tensor in zip(self.inputs, inputs, strict=True):
            if tensor is not None:
                bindings.bind(declared, tensor)
        return [
            None if keywords.get(each.name) is False else bindings.output(each)
            for each in self.outputs
        ]


class _Bindings:
    """The values that one call gives to a header's names."""

    def __init__(self, header: Header, given: Mapping[str, Any]) -> None:
        self._values: dict[Any, Any] = {item.name: item.default for item in header.attributes}
        self._values |= _DTYPES | {name: _integral(value) for name, value in given.items()}
        self._derived = header.derived
        self._leading: dict[Expression, list[int]] = {}

    def bind(self, declared: DeclaredTensor, tensor: Tensor) -> None:
        if self._values.get(declared.element) is None:
            self._values[declared.element] = tensor.dtype
        self._bind_layout(declared, list(tensor.shape), list(tensor.stride()))

    def output(self, declared: DeclaredTensor) -> Output:
        shape = [self._evaluate(size) for size in declared.sizes]
        if declared.merges:
            shape[:1] = self._leading.get(declared.sizes[0], shape[:1])
        self._bind_layout(declared, shape, contiguous_strides(shape))
        return shape, self._evaluate_name(declared.element)

    def _bind_layout(self, declared: DeclaredTensor, sizes: list[int], strides: list[int]) -> None:
        count = declared.leading_axes(len(sizes))
        if declared.merges:
            self._leading.setdefault(declared.sizes[0], sizes[:count])
            self._values[declared.name, 0] = lambda: _merged_stride(sizes, strides, count)
        for axis, size in enumerate(declared.sizes):
            merged = declared.merges and axis == 0
            if isinstance(size, str) and self._values.get(size) is None:
                self._values[size] = math.prod(sizes[:count]) if merged else sizes[count + axis - 1]
            if not merged:
                self._values[declared.name, axis] = strides[count + axis - 1]

    def _evaluate(self, expression: Expression) -> int:
        if isinstance(expression, int):
            return expression
        value: int
        if isinstance(expression, str):
            value = self._evaluate_name(expression)
            return value
        sign, *operands = expression
        if sign == "stride":
            stride = self._values.get(tuple(operands), 0)
            value = stride() if callable(stride) else stride
        elif sign == "sizeof":
            value = self._evaluate_name(operands[0]).itemsize
        elif sign == "?":
            value = self._evaluate(operands[1 if self._evaluate(operands[0]) != 0 else 2])
        else:
            try:
                value = _OPERATIONS[sign](*map(self._evaluate, operands))
            except ZeroDivisionError:
                raise ProblemError("an output's size divides by zero") from None
        return value

    def _evaluate_name(self, name: str) -> Any:
        if self._values.get(name) is not None:
            return self._values[name]
        if name not in self._derived:
            raise ProblemError(f"{name}= is missing")
        return self._evaluate(self._derived[name])


def _integral(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _merged_stride(sizes: list[int], strides: list[int], count: int) -> int:
    """Worked out only on demand, since it compares sizes, and so adds guards on symbolic ones."""
    if count > 0:
        longer = (axis for axis in reversed(range(count)) if sizes[axis] > 1 and 0 not in sizes)
        return strides[next(longer, count - 1)]
    return sizes[0] * strides[0] if sizes and sizes[0] > 1 else 1

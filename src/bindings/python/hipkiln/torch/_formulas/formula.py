"""A formula as a function of keywords, and as a custom op."""

import operator
from collections.abc import Sequence
from numbers import Real
from typing import Any

import torch
from torch import Tensor

from ..._native import ProblemError
from .._dispatch import traceable
from .._functions.problems import Bounds, Negative
from .autograd import arithmetic_of, evaluate
from .equation import Equation, equation_of
from .evaluation import Evaluation, Operands, shape_of
from .sorted_index import SortedIndex

_KEYWORDS = ("size", "dtype")
_RULES = [(negative, bounds) for negative in ("error", "wrap") for bounds in ("report", "ignore")]


def _expect_inputs(equation: Equation, operands: Operands) -> None:
    for word, operand in operands.items():
        name = word.partition(".")[0]
        if name not in equation.ranks:
            raise ProblemError(f"{name} is not an input of {equation.text}")
        if len(shape := shape_of(operand)) != equation.ranks[name]:
            found = f"has shape {tuple(shape)}" if isinstance(operand, Tensor) else "is a number"
            raise ProblemError(
                f"{word} {found}, but must have rank {equation.ranks[name]} in {equation.text}"
            )
    for name in equation.ranks:
        if name not in operands and name + ".starts" not in operands:
            raise ProblemError(f"{name}= is missing for {equation.text}")


def _size_told(equation: Equation, operands: Operands, axis: int) -> int | None:
    """The size of an axis of the output, if an input tells it."""
    subscript = equation.output.subscripts[axis]
    if not isinstance(subscript, str):
        starts = operands.get(subscript.name + ".starts")
        return None if starts is None else shape_of(starts)[0] - 1
    for name, own_axis in equation.size_sources[axis]:
        if (operand := operands.get(name, operands.get(name + ".order"))) is not None:
            return shape_of(operand)[own_axis]
    return None


def _output_shape(equation: Equation, operands: Operands, sizes: Sequence[int]) -> list[int]:
    """`sizes` is for the axes that are indexed or that no input has, unless all are told."""
    told = [_size_told(equation, operands, axis) for axis in range(len(equation.size_sources))]
    open_axes = [
        axis
        for axis, size in enumerate(told)
        if size is None or (sizes and not equation.size_sources[axis])
    ]
    if len(sizes) != len(open_axes):
        left = ", ".join(str(equation.output.subscripts[axis]) for axis in open_axes) or "nothing"
        raise ProblemError(f"size= must give the size of {left} in {equation.text}, but is {sizes}")
    shape: dict[int, Any] = dict(enumerate(told)) | dict(zip(open_axes, sizes, strict=True))
    return list(shape.values())


def _first_float(equation: Equation, operands: Operands) -> torch.dtype:
    for name in equation.ranks:
        operand = operands.get(name)
        if isinstance(operand, Tensor) and operand.is_floating_point() and operand.itemsize > 1:
            return operand.dtype
    return torch.float32


def _evaluate(
    text: str,
    operands: Operands,
    sizes: Sequence[int],
    dtype: torch.dtype | None,
    negative: str,
    bounds: str,
) -> Tensor:
    equation = equation_of(text)
    _expect_inputs(equation, operands)
    if (negative, bounds) not in _RULES:
        raise ProblemError(
            f"negative must be 'error' or 'wrap', and bounds 'report' or 'ignore', "
            f"not {negative!r} and {bounds!r}"
        )
    shape = _output_shape(equation, operands, sizes)
    dtype = dtype or _first_float(equation, operands)
    return evaluate(Evaluation(equation, shape, dtype, negative, bounds), operands)


# Dynamo and export record this op whole. Autograd then traces through it to those of launch.py.
torch.library.define(
    "hipkiln::formula",
    "(str text, str words, str numbers, Tensor[] tensors, SymInt[] sizes, ScalarType? dtype, "
    "str negative, str bounds) -> Tensor",
    tags=torch.Tag.pt2_compliant_tag,
)


def _evaluate_op(
    text: str,
    words: str,
    numbers: str,
    tensors: list[Tensor],
    sizes: Sequence[int],
    dtype: torch.dtype | None,
    *rules: str,
) -> Tensor:
    operands: Operands = dict(zip(words.split(), tensors, strict=True))
    dtype = dtype or _first_float(equation_of(text), operands | dict.fromkeys(numbers.split(), 0))
    return _evaluate(text, operands, sizes, dtype, *rules)


# The second key comes before torch.func's transforms, which have rules only for what it calls.
for _key in ("CompositeImplicitAutograd", "FuncTorchDynamicLayerFrontMode"):
    torch.library.impl("hipkiln::formula", _key, _evaluate_op)


def _as_tensors(operands: Operands, dtype: torch.dtype | None) -> list[Tensor]:
    """As a tensor, a number that changes at each step compiles nothing new."""
    values = list(operands.values())
    devices = [each.device for each in values if isinstance(each, Tensor)]
    one = torch.ones((), dtype=arithmetic_of(dtype, values), device=devices[0] if devices else None)
    return [each if isinstance(each, Tensor) else one * each for each in values]


@traceable
def call_formula(
    text: str,
    /,
    *,
    size: int | Sequence[int] = (),
    dtype: torch.dtype | None = None,
    negative: Negative = "error",
    bounds: Bounds = "report",
    **inputs: Tensor | SortedIndex | float,
) -> Tensor:
    operands: Operands = {}
    for name, value in inputs.items():
        if isinstance(value, SortedIndex):
            words = {
                name + ".starts": value.starts,
                name + ".order": value.order,
                name: value.values,
            }
            operands.update({word: each for word, each in words.items() if each is not None})
        elif isinstance(value, (Tensor, float, Real, torch.SymFloat, torch.SymInt)):
            operands[name] = value
        else:
            raise TypeError(f"{name} is {type(value).__name__}, not a tensor or a number")
    given = () if size is None else size if isinstance(size, (tuple, list)) else (size,)
    sizes: Any = tuple(
        [n if isinstance(n, (int, torch.SymInt)) else operator.index(n) for n in given]
    )
    if not torch.compiler.is_compiling():
        return _evaluate(text, operands, sizes, dtype, negative, bounds)
    numbers = " ".join([word for word, each in operands.items() if not isinstance(each, Tensor)])
    tensors = _as_tensors(operands, dtype)
    result: Tensor = torch.ops.hipkiln.formula(
        text, " ".join(operands), numbers, tensors, sizes, dtype, negative, bounds
    )
    return result


class Formula:
    """It takes its inputs by keyword, and `size`, `dtype`, `negative` and `bounds`."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __call__(self, /, **keywords: Any) -> Tensor:
        return call_formula(self.text, **keywords)

    def __repr__(self) -> str:
        return f"hipkiln.torch.formula({self.text!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return formula, (self.text,)


def formula(text: str) -> Formula:
    """The function that one line of index notation defines, such as "y[e] = x[src[e]] * w[e]"."""
    if not torch.compiler.is_compiling():
        for keyword in _KEYWORDS:
            if keyword in equation_of(text).ranks:
                raise ProblemError(f"{keyword} is a keyword, and names no tensor in {text}")
    return Formula(text)

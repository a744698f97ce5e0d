"""One use of a formula, which chooses among the forms in which it has its indices."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from .._symbolic import holds
from .equation import Equation
from .launch import run_formula, run_sort

# By the names of the formula's words. An index may be there plainly, sorted, or both.
Operands = dict[str, Tensor | float]


def shape_of(operand: Tensor | float) -> Sequence[int]:
    return operand.shape if isinstance(operand, Tensor) else ()


class _LaunchWords(NamedTuple):
    formula: str
    inputs: list[str]
    rest: str


@lru_cache(maxsize=4096)
def _launch_words(
    equation: Equation, given: tuple[str, ...], has_sort: bool, negative: str, bounds: str
) -> _LaunchWords:
    inputs = []
    for name in equation.ranks:
        is_sorted = name not in given or (has_sort and name == equation.sorted_name)
        words = (name + ".starts", name + ".order") if is_sorted else (name,)
        inputs += [word for word in words if word in given]
    rest = f"{equation.output.name} negative={negative} bounds={bounds}"
    return _LaunchWords(f"{equation.text}; ", inputs, rest)


class Evaluation(NamedTuple):
    equation: Equation
    shape: Sequence[int]
    dtype: torch.dtype
    negative: str
    bounds: str

    def sort_size(self, operands: Operands) -> int | None:
        """The size to sort the output's index for, if its sorted form can stand in for it."""
        equation = self.equation
        if equation.sorted_axis is None or equation.sorted_name not in operands:
            return None
        size = self.shape[equation.sorted_axis]
        if self.negative == "wrap":  # The index would count from each tensor's own end.
            for name, axis in equation.axes_of(equation.output.indices[0]):
                if not holds(shape_of(operands[name])[axis] == size):
                    return None
        return size

    def has_sort(self, operands: Operands) -> bool:
        starts = operands.get(self.equation.sorted_name + ".starts")
        if starts is None or (size := self.sort_size(operands)) is None:
            return False
        return holds(shape_of(starts)[0] == size + 1)

    def add_sort(self, operands: Operands) -> None:
        """Sorts the output's index for this formula and later ones, unless that has been done."""
        name, size = self.equation.sorted_name, self.sort_size(operands)
        index = operands.get(name)
        if size is not None and isinstance(index, Tensor) and not self.has_sort(operands):
            sort = run_sort(index, size, self.negative, self.bounds)
            operands[name + ".starts"], operands[name + ".order"] = sort

    def with_fitted_starts(self, operands: Operands) -> Operands:
        """Row pointers for each of the output's rows, where a gather had more rows or fewer."""
        for size, subscript in zip(self.shape, self.equation.output.subscripts, strict=True):
            if isinstance(subscript, str) or subscript.name in operands:
                continue
            word = subscript.name + ".starts"
            starts = operands[word]
            if isinstance(starts, Tensor) and not holds(starts.shape[0] == size + 1):
                rows = torch.arange(size + 1, device=starts.device).clamp_max(starts.shape[0] - 1)
                operands = operands | {word: starts[rows]}
        return operands

    def run(self, operands: Operands) -> Tensor:
        equation, shape, dtype, negative, bounds = self
        launch = _launch_words(equation, tuple(operands), self.has_sort(operands), negative, bounds)
        problem, tensors, numbers = launch.formula, [], {}
        for word in launch.inputs:
            if isinstance(operand := operands[word], Tensor):
                problem += word + " "
                tensors.append(operand)
            else:
                numbers[word] = operand
        return run_formula(problem + launch.rest, tuple(tensors), shape, dtype, numbers)

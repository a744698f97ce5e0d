"""One use of a formula, which chooses among the forms in which it has its indices."""

from collections.abc import Sequence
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

    def _has_sort(self, operands: Operands, size: int | None) -> bool:
        starts = operands.get(self.equation.sorted_name + ".starts")
        return size is not None and starts is not None and holds(shape_of(starts)[0] == size + 1)

    def add_sort(self, operands: Operands) -> None:
        """Sorts the output's index for this formula and later ones, unless that has been done."""
        name, size = self.equation.sorted_name, self.sort_size(operands)
        index = operands.get(name)
        if size is not None and isinstance(index, Tensor) and not self._has_sort(operands, size):
            sort = run_sort(index, size, self.negative, self.bounds)
            operands[name + ".starts"], operands[name + ".order"] = sort

    def run(self, operands: Operands) -> Tensor:
        equation = self.equation
        in_sorted_form = self._has_sort(operands, self.sort_size(operands)) and equation.sorted_name
        words, tensors, numbers = f"{equation.text};", [], {}
        for name in equation.ranks:
            is_sorted = name == in_sorted_form or name not in operands
            for word in (name + ".starts", name + ".order") if is_sorted else (name,):
                if isinstance(operand := operands.get(word), Tensor):
                    words += " " + word
                    tensors.append(operand)
                elif operand is not None:
                    numbers[word] = operand
        words += f" {equation.output.name} negative={self.negative} bounds={self.bounds}"
        return run_formula(words, tuple(tensors), self.shape, self.dtype, numbers)

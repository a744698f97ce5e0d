"""What a problem's outputs must be, worked out in f64."""

from collections.abc import Sequence

import torch
from torch import Tensor

from peers import formula_of, picker_of
from workload import Problem

F32_ERROR = 1e-6  # Of a sum, as a part of its terms' magnitudes.


class Expectation:
    """What is moved must be exact. What is summed may be off by f32's error and one rounding."""

    def __init__(self, problem: Problem, inputs: Sequence[Tensor]) -> None:
        self._errors: list[Tensor] = []
        if problem.reduce:
            self._scatter(problem, *inputs)
        elif problem.operator.endswith(".backward"):
            formula, selector, grad = formula_of(problem), inputs[0], inputs[1].double()
            self._exact = formula(selector, grad)
            self._errors = [sums.mul_(F32_ERROR) for sums in formula(selector, grad.abs())]
        else:
            self._exact = formula_of(problem)(*inputs)

    def _scatter(self, problem: Problem, table: Tensor, index: Tensor, source: Tensor) -> None:
        slots = slots_of(problem, index)

        def reduced(old: Tensor, terms: Tensor, reduce: str, with_old: bool) -> Tensor:
            flat = old.flatten().scatter_reduce(
                0, slots, terms.flatten(), reduce, include_self=with_old
            )
            return flat.view(table.shape)

        reduce, with_old = problem.reduce, problem.include_self
        if reduce == "assign":
            positions = torch.arange(source.numel(), device=source.device)
            last = reduced(torch.full_like(table, -1, dtype=torch.int64), positions, "amax", True)
            self._exact = [torch.where(last < 0, table, source.flatten()[last])]
        elif not table.is_floating_point():
            self._exact = [reduced(table.long(), source.long(), reduce, with_old).to(table.dtype)]
        elif reduce == "prod":  # PyTorch's products take minutes where many terms meet.
            logs = reduced(table.double().abs().log(), source.double().abs().log(), "sum", with_old)
            signs = reduced((table < 0).long(), (source < 0).long(), "sum", with_old)
            self._exact = [logs.exp() * (1 - signs % 2 * 2)]
            self._errors = [logs.exp_().mul_(1e-4).add_(1e-30)]
        else:
            self._exact = [reduced(table.double(), source.double(), reduce, with_old)]
            magnitudes = reduced(table.double().abs(), source.double().abs(), reduce, with_old)
            self._errors = [magnitudes.mul_(F32_ERROR)]

    def admits(self, outputs: Sequence[Tensor]) -> bool:
        if not self._errors:
            return torch.equal(self._exact[0], outputs[0])
        limits = torch.finfo(outputs[0].dtype)
        return all(
            (
                (exact - output).abs_()
                <= exact.abs().add_(limits.tiny).mul_(limits.eps).add_(error)
            ).all()
            for output, exact, error in zip(outputs, self._exact, self._errors, strict=True)
        )


def slots_of(problem: Problem, index: Tensor) -> Tensor:
    """For each term of a scatter, the row-major number of the element that it goes to."""
    table = problem.outputs[0]
    numbers = torch.arange(table.count, device=index.device).view(table.sizes)
    return picker_of(problem)(numbers, index).flatten()

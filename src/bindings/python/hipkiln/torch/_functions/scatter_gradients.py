"""The primitive behind the scatter functions, with the gradients that PyTorch gives them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from . import problems
from .gradients import RULES, Gradients, pick
from .primitive import Primitive

_TWINS = {"scatter": "gather", "index_reduce": "index_select", "scatter_nd": "gather_nd"}


@dataclass
class _Slots:
    """Where one call's terms went."""

    index: Tensor
    operator: str
    dim: int
    include_self: bool
    rules: tuple[str | None, ...]

    def read(self, table: Tensor) -> Tensor:
        terms: Tensor = pick(table, self.index, _TWINS[self.operator], self.dim, *self.rules)
        return terms

    def reduce(self, table: Tensor, terms: Tensor, how: str, include_self: bool = True) -> Tensor:
        arguments = (self.operator, self.dim, how, include_self, *self.rules)
        result: Tensor = write(table, self.index, terms, *arguments)
        return result


def _mean_gradients(slots: _Slots, grad: Tensor, terms: torch.Size) -> tuple[Tensor, Tensor]:
    one = grad.new_ones((), dtype=torch.int64)
    share = grad / slots.reduce(
        one.expand(grad.shape), one.expand(terms), "sum", slots.include_self
    )
    return share, slots.read(share)


def _extreme_gradients(
    slots: _Slots, grad: Tensor, input: Tensor, source: Tensor, result: Tensor
) -> tuple[Tensor, Tensor]:
    """Ties share evenly. As in PyTorch, an old value ties even where it was no term."""
    old_wins, term_wins = input == result, source == slots.read(result)
    share = grad / slots.reduce(old_wins.int(), term_wins.int(), "sum")
    return old_wins * share, term_wins * slots.read(share)


def _product_gradients(
    slots: _Slots, grad: Tensor, input: Tensor, source: Tensor
) -> tuple[Tensor, Tensor]:
    """A term's is the product of the others. Zeros are kept apart, since they cannot divide."""

    def factor(term: Tensor) -> Tensor:
        return torch.where(term == 0, 1, term)

    def zero_count(term: Tensor) -> Tensor:
        return (term == 0).int()

    def zero_value(term: Tensor) -> Tensor:  # All 0, but second derivatives pass through it.
        return torch.where(term == 0, term, 0)

    def over_slot(part: Callable[[Tensor], Tensor], how: str) -> Tensor:
        return slots.reduce(part(input), part(source), how, slots.include_self)

    def gradient(term: Tensor, product: Tensor, count: Tensor, value: Tensor) -> Tensor:
        other_zeros = count - zero_count(term)
        zeros = torch.where(other_zeros == 1, value - zero_value(term), other_zeros == 0)
        return product / factor(term) * zeros

    totals = (
        grad * over_slot(factor, "prod"),
        over_slot(zero_count, "sum"),
        over_slot(zero_value, "sum"),
    )
    return gradient(input, *totals), gradient(source, *map(slots.read, totals))


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    input, index, source, *ctx.given = inputs
    ctx.terms = source.shape
    needed = {
        "prod": (input, source),
        "max": (input, source, output),
        "min": (input, source, output),
    }
    ctx.save_for_backward(index, *needed.get(ctx.given[2], ()))


def _backward(ctx: Any, grad: Tensor) -> Gradients:
    index, *values = ctx.saved_tensors
    operator, dim, reduce, include_self, *rules = ctx.given
    slots = _Slots(index, operator, dim, include_self, tuple(rules))
    of_source: Tensor | None
    if reduce == "mean":
        of_input, of_source = _mean_gradients(slots, grad, ctx.terms)
    elif reduce == "prod":
        of_input, of_source = _product_gradients(slots, grad, *values)
    elif reduce in ("max", "min"):
        of_input, of_source = _extreme_gradients(slots, grad, *values)
    else:
        of_input, of_source = grad, slots.read(grad) if ctx.needs_input_grad[2] else None
    if not ctx.needs_input_grad[0]:
        return None, None, of_source, *[None] * 6
    if reduce == "assign" or not include_self:
        of_input = slots.reduce(of_input, of_input.new_zeros(()).expand(ctx.terms), "assign")
    return of_input, None, of_source, *[None] * 6


write = Primitive(
    problems.write,
    "(Tensor input, Tensor index, Tensor source, str operator, int dim, str reduce, "
    f"bool include_self, {RULES}) -> Tensor",
    _save,
    _backward,
)

"""The primitives with their gradients, which are primitives too and so can be differentiated."""

from typing import Any

from torch import Tensor

from . import problems
from .primitive import Primitive

Gradients = tuple[Tensor | None, ...]
RULES = "str? negative=None, str? bounds=None"


def _saving(position: int) -> Any:
    """Keeps the mask or index at this position, and of the other tensors only their shapes."""

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.save_for_backward(inputs[position])
        ctx.given = [item.shape if isinstance(item, Tensor) else item for item in inputs]

    return save


def _select_backward(ctx: Any, grad: Tensor) -> Gradients:
    (mask,) = ctx.saved_tensors
    _, first, second, _ = ctx.given
    if not ctx.needs_input_grad[1]:
        return None, None, keep(mask, grad, False, second), None
    if not ctx.needs_input_grad[2]:
        return None, keep(mask, grad, True, first), None, None
    return None, *split(mask, grad, first, second), None


def _fill_backward(ctx: Any, grad: Tensor) -> Gradients:
    return keep(*ctx.saved_tensors, grad, False, ctx.given[0]), None, None


def _keep_backward(ctx: Any, grad: Tensor) -> Gradients:
    _, shape, wanted, _ = ctx.given
    sides = (grad.expand(shape), grad.new_zeros(()))
    return None, select(*ctx.saved_tensors, *(sides if wanted else sides[::-1]), False), None, None


def _split_backward(ctx: Any, first: Tensor, second: Tensor) -> Gradients:
    return None, select(*ctx.saved_tensors, first.expand(ctx.given[1]), second, False), None, None


def _pick_backward(ctx: Any, grad: Tensor) -> Gradients:
    shape, _, operator, dim, *rules = ctx.given
    return scatter(*ctx.saved_tensors, grad, operator, dim, shape, *rules), *[None] * 5


def _scatter_backward(ctx: Any, grad: Tensor) -> Gradients:
    _, _, operator, dim, _, *rules = ctx.given
    return None, pick(grad, *ctx.saved_tensors, operator, dim, *rules), *[None] * 5


select = Primitive(
    problems.select,
    "(Tensor condition, Tensor input, Tensor other, bool contiguous) -> Tensor",
    _saving(0),
    _select_backward,
)
fill = Primitive(
    problems.fill,
    "(Tensor input, Tensor mask, Scalar value) -> Tensor",
    _saving(1),
    _fill_backward,
)
keep = Primitive(
    problems.keep,
    "(Tensor mask, Tensor grad, bool wanted, SymInt[] shape) -> Tensor",
    _saving(0),
    _keep_backward,
)
split = Primitive(
    problems.split,
    "(Tensor mask, Tensor grad, SymInt[] first, SymInt[] second) -> (Tensor, Tensor)",
    _saving(0),
    _split_backward,
)
pick = Primitive(
    problems.pick,
    f"(Tensor input, Tensor index, str operator, int dim, {RULES}) -> Tensor",
    _saving(1),
    _pick_backward,
)
scatter = Primitive(
    problems.scatter,
    f"(Tensor index, Tensor grad, str operator, int dim, SymInt[] shape, {RULES}) -> Tensor",
    _saving(0),
    _scatter_backward,
)

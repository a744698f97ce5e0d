"""Evaluates a formula under autograd and torch.func. Its derivatives are evaluated the same way."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..._native import ProblemError
from .._dispatch import is_transformed, wants_gradient
from .derivatives import batch_of, derivatives_of, names_of, ties_of
from .equation import Equation
from .evaluation import Evaluation, Operands, shape_of


def evaluate(evaluation: Evaluation, operands: Operands) -> Tensor:
    """`operands` may hold more than the formula reads, and gains any sort that is made for it."""
    ranks = evaluation.equation.ranks
    tensors = tuple([each for name in ranks if isinstance(each := operands.get(name), Tensor)])
    function: Any = _Transformable
    if not is_transformed(tensors):
        if not wants_gradient(tensors):
            return evaluation.run(operands)
        evaluation.add_sort(operands)
        function = _Differentiable
    own = {word: each for word, each in operands.items() if word.partition(".")[0] in ranks}
    result: Tensor = function.apply((evaluation, tuple(own)), *own.values())
    return result


def arithmetic_of(dtype: torch.dtype | None, operands: Sequence[object]) -> torch.dtype:
    dtypes = (dtype, *(each.dtype for each in operands if isinstance(each, Tensor)))
    return torch.float64 if torch.float64 in dtypes else torch.float32


def _selects(equation: Equation) -> bool:
    return equation.reduce in ("max", "min")


class _Derivatives:
    """Those of one evaluation, from what it has saved."""

    def __init__(self, ctx: Any, tensors: Sequence[Tensor]) -> None:
        self.evaluation: Evaluation = ctx.evaluation
        self.operands: Operands = ctx.numbers | dict(zip(ctx.saved_words, tensors, strict=True))
        self.names = names_of(self.evaluation.equation)
        self.ties = self._count_ties() if _selects(self.evaluation.equation) else None

    def _count_ties(self) -> Tensor:
        """Terms are compared with the extreme before it was rounded."""
        evaluation, operands = self.evaluation, self.operands
        constants = {
            word: each.detach() if isinstance(each, Tensor) else each
            for word, each in operands.items()
        }
        wide = evaluation._replace(dtype=arithmetic_of(evaluation.dtype, list(operands.values())))
        if self.names.extreme not in constants:
            constants[self.names.extreme] = evaluate(wide, constants)
        operands[self.names.extreme] = constants[self.names.extreme]
        return evaluate(wide._replace(equation=ties_of(wide.equation)), constants).clamp_min(1)

    def summands(
        self, name: str, shape: Sequence[int], dtype: torch.dtype, *, forward: bool
    ) -> list[Evaluation]:
        equation, _, _, negative, bounds = self.evaluation
        equations = derivatives_of(equation, name, bounds == "ignore", forward)
        if len(equations) > 1:
            dtype = arithmetic_of(dtype, ())
        return [Evaluation(each, shape, dtype, negative, bounds) for each in equations]

    def share_sorts(self, evaluations: Sequence[Evaluation]) -> None:
        uses = Counter(each.equation.sorted_name for each in evaluations)
        for each in evaluations:
            if uses[each.equation.sorted_name] > 1:
                each.add_sort(self.operands)

    def sum(self, summands: Sequence[Evaluation], seed: Tensor) -> Tensor:
        self.operands[self.names.seed] = seed
        first, *rest = [evaluate(each, self.operands) for each in summands]
        return sum(rest, first)


def _save(
    ctx: Any, inputs: tuple[Any, ...], output: Tensor, is_wanted: Sequence[bool]
) -> list[Tensor]:
    """Notes what the derivatives will need, and returns the tensors among that."""
    (evaluation, words), *values = inputs
    equation, skips = evaluation.equation, evaluation.bounds == "ignore"
    needed: set[str] = set()
    for word, wanted in zip(words, is_wanted, strict=True):
        for derivative in derivatives_of(equation, word, skips, False) if wanted else ():
            needed.update(derivative.ranks)
    tensors, ctx.numbers = {}, {}
    for word, value in zip(words, values, strict=True):
        if not isinstance(value, Tensor):
            ctx.numbers[word] = value
        elif word.partition(".")[0] in needed or _selects(equation):
            tensors[word] = value
    if _selects(equation) and output.dtype == arithmetic_of(output.dtype, values):
        tensors[names_of(equation).extreme] = output
    ctx.evaluation, ctx.words, ctx.saved_words = evaluation, words, tuple(tensors)
    ctx.layouts = [(shape_of(value), getattr(value, "dtype", None)) for value in values]
    return list(tensors.values())


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    derivatives = _Derivatives(ctx, ctx.saved_tensors)
    seed = grad if derivatives.ties is None else grad / derivatives.ties
    summands = {
        word: derivatives.summands(word, *layout, forward=False)
        for word, layout, wanted in zip(
            ctx.words, ctx.layouts, ctx.needs_input_grad[1:], strict=True
        )
        if wanted
    }
    derivatives.share_sorts([each for some in summands.values() for each in some])
    gradients: list[Tensor | None] = [None]
    for word, (shape, dtype) in zip(ctx.words, ctx.layouts, strict=True):
        if summands.get(word):
            gradients.append(derivatives.sum(summands[word], seed).to(dtype))
        else:
            gradients.append(grad.new_zeros(shape, dtype=dtype) if word in summands else None)
    return tuple(gradients)


class _Differentiable(torch.autograd.Function):
    """Takes (evaluation, words) and then a value for each word."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        output = _Transformable.forward(*inputs)
        ctx.save_for_backward(*_save(ctx, inputs, output, ctx.needs_input_grad[1:]))
        return output

    backward = staticmethod(_backward)


class _Transformable(torch.autograd.Function):
    """The same in the style that torch.func needs, whose calls take longer."""

    @staticmethod
    def forward(*inputs: Any) -> Tensor:
        (evaluation, words), *values = inputs
        output: Tensor = evaluation.run(dict(zip(words, values, strict=True)))
        return output

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        are_floats = [isinstance(each, Tensor) and each.is_floating_point() for each in inputs[1:]]
        tensors = _save(ctx, inputs, output, are_floats)
        ctx.save_for_backward(*tensors)
        ctx.save_for_forward(*tensors)
        ctx.device = output.device

    backward = staticmethod(_backward)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Tensor:
        derivatives = _Derivatives(ctx, ctx.saved_tensors)
        _equation, shape, dtype, *_rules = ctx.evaluation
        total = torch.zeros(shape, dtype=arithmetic_of(dtype, ()), device=ctx.device)
        for word, tangent in zip(ctx.words, tangents, strict=True):
            if tangent is not None and tangent.is_floating_point():
                summands = derivatives.summands(word, shape, total.dtype, forward=True)
                total = total + derivatives.sum(summands, tangent) if summands else total
        return (total if derivatives.ties is None else total / derivatives.ties).to(dtype)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], *inputs: Any) -> tuple[Tensor, int]:
        (evaluation, words), *values = inputs
        operands: Operands = {}
        batched = frozenset(w for w, dim in zip(words, in_dims[1:], strict=True) if dim is not None)
        for word, value, dim in zip(words, values, in_dims[1:], strict=True):
            name = word.partition(".")[0]
            if word in batched and name not in words:
                raise ProblemError(
                    f"vmap needs the values of {name}, and not only its row pointers"
                )
            if word == name or name not in batched:
                operands[word] = value if dim is None else value.movedim(dim, 0)
        equation = batch_of(evaluation.equation, batched)
        shape = (info.batch_size, *evaluation.shape)
        return evaluate(evaluation._replace(equation=equation, shape=shape), operands), 0

"""Evaluates a formula under autograd and torch.func. Its derivatives are evaluated the same way."""

from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ..._native import ProblemError
from .._dispatch import may_transform
from .derivatives import Derivatives, Indices, batch_of, derivatives_of, names_of, ties_of
from .evaluation import Evaluation, Operands


def evaluate(evaluation: Evaluation, operands: Operands) -> Tensor:
    """`operands` may hold more than the formula reads, and gains any sort that is made for it."""
    equation = evaluation.equation
    function: Any = _Transformable
    if not may_transform():
        wanted = torch.is_grad_enabled() and tuple(
            [name for name in equation.ranks if getattr(operands.get(name), "requires_grad", False)]
        )
        if not wanted:
            return evaluation.run(operands)
        if _derivatives_of(evaluation, operands, wanted).sorts[equation.sorted_name]:
            evaluation.add_sort(operands)
        function = _Differentiable
    own = {w: each for w, each in operands.items() if w.partition(".")[0] in equation.ranks}
    result: Tensor = function.apply((evaluation, tuple(own)), *own.values())
    return result


def arithmetic_of(dtype: torch.dtype | None, operands: Iterable[object] = ()) -> torch.dtype:
    dtypes = (dtype, *(each.dtype for each in operands if isinstance(each, Tensor)))
    return torch.float64 if torch.float64 in dtypes else torch.float32


def _derivatives_of(
    evaluation: Evaluation, words: Collection[str], names: Iterable[str], *, forward: bool = False
) -> Derivatives:
    only_sorted = tuple([name for name in evaluation.equation.ranks if name not in words])
    indices = Indices(evaluation.bounds == "ignore", only_sorted)
    return derivatives_of(evaluation.equation, tuple(names), indices, forward)


def _save(ctx: Any, inputs: Sequence[Any], output: Tensor, wanted: Sequence[bool]) -> list[Tensor]:
    """Notes what the derivatives by the wanted inputs need, and returns the tensors among that."""
    (evaluation, words), *values = inputs
    reads = _derivatives_of(evaluation, words, compress(words, wanted)).reads
    tensors, numbers, layouts = {}, {}, {}
    for word, value in zip(words, values, strict=True):
        if not isinstance(value, Tensor):
            numbers[word] = value
            continue
        layouts[word] = value.shape, value.dtype
        if word.partition(".")[0] in reads:
            tensors[word] = value
    if evaluation.equation.selects and output.dtype == arithmetic_of(output.dtype, values):
        tensors[names_of(evaluation.equation).extreme] = output
    ctx.notes = _Notes(evaluation, words, numbers, layouts, tuple(tensors))
    return list(tensors.values())


class _Notes(NamedTuple):
    evaluation: Evaluation
    words: tuple[str, ...]
    numbers: Operands
    layouts: dict[str, tuple[torch.Size, torch.dtype]]
    saved_words: tuple[str, ...]

    def restore(self, tensors: Sequence[Tensor]) -> tuple[Operands, Tensor | None]:
        """The operands, and for a max or a min how many terms tie for each element."""
        operands = self.numbers | dict(zip(self.saved_words, tensors, strict=True))
        equation, dtype = self.evaluation.equation, self.evaluation.dtype
        if not equation.selects:
            return operands, None
        constants = {w: t.detach() if isinstance(t, Tensor) else t for w, t in operands.items()}
        wide = self.evaluation._replace(dtype=arithmetic_of(dtype, tensors))
        extreme = names_of(equation).extreme
        if extreme not in constants:  # Terms are compared with it before it was rounded.
            constants[extreme] = evaluate(wide, constants)
        operands[extreme] = constants[extreme]
        return operands, evaluate(wide._replace(equation=ties_of(equation)), constants).clamp_min(1)

    def total(
        self,
        derivatives: Derivatives,
        name: str,
        operands: Operands,
        layout: tuple[Sequence[int], torch.dtype],
    ) -> Tensor:
        """The sum of the summands for an input, of which there must be one at least."""
        (shape, dtype), equations, results = layout, derivatives.summands[name], []
        own_dtype = dtype if len(equations) == 1 else arithmetic_of(dtype)
        for equation in equations:
            evaluation = Evaluation(equation, shape, own_dtype, *self.evaluation[3:])
            if derivatives.sorts[equation.sorted_name] > 1 and not may_transform():
                evaluation.add_sort(operands)
            results.append(evaluate(evaluation, evaluation.with_fitted_starts(operands)))
        return results[0] if len(results) == 1 else sum(results[1:], results[0]).to(dtype)


def _backward(ctx: Any, grad: Tensor | None) -> tuple[Tensor | None, ...]:
    notes: _Notes = ctx.notes
    if grad is None:
        return (None,) * (1 + len(notes.words))
    operands, ties = notes.restore(ctx.saved_tensors)
    operands[names_of(notes.evaluation.equation).seed] = grad if ties is None else grad / ties
    wanted = compress(notes.words, ctx.needs_input_grad[1:])
    derivatives = _derivatives_of(notes.evaluation, notes.words, wanted)
    gradients = {
        name: notes.total(derivatives, name, operands, notes.layouts[name])
        if equations
        else grad.new_zeros(notes.layouts[name][0], dtype=notes.layouts[name][1])
        for name, equations in derivatives.summands.items()
    }
    return None, *map(gradients.get, notes.words)


def _tangent(ctx: Any, tangents: Sequence[Tensor | None]) -> Tensor:
    notes: _Notes = ctx.notes
    equation, shape, dtype, *_rules = notes.evaluation
    primals = [forward_ad.unpack_dual(each).primal for each in ctx.saved_tensors]
    operands, ties = notes.restore(primals)
    seeds = {
        word: tangent
        for word, tangent in zip(notes.words, tangents, strict=True)
        if tangent is not None and tangent.is_floating_point()
    }
    derivatives = _derivatives_of(notes.evaluation, notes.words, seeds, forward=True)
    total = torch.zeros(shape, dtype=arithmetic_of(dtype), device=ctx.device)
    for name, seed in seeds.items():
        if derivatives.summands[name]:
            operands[names_of(equation).seed] = seed
            total = total + notes.total(derivatives, name, operands, (shape, total.dtype))
    return (total if ties is None else total / ties).to(dtype)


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
        ctx.set_materialize_grads(False)  # A tangent of 0 times an infinite derivative is NaN.
        ctx.device = output.device

    backward = staticmethod(_backward)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Tensor:
        # PyTorch turns it off here, and an outer jvp would then take this one for a constant.
        with forward_ad._set_fwd_grad_enabled(True):
            return _tangent(ctx, tangents)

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

"""Each operator in PyTorch; backward is the formula that its autograd uses."""

from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, TypeVar

import torch
from torch import Tensor

from workload import Problem

Formula = Callable[..., list[Tensor]]
_Result = TypeVar("_Result")


def _tuples(index: Tensor, batch_dims: int) -> tuple[Tensor, ...]:
    batches = [
        torch.arange(size, device=index.device).view(-1, *[1] * (index.dim() - 2 - axis))
        for axis, size in enumerate(index.shape[:batch_dims])
    ]
    return (*batches, *index.unbind(-1))


def picker_of(problem: Problem) -> Callable[[Tensor, Tensor], Tensor]:
    """The forward operator that reads where this indexing problem reads or writes."""
    dim = problem.dim
    if "_nd" in problem.operator:
        return lambda x, index: x[_tuples(index, dim)]
    if problem.operator.startswith("index_"):
        return lambda x, index: x.index_select(dim, index)
    return lambda x, index: x.gather(dim, index)


def _scatter_formula(problem: Problem) -> Formula:
    dim, reduce, with_old = problem.dim, problem.reduce, problem.include_self
    operator, in_place = problem.operator, problem.in_place
    if operator == "scatter_nd" and (reduce not in ("assign", "sum") or not with_old):
        raise ValueError("PyTorch has no such scatter_nd")

    def write(x: Tensor, index: Tensor, source: Tensor) -> Tensor:
        if operator == "scatter_nd":
            return x.index_put_(_tuples(index, dim), source, accumulate=reduce == "sum")
        if operator == "scatter" and reduce == "assign":
            return x.scatter_(dim, index, source)
        if operator == "scatter" and reduce == "sum" and with_old:
            return x.scatter_add_(dim, index, source)
        if operator == "scatter":
            return x.scatter_reduce_(dim, index, source, reduce, include_self=with_old)
        if reduce == "assign":
            return x.index_copy_(dim, index.long(), source)
        if reduce == "sum":
            return (x if with_old else x.index_fill_(dim, index.long(), 0)).index_add_(
                dim, index, source
            )
        return x.index_reduce_(dim, index, source, reduce, include_self=with_old)

    return lambda x, index, source: [write(x if in_place else x.clone(), index, source)]


def formula_of(problem: Problem) -> Formula:
    if problem.reduce:
        return _scatter_formula(problem)
    pick = picker_of(problem)
    dim, value = problem.dim, problem.value
    shape = problem.outputs[0].sizes
    sides = [
        (name == "grad_input", problem.layouts[name].sizes)
        for name in ("grad_input", "grad_other")
        if name in problem.layouts
    ]
    formulas: dict[str, Formula] = {
        "where": lambda mask, x, y: [torch.where(mask, x, y)],
        "where.backward": lambda mask, grad: [
            (torch.where(mask, grad, 0) if first else torch.where(mask, 0, grad)).sum_to_size(sizes)
            for first, sizes in sides
        ],
        "masked_fill": lambda x, mask: [x.masked_fill(mask, value)],
        "masked_fill.backward": lambda mask, grad: [grad.masked_fill(mask, 0).sum_to_size(shape)],
        "index_select": lambda x, index: [pick(x, index)],
        "index_select.backward": lambda index, grad: [
            grad.new_zeros(shape).index_add_(dim, index, grad)
        ],
        "gather": lambda x, index: [pick(x, index)],
        "gather.backward": lambda index, grad: [
            grad.new_zeros(shape).scatter_add_(dim, index, grad)
        ],
        "gather_nd": lambda x, index: [pick(x, index)],
        "gather_nd.backward": lambda index, grad: [
            grad.new_zeros(shape).index_put_(_tuples(index, dim), grad, accumulate=True)
        ],
    }
    return formulas[problem.operator]


def in_output_layout(problem: Problem) -> Formula:
    """The formula, with a copy only where its result does not lie as the problem's output does."""
    formula = formula_of(problem)
    layouts = [(layout.sizes, layout.strides) for layout in problem.outputs]

    def run(*inputs: Tensor) -> list[Tensor]:
        results = formula(*inputs)
        for i, (sizes, strides) in enumerate(layouts):
            axes = zip(sizes, strides, results[i].stride(), strict=True)
            if any(size > 1 and wanted != found for size, wanted, found in axes):
                results[i] = results[i].new_empty_strided(sizes, strides).copy_(results[i])
        return results

    return run


class _CompiledOnly(Exception):
    """Ends a first call once its kernels are compiled."""


def compiled(function: Callable[..., _Result], examples: list[Tensor]) -> Callable[..., _Result]:
    """torch.compile's function, not yet run: the first run tunes it, and needs a quiet GPU."""
    ready = False

    def inductor(graph: torch.fx.GraphModule, examples: list[Tensor]) -> Callable[..., Any]:
        kernels = torch._dynamo.lookup_backend("inductor")(graph, examples)

        def run(*inputs: Tensor) -> Any:
            if not ready:
                raise _CompiledOnly
            return kernels(*inputs)

        return run

    # PyTorch keeps only a few compiles of one function, so each problem gets a copy of the code.
    own = FunctionType(
        function.__code__.replace(), function.__globals__, closure=function.__closure__
    )
    result: Callable[..., _Result] = torch.compile(
        own, backend=inductor, dynamic=False, fullgraph=True
    )
    with suppress(_CompiledOnly):
        result(*examples)
    ready = True
    return result

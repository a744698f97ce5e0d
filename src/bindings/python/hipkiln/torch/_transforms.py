"""Takes a custom op through torch.func and forward-mode AD."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._C import _functorch
from torch.autograd import forward_ad

from .._native import ProblemError


def register_vmap(op: Any, name: str, mutated: tuple[int, ...] = ()) -> None:
    """It is called once for each sample, as PyTorch does for an operator with no rule."""

    def each_sample(info: Any, in_dims: tuple[Any, ...], *arguments: Any) -> tuple[Any, Any]:
        dims = [dim if isinstance(dim, int) else None for dim in in_dims]
        if any(arguments[i] is not None and dims[i] is None for i in mutated):
            raise ProblemError(f"vmap: {name} writes in place to a tensor that has no batch")
        if info.batch_size == 0:
            raise ProblemError(f"vmap: {name} cannot tell the shapes of an empty batch")
        pairs = list(zip(arguments, dims, strict=True))
        results = [
            op(*(each if dim is None else each.select(dim, sample) for each, dim in pairs))
            for sample in range(info.batch_size)
        ]
        if results[0] is None:
            return None, None
        if isinstance(results[0], Tensor):
            return torch.stack(results), 0
        return tuple(map(torch.stack, zip(*results, strict=True))), (0,) * len(results[0])

    op.register_vmap(each_sample)


def _only_functionalizes() -> bool:
    """That transform takes no autograd.Function."""
    innermost = _functorch.peek_interpreter_stack()
    is_active = innermost is not None and innermost.key() == _functorch.TransformType.Functionalize
    return is_active and forward_ad._current_level < 0


def transformable(
    op: Any,
    name: str,
    save: Callable[..., None] | None = None,
    backward: Callable[..., Any] | None = None,
) -> Callable[..., Any]:
    """The op as a function that torch.func takes. By itself it would drop a tangent in silence."""

    def refuse(*_: Any) -> None:
        raise NotImplementedError(
            f"{name} has no formula for this derivative; call it from a torch.autograd.Function"
        )

    def forward(*arguments: Any) -> Any:
        result = op(*arguments)
        return () if result is None else result

    members = {
        "generate_vmap_rule": True,
        "forward": staticmethod(forward),
        "setup_context": staticmethod(save or (lambda *_, **__: None)),
        "backward": staticmethod(backward or refuse),
        "jvp": staticmethod(refuse),
    }
    function: Any = type(f"Hipkiln{name.title()}", (torch.autograd.Function,), members)

    def call(*arguments: Any) -> Any:
        return op(*arguments) if _only_functionalizes() else function.apply(*arguments)

    return call

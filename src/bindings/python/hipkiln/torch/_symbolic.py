"""Sizes that only the data decides, and numbers that change, as torch.compile may have them."""

from typing import Any

import torch

_LARGE = 1 << 31


def _unknowns(condition: Any) -> Any:
    if isinstance(condition, bool):
        return ()
    from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols  # It is slow to import.

    return free_unbacked_symbols(condition)


def holds(condition: Any) -> bool:
    """An unbacked SymInt has no value yet, so it is taken to be large.

    Should it turn out to be 0 or 1, the stride of its axis does not matter.
    """
    if not (unknowns := _unknowns(condition)):
        return bool(condition)
    assumed = condition.node.expr.subs(dict.fromkeys(unknowns, _LARGE))
    return bool(condition.node.shape_env.evaluate_expr(assumed))


def is_known(condition: Any) -> bool:
    """Whether it is true, and no unbacked SymInt has a say."""
    return not _unknowns(condition) and bool(condition)


def is_changing(number: Any) -> bool:
    """Whether torch.compile has found a float to change, and would compile for each of its values
    unless it is made a tensor."""
    if not (torch.compiler.is_compiling() and isinstance(number, (float, torch.SymFloat))):
        return False
    from torch.fx.experimental.symbolic_shapes import has_static_value

    return not has_static_value(number)


def as_tensor(number: Any, dtype: torch.dtype, device: torch.device | str) -> torch.Tensor:
    if is_changing(number):
        return torch.ones((), dtype=torch.float64, device=device).mul(number).to(dtype)
    return torch.scalar_tensor(number, dtype=dtype, device=device)


def agree(first: int, second: int) -> None:
    """As in PyTorch, an unbacked SymInt does not broadcast, and is checked once it is known."""
    if _unknowns(first == second):
        torch._check(first == second)

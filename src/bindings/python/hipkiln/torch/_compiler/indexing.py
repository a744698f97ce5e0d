"""ATen's ways to gather and to scatter, each as the subscripts of its table."""

from typing import Any, NamedTuple

import torch
from torch.fx import Node

from .nodes import (
    Axes,
    Index,
    aten,
    broadcast_to,
    is_same,
    is_tensor,
    letters_for,
    origin_of,
    tensor_of,
)

_SUBSCRIPTS = (aten.index.Tensor, aten._unsafe_index.Tensor)
_SUBSCRIPT_WRITES = (aten.index_put.default, aten._unsafe_index_put.default)
_REDUCTIONS = {"sum": "sum", "amax": "max", "amin": "min"}


class Access(NamedTuple):
    table: Node
    axes: Axes  # Of the table.
    wraps: bool  # Whether a negative index counts from the end.


class Scatter(NamedTuple):
    access: Access
    source: Node
    source_axes: Axes
    sizes: dict[str, Any]  # Of each letter.
    reduce: str
    includes_table: bool = True


def _index(node: Node, axes: Axes) -> Index:
    return Index(*origin_of(node, axes))


def _are_lists(indices: list[Node | None]) -> bool:
    given = [tensor_of(each).dtype for each in indices if each is not None]
    return bool(given) and all(dtype in (torch.int32, torch.int64) for dtype in given)


def _first_of_block(indices: list[Node | None]) -> int:
    """Where the indices' shape stands in the result: in their place, if they are neighbours."""
    indexed = [axis for axis, each in enumerate(indices) if each is not None]
    return indexed[0] if indexed[-1] - indexed[0] < len(indexed) else 0


def _by_subscripts(table: Node, indices: list[Node | None], axes: Axes, wraps: bool) -> Access:
    rank = max(tensor_of(each).dim() for each in indices if each is not None)
    first = _first_of_block(indices)
    block, whole = axes[first : first + rank], iter(axes[:first] + axes[first + rank :])
    padded = [*indices, *[None] * (tensor_of(table).dim() - len(indices))]
    own = (
        next(whole) if each is None else _index(each, broadcast_to(block, each)) for each in padded
    )
    return Access(table, tuple(own), wraps)


def _along(table: Node, dim: int, index: Node, axes: Axes) -> Access | None:
    """As gather and scatter have it, where the index covers the other axes whole."""
    sizes, covered = tensor_of(table).shape, tensor_of(index).shape
    if not sizes or len(sizes) != len(covered):
        return None
    dim %= len(sizes)
    if not all(is_same(sizes[axis], covered[axis]) for axis in range(len(sizes)) if axis != dim):
        return None
    return Access(table, (*axes[:dim], _index(index, axes), *axes[dim + 1 :]), wraps=False)


def _only_at(table: Node, dim: int, index: Node) -> list[Node | None]:
    return [*[None] * (dim % max(tensor_of(table).dim(), 1)), index]


def gather_of(node: Node, axes: Axes) -> Access | None:
    """What the node reads, if it is a gather whose result has these axes."""
    arguments: Any = node.args
    if node.target == aten.gather.default:
        return _along(arguments[0], arguments[1], arguments[2], axes)
    if node.target == aten.embedding.default:
        return _by_subscripts(arguments[0], [arguments[1]], axes, wraps=False)
    if node.target in _SUBSCRIPTS and _are_lists(arguments[1]):
        return _by_subscripts(arguments[0], arguments[1], axes, wraps=True)
    return None


def _name_axes(sizes: list[Any]) -> tuple[Axes, dict[str, Any]]:
    axes = letters_for(sizes)
    return axes, {
        each: size for each, size in zip(axes, sizes, strict=True) if isinstance(each, str)
    }


def _sum_by_subscripts(
    table: Node, indices: list[Node | None], source: Node, wraps: bool
) -> Scatter:
    shapes = [tensor_of(each).shape for each in indices if each is not None]
    block: list[Any] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(block) - len(shape)):
            block[axis] = block[axis] if is_same(size, 1) else size
    indexed = [axis for axis, each in enumerate(indices) if each is not None]
    whole = [size for axis, size in enumerate(tensor_of(table).shape) if axis not in indexed]
    first = _first_of_block(indices)
    axes, sizes = _name_axes([*whole[:first], *block, *whole[first:]])
    access = _by_subscripts(table, indices, axes, wraps)
    padded = (None,) * (tensor_of(source).dim() - len(axes)) + axes
    return Scatter(access, source, broadcast_to(padded, source), sizes, "sum")


def scatter_of(node: Node) -> Scatter | None:
    """What the node does, if it reduces a source into a table."""
    arguments: Any = node.args
    if node.target in _SUBSCRIPT_WRITES:
        accumulates = arguments[3] if len(arguments) > 3 else node.kwargs.get("accumulate")
        if not accumulates or not _are_lists(arguments[1]):
            return None
        return _sum_by_subscripts(arguments[0], arguments[1], arguments[2], wraps=True)
    if node.target == aten.index_add.default and node.kwargs.get("alpha", 1) == 1:
        table, dim, index, source = arguments
        if tensor_of(index).dim() != 1 or tensor_of(table).dim() == 0:
            return None
        return _sum_by_subscripts(table, _only_at(table, dim, index), source, wraps=False)
    if node.target not in (aten.scatter_add.default, aten.scatter_reduce.two):
        return None
    table, dim, index, source, *rest = arguments
    reduce = _REDUCTIONS.get(rest[0] if rest else "sum")
    shape = tensor_of(index).shape
    if not reduce or not is_tensor(source) or tensor_of(source).dim() != len(shape):
        return None
    axes, sizes = _name_axes(list(shape))
    found = _along(table, dim, index, axes)
    if found is None or not all(map(is_same, shape, tensor_of(source).shape)):
        return None
    return Scatter(found, source, axes, sizes, reduce, bool(node.kwargs.get("include_self", True)))

"""What a node of a graph of ATen's operators holds, and how its axes lie in its input's."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

aten: Any = torch.ops.aten

_LARGE = 1 << 20  # What an unbacked SymInt is taken to be.
_COPIES = (aten.alias.default, aten.clone.default, aten.detach.default)
_RESHAPES = (
    *(aten.view.default, aten.reshape.default, aten._unsafe_view.default, aten.unsqueeze.default),
    *(aten.squeeze.default, aten.squeeze.dim, aten.squeeze.dims),
)


class Index(NamedTuple):
    """An index tensor as a subscript."""

    node: Node
    axes: "Axes"


# What runs along each axis of a tensor: a letter, an index, or for an axis of size 1 nothing.
Axes = tuple[str | Index | None, ...]


def tensor_of(node: Node) -> Tensor:
    tensor: Tensor = node.meta["val"]
    return tensor


def is_tensor(argument: object) -> bool:
    return isinstance(argument, Node) and isinstance(argument.meta.get("val"), Tensor)


def is_same(first: Any, second: Any) -> bool:
    """Whether two sizes are sure to be equal. It adds no guard."""
    return statically_known_true(first == second)


def symbols_in(sizes: Sequence[Any]) -> set[Any]:
    return {each for n in sizes if not isinstance(n, int) for each in n.node.expr.free_symbols}


def usual_count(sizes: Sequence[Any]) -> int:
    """The elements of a shape, as they were when the graph was traced."""
    return math.prod(size if isinstance(size, int) else size.node.hint or _LARGE for size in sizes)


def letters_for(sizes: Sequence[Any]) -> Axes:
    return tuple(None if is_same(size, 1) else f"i{axis}" for axis, size in enumerate(sizes))


def letters_in(axes: Axes) -> set[str]:
    own = {each for each in axes if isinstance(each, str)}
    return own.union(*(letters_in(each.axes) for each in axes if isinstance(each, Index)))


def broadcast_to(axes: Axes, operand: Node) -> Axes:
    """The axes of an operand that is broadcast to these."""
    sizes = tensor_of(operand).shape
    last = axes[len(axes) - len(sizes) :]
    return tuple(None if is_same(size, 1) else each for size, each in zip(sizes, last, strict=True))


def _through_reshape(node: Node, source: Node, axes: Axes) -> Axes | None:
    """Only axes of size 1 may come and go."""
    kept = [(n, each) for n, each in zip(tensor_of(node).shape, axes, strict=True) if each]
    found: list[str | Index | None] = []
    for size in tensor_of(source).shape:
        if is_same(size, 1):
            found.append(None)
        elif kept and is_same(size, kept[0][0]):
            found.append(kept.pop(0)[1])
        else:
            return None
    return None if kept else tuple(found)


def _through_view(node: Node, source: Node, axes: Axes) -> Axes | None:
    if node.target in _COPIES:
        return axes
    if node.target in _RESHAPES:
        return _through_reshape(node, source, axes)
    if node.target == aten.expand.default:
        return broadcast_to(axes, source)
    if node.target != aten.permute.default:
        return None
    order: Any = node.args[1]
    positions = [axis % len(axes) for axis in order]
    return tuple(axes[positions.index(axis)] for axis in range(len(axes)))


def origin_of(node: Node, axes: Axes) -> tuple[Node, Axes]:
    """The tensor whose elements a node only rearranges, with its own axes."""
    while node.args and isinstance(source := node.args[0], Node) and is_tensor(source):
        if (earlier := _through_view(node, source, axes)) is None:
            break
        node, axes = source, earlier
    return node, axes


def is_copy_or_view(node: Node) -> bool:
    return node.target in (*_COPIES, *_RESHAPES) or getattr(node.target, "is_view", False)


def base_of(node: Node) -> Node:
    while is_copy_or_view(node):
        node = node.all_input_nodes[0]
    return node


def is_backward(node: Node) -> bool:
    return str(node.meta.get("partitioner_tag")).endswith("backward")


def is_row_major(node: Node) -> bool:
    tensor = tensor_of(node)
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    strides = [usual_count([stride]) for size, stride in axes if not is_same(size, 1)]
    return strides == sorted(strides, reverse=True)


def constant_of(node: Node) -> float | None:
    """The value of all its elements, if the graph gives one."""
    node, _ = origin_of(node, letters_for(tensor_of(node).shape))
    if node.target == aten.full.default:
        value = node.args[1]
    elif node.target == aten.scalar_tensor.default:
        value = node.args[0]
    else:
        return None
    if not isinstance(value, (int, float)):
        return None
    return float(value) if tensor_of(node).is_floating_point() or value in (0, 1) else None

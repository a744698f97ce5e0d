"""Adds the nodes that run formulas and sorts to a graph."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Graph, Node
from torch.fx.node import map_arg

from .._formulas.equation import equation_of
from .._formulas.launch import FORMULA_OP, SORT_OP
from .nodes import aten, symbols_in, tensor_of

# What describes a node's own value. The rest tells the partitioner where the node belongs.
_OWN_META = ("val", "tensor_meta", "eager_input_vals", "original_aten", "unbacked_bindings")


class Builder:
    """It must be shown each of the graph's nodes in turn, and builds just before the last."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._sizes: dict[Any, Node] = {}  # By their symbolic expressions.
        self._sorts: dict[tuple[Node, Any], tuple[Node, Node]] = {}
        self._replaced: Node

    def visit(self, node: Node) -> None:
        self._replaced = node
        if isinstance(value := node.meta.get("val"), torch.SymInt):
            self._sizes.setdefault(value.node.expr, node)

    def call(self, target: Any, *arguments: Any) -> Node:
        with self._graph.inserting_before(self._replaced):
            node = self._graph.call_function(target, arguments)
        node.meta = {key: each for key, each in self._replaced.meta.items() if key not in _OWN_META}
        with tensor_of(self._replaced).fake_mode:  # type: ignore[attr-defined]
            node.meta["val"] = target(*map_arg(arguments, lambda each: each.meta["val"]))
        return node

    def size(self, tensor: Node, axis: int) -> Node | int:
        size: Any = tensor_of(tensor).shape[axis]
        if not symbols_in([size]):
            return int(size)
        if size.node.expr not in self._sizes:
            self._sizes[size.node.expr] = self.call(aten.sym_size.int, tensor, axis)
        return self._sizes[size.node.expr]

    def without_axes(self, node: Node, axes: Sequence[int]) -> Node:
        return self.call(aten.squeeze.dims, node, list(axes)) if axes else node

    def sort(
        self, index: Node, unit_axes: Sequence[int], size: Any, wraps: bool
    ) -> tuple[Node, Node]:
        if (index, size) not in self._sorts:
            flat = self.without_axes(index, unit_axes)
            both = self.call(SORT_OP, flat, size, "wrap" if wraps else "error", "report")
            starts, order = (self.call(operator.getitem, both, i) for i in range(2))
            self._sorts[index, size] = starts, order
        return self._sorts[index, size]

    def formula(self, text: str, operands: dict[str, Node], shape: list[Any], wraps: bool) -> Node:
        """Its output has the dtype of the node that is being replaced."""
        equation = equation_of(text)
        words = [
            word
            for name in equation.ranks
            for word in (name, name + ".starts", name + ".order")
            if word in operands
        ]
        problem = f"{text}; {' '.join(words)} {equation.output.name}{' negative=wrap' * wraps}"
        dtype = tensor_of(self._replaced).dtype
        return self.call(FORMULA_OP, problem, [operands[word] for word in words], shape, dtype)

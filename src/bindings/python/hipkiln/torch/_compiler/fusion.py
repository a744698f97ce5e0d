"""The pass: it turns scatters and sums, with the gathers and arithmetic before them, into formulas.

On the CPU it fuses all that it can, so that tests reach it; on a GPU, what is then faster.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import torch
from torch.fx import Graph, Node

from ..._native import ProblemError
from .._formulas.equation import equation_of
from .._formulas.launch import FORMULA_OP
from .._words import ARITHMETIC_DTYPES
from .builder import Builder
from .expression import Expression
from .indexing import Scatter, gather_of, scatter_of
from .nodes import (
    Axes,
    Index,
    aten,
    base_of,
    constant_of,
    is_backward,
    is_copy_or_view,
    is_row_major,
    is_tensor,
    letters_for,
    letters_in,
    symbols_in,
    tensor_of,
    usual_count,
)

_WIDE_ROW_BYTES = 64  # The built-in scatters add narrower rows sooner than their index is sorted.
_MOST_NARROW_INPUTS = 2  # Each is a scattered load, where Inductor would stream it.
_LEAST_SUMMED_TERMS = 1 << 22  # Fewer take less time than the call does.
_INDEX_VIEWS = (aten.select.int, aten.slice.Tensor, aten.view.default, aten.reshape.default)


def _merge_equal_indices(graph: Graph) -> None:
    """Each layer takes its own view of one edge_index, and they must be seen to be the same."""
    first: dict[str, Node] = {}
    for node in list(graph.nodes):
        if node.target in _INDEX_VIEWS and tensor_of(node).dtype in (torch.int32, torch.int64):
            known = first.setdefault(f"{node.target}{node.args}{node.kwargs}", node)
            if known is not node and all(user.op != "output" for user in node.users):
                node.replace_all_uses_with(known)
                graph.erase_node(node)


def _erase_unused(node: Node) -> None:
    """With whatever only led to it, all of which a formula now computes."""
    pending = {node: None}
    while pending:
        node, _ = pending.popitem()
        if node.op == "call_function" and is_tensor(node) and not (node.users or node.is_impure()):
            pending.update(dict.fromkeys(node.all_input_nodes))
            node.graph.erase_node(node)


def _unit_axes(axes: Axes) -> list[int]:
    return [axis for axis, each in enumerate(axes) if each is None]


def _row_of(scatter: Scatter) -> tuple[Index, int] | None:
    """The index that alone decides the row of the table, and its axis there."""
    axes = scatter.access.axes
    found = [(each, axis) for axis, each in enumerate(axes) if isinstance(each, Index)]
    return found[0] if len(found) == 1 and letters_in(found[0][0].axes).isdisjoint(axes) else None


def _sort_key(scatter: Scatter) -> tuple[Node, str] | None:
    row = _row_of(scatter)
    return row and (row[0].node, str(tensor_of(scatter.access.table).shape[row[1]]))


def _has_wide_rows(scatter: Scatter) -> bool:
    columns = [size for letter, size in scatter.sizes.items() if letter in scatter.access.axes]
    return usual_count(columns) * tensor_of(scatter.source).dtype.itemsize >= _WIDE_ROW_BYTES


def _compiles_once(tensors: Collection[tuple[Node, Collection[int]]]) -> bool:
    """Only first sizes are passed at run time. A last one that is no count is taken to stay."""
    counts, middles, widths = [], [], []
    for node, unit_axes in tensors:
        tensor = tensor_of(node)
        first, *inner = [n for axis, n in enumerate(tensor.shape) if axis not in unit_axes] or [1]
        counts.append(first)
        middles += inner[:-1] if tensor.is_floating_point() else inner
        widths += inner[-1:]
    return not symbols_in(middles) and symbols_in(widths).isdisjoint(symbols_in(counts))


def _is_stored(node: Node) -> bool:
    """Whether a formula, or a scatter that selects among its values, reads it from memory."""
    return any(
        user.target == FORMULA_OP
        or (user.target == aten.scatter_reduce.two and user.args[4] in ("amax", "amin"))
        or (is_copy_or_view(user) and _is_stored(user))
        for user in node.users
    )


def _spreads_rows(gather: Node) -> bool:
    return usual_count(tensor_of(gather).shape) > usual_count(
        tensor_of(gather.all_input_nodes[0]).shape
    )


def _is_within_limits(text: str) -> bool:
    try:
        equation_of(text)
    except ProblemError:
        return False
    return True


def _write_scatter(scatter: Scatter, *, exact: bool) -> tuple[Expression, str]:
    table, row = tensor_of(scatter.access.table), _row_of(scatter)
    expression = Expression(
        scatter.sizes, table.dtype, _is_stored, row and (row[0], table.shape[row[1]])
    )
    left = expression.subscripts(scatter.access.table, scatter.access.axes)
    term = expression.write(scatter.source, scatter.source_axes, exact=exact)
    return expression, f"y{left} = {scatter.reduce}({term})"


class Fusion:
    def __init__(self, graph: Graph, device_types: Collection[str]) -> None:
        self._graph = graph
        self._device_types = device_types
        self._builder = Builder(graph)
        self._sharers: dict[Any, list[Scatter]] = defaultdict(list)  # Of each sort.
        self._mutated = {n.args[0] for n in graph.nodes if n.target == aten.copy_.default}

    def run(self) -> list[Node]:
        """Returns the gathers that are left, and that backward had better repeat."""
        if not any(map(self._serves, self._graph.nodes)):
            return []
        _merge_equal_indices(self._graph)
        for node in filter(self._serves, self._graph.nodes):
            if (scatter := scatter_of(node)) and (key := _sort_key(scatter)):
                self._sharers[key].append(scatter)
        replaced = []
        for node in list(self._graph.nodes):
            self._builder.visit(node)
            can_replace = self._serves(node) and is_row_major(node)
            if can_replace and (result := self._fuse_scatter(node) or self._fuse_sum(node)):
                node.replace_all_uses_with(result)
                replaced.append(node)
        for node in reversed(replaced):
            if not node._erased:
                _erase_unused(node)
        return list(filter(self._is_worth_repeating, self._graph.nodes)) if replaced else []

    def _serves(self, node: Node) -> bool:
        if node.op != "call_function" or not is_tensor(node):
            return False
        tensor = tensor_of(node)
        is_float = tensor.is_floating_point() and tensor.dtype in ARITHMETIC_DTYPES
        return (
            is_float and tensor.layout == torch.strided and tensor.device.type in self._device_types
        )

    def _is_mutated(self, node: Node) -> bool:
        return base_of(node) in self._mutated

    def _is_worth_repeating(self, node: Node) -> bool:
        if not (self._serves(node) and gather_of(node, letters_for(tensor_of(node).shape))):
            return False
        return _spreads_rows(node) and not any(map(self._is_mutated, node.all_input_nodes))

    def _is_worthwhile(self, scatter: Scatter, starts_from_zero: bool) -> bool:
        table = tensor_of(scatter.access.table)
        if table.device.type == "cpu":
            return True
        sharers = self._sharers.get(_sort_key(scatter), [])
        writes_most = usual_count(list(scatter.sizes.values())) >= usual_count(table.shape)
        return any(map(_has_wide_rows, sharers)) and (starts_from_zero or writes_most)

    def _fuse_scatter(self, node: Node) -> Node | None:
        if not (scatter := scatter_of(node)):
            return None
        table, axes, wraps = scatter.access
        from_zero = constant_of(table) == 0
        if scatter.reduce == "sum":
            can_fuse = from_zero or scatter.includes_table
        else:
            can_fuse = from_zero and not scatter.includes_table
        if not can_fuse or not self._is_worthwhile(scatter, from_zero):
            return None

        # The gradient of a max looks for the term that equals it.
        expression, text = _write_scatter(scatter, exact=scatter.reduce != "sum")
        data = [each for each, _ in expression.inputs if tensor_of(each).is_floating_point()]
        if len(data) > _MOST_NARROW_INPUTS and not _has_wide_rows(scatter):
            expression, text = _write_scatter(scatter, exact=True)
        if not self._can_run(node, text, expression, scatter.sizes, axes):
            return None
        operands = self._sorted_row(scatter, expression)
        wraps = expression.wraps or (wraps and "row.starts" not in operands)
        shape = [self._builder.size(table, axis) for axis, each in enumerate(axes) if each]
        result = self._add_formula(text, expression, operands, shape, axes, wraps)
        return result if from_zero else self._builder.call(aten.add.Tensor, result, table)

    def _sorted_row(self, scatter: Scatter, expression: Expression) -> dict[str, Node]:
        """A formula sorts for itself what no other needs, if it treats all indices alike."""
        if not (row := _row_of(scatter)):
            return {}
        (index, axes), axis = row
        sharers = self._sharers[_sort_key(scatter)]
        is_own = len(sharers) == 1 and (scatter.access.wraps or not expression.wraps)
        if is_own or len(letters_in(axes)) != 1:
            return {"row": self._builder.without_axes(index, _unit_axes(axes))}
        size = self._builder.size(scatter.access.table, axis)
        wraps = all(each.access.wraps for each in sharers)  # One that does not would stop anyway.
        starts, order = self._builder.sort(index, _unit_axes(axes), size, wraps)
        return {"row.starts": starts, "row.order": order}

    def _fuse_sum(self, node: Node) -> Node | None:
        arguments: Any = node.args
        if node.target not in (aten.sum.dim_IntList, aten.sum.default) or not is_tensor(
            arguments[0]
        ):
            return None
        source, terms = arguments[0], tensor_of(arguments[0])
        is_small = terms.device.type != "cpu" and usual_count(terms.shape) < _LEAST_SUMMED_TERMS
        if is_small or terms.dim() == 0:
            return None
        dims = arguments[1] if len(arguments) > 1 and arguments[1] else range(terms.dim())
        summed = {dim % terms.dim() for dim in dims}
        source_axes = letters_for(terms.shape)
        axes: Axes = tuple(each for axis, each in enumerate(source_axes) if axis not in summed)
        if tensor_of(node).dim() == terms.dim():
            axes = tuple(None if axis in summed else each for axis, each in enumerate(source_axes))

        letters = letters_in(source_axes)
        expression = Expression(letters, tensor_of(node).dtype, _is_stored)
        text = (
            f"y{expression.subscripts(node, axes)} = sum({expression.write(source, source_axes)})"
        )
        if not expression.gathers or not self._can_run(node, text, expression, letters, axes):
            return None
        kept = [axis for axis, each in enumerate(source_axes) if each and axis not in summed]
        shape = [self._builder.size(source, axis) for axis in kept]
        return self._add_formula(text, expression, {}, shape, axes, expression.wraps)

    def _can_run(
        self, node: Node, text: str, expression: Expression, letters: Collection[str], axes: Axes
    ) -> bool:
        """A letter that nothing is indexed by would be lost, and with it its terms."""
        indices = [(each.node, _unit_axes(each.axes)) for each in axes if isinstance(each, Index)]
        tensors = [(node, _unit_axes(axes)), *indices, *expression.inputs]
        if is_backward(node) and not self._can_wait([each for each, _ in tensors], expression):
            return False
        devices = {tensor_of(each).device for each, _ in tensors}
        are_known = all(tensor_of(each).dtype in ARITHMETIC_DTYPES for each, _ in tensors)
        is_whole = expression.letters == set(letters) and _is_within_limits(text)
        return is_whole and are_known and len(devices) == 1 and _compiles_once(tensors)

    def _can_wait(self, tensors: list[Node], expression: Expression) -> bool:
        """Whether backward may read these. PyTorch saves a few rows of a large table, and a program
        may count on that and write to the table in between, as to a memory bank."""
        repeated = [each for each in expression.gathers if not is_backward(each)]
        return all(map(_spreads_rows, repeated)) and not any(map(self._is_mutated, tensors))

    def _add_formula(
        self,
        text: str,
        expression: Expression,
        operands: dict[str, Node],
        shape: list[Any],
        axes: Axes,
        wraps: bool,
    ) -> Node:
        builder = self._builder
        inputs = {name: builder.without_axes(*key) for key, name in expression.inputs.items()}
        result = builder.formula(text, operands | inputs, shape, wraps)
        for axis in _unit_axes(axes):
            result = builder.call(aten.unsqueeze.default, result, axis)
        return result

"""Writes the gathers and the arithmetic that lead to a node as a formula's expression."""

import math
from collections.abc import Callable, Collection
from typing import Any

import torch
from torch.fx import Node

from .._words import ARITHMETIC_DTYPES
from .indexing import gather_of
from .nodes import (
    Axes,
    Index,
    aten,
    broadcast_to,
    constant_of,
    is_same,
    is_tensor,
    letters_in,
    origin_of,
    tensor_of,
)

# Beyond these an expression's operands are left for Inductor to compute.
_MOST_INPUTS = 12
_MOST_DEPTH = 24
_LONGEST_TEXT = 2000

_ARITHMETIC = {
    aten.add: "({0} + {1})",
    aten.sub: "({0} - {1})",
    aten.mul: "({0} * {1})",
    aten.div: "({0} / {1})",
    aten.neg: "(-{0})",
    aten.reciprocal: "(1 / {0})",
    aten.abs: "abs({0})",
    aten.exp: "exp({0})",
    aten.log: "log({0})",
    aten.sqrt: "sqrt({0})",
    aten.rsqrt: "(1 / sqrt({0}))",
    aten.tanh: "tanh({0})",
    aten.sigmoid: "(1 / (1 + exp(-{0})))",
    aten.relu: "max({0}, 0)",
    aten.maximum: "max({0}, {1})",
    aten.minimum: "min({0}, {1})",
    aten.clamp_min: "max({0}, {1})",
    aten.clamp_max: "min({0}, {1})",
    aten.where: "where({0}, {1}, {2})",
}
_COMPARISONS = {
    aten.lt: "({0} < {1})",
    aten.le: "({0} <= {1})",
    aten.gt: "({0} > {1})",
    aten.ge: "({0} >= {1})",
    aten.eq: "({0} == {1})",
    aten.ne: "({0} != {1})",
}


def _literal(value: float) -> str:
    if math.isnan(value):
        return "(0 / 0)"
    if math.isinf(value):
        return f"({math.copysign(1, value)} / 0)"
    return f"({value!r})"


def _is_number(argument: object) -> bool:
    """One that f32 holds as well as f64 does."""
    return isinstance(argument, (int, float)) and not 1e38 < abs(argument) < math.inf


def _compares_alike(node: Node) -> bool:
    """f32 does not tell large integers apart, and PyTorch rounds to a 16-bit operand's dtype."""
    dtypes = {tensor_of(each).dtype for each in node.all_input_nodes if is_tensor(each)}
    numbers = [each for each in node.args if not isinstance(each, Node)]
    if dtypes in ({torch.float32}, {torch.float64}):
        return True
    return len(dtypes) == 1 and dtypes.pop().is_floating_point and numbers in ([], [0])


def _has_f64(node: Node) -> bool:
    tensors = filter(is_tensor, (node, *node.all_input_nodes))
    return any(tensor_of(each).dtype == torch.float64 for each in tensors)


def _needs_stored_operands(node: Node) -> bool:
    """A value that is computed again may differ in its last bit from its own maximum."""
    packet = getattr(node.target, "overloadpacket", None)
    varying = [
        each for each in node.all_input_nodes if is_tensor(each) and constant_of(each) is None
    ]
    return packet in (aten.eq, aten.ne) or (packet in _COMPARISONS and len(varying) > 1)


def _pattern_of(node: Node) -> tuple[str, tuple[Any, ...]] | None:
    """How a pointwise node is written, and its operands."""
    packet = getattr(node.target, "overloadpacket", None)
    is_float = tensor_of(node).is_floating_point()
    if node.target == torch.ops.prims.convert_element_type.default and is_float:
        return "{0}", node.args[:1]
    if node.target == aten.pow.Tensor_Scalar and node.args[1] in (1, 2) and is_float:
        return "({0} * {0})" if node.args[1] == 2 else "{0}", node.args[:1]
    if node.kwargs:
        return None
    if packet in _ARITHMETIC and is_float:
        pattern = _ARITHMETIC[packet]
        return (pattern, node.args) if pattern.count("{") == len(node.args) else None
    return (
        (_COMPARISONS[packet], node.args)
        if packet in _COMPARISONS and _compares_alike(node)
        else None
    )


class Expression:
    """Collects the tensors that one formula reads. `row` is the index on its left, and its size."""

    def __init__(
        self,
        letters: Collection[str],
        dtype: torch.dtype,
        is_stored: Callable[[Node], bool],
        row: tuple[Index, Any] | None = None,
    ) -> None:
        self.inputs: dict[tuple[Node, tuple[int, ...]], str] = {}  # With their axes of size 1.
        self.letters: set[str] = set()  # Those that have been written.
        self.wraps = False
        self.gathers: list[Node] = []
        self._all_letters = set(letters)
        self._dtype = dtype
        self._is_stored = is_stored
        self._row = row

    def subscripts(self, table: Node, axes: Axes) -> str:
        texts = []
        for size, each in zip(tensor_of(table).shape, axes, strict=True):
            if isinstance(each, Index):
                is_row = self._row and each == self._row[0] and is_same(size, self._row[1])
                texts.append(self._element(each.node, each.axes, "row" if is_row else None))
            elif each:
                texts.append(each)
                self.letters.add(each)
        return f"[{', '.join(texts)}]"

    def _element(self, node: Node, axes: Axes, name: str | None = None) -> str:
        key = (node, tuple(axis for axis, each in enumerate(axes) if each is None))
        return (name or self.inputs.setdefault(key, f"t{len(self.inputs)}")) + self.subscripts(
            node, axes
        )

    def write(self, node: Node, axes: Axes, *, exact: bool = False, depth: int = 0) -> str:
        """With `exact` it computes nothing, so that the value is the one that others see."""
        node, axes = origin_of(node, axes)
        value = constant_of(node)
        is_narrower = tensor_of(node).dtype.itemsize < max(self._dtype.itemsize, 4)
        is_rounded = is_narrower and value not in (0, 1)
        if value is not None and _is_number(value) and not is_rounded:
            return _literal(value)
        has_room = len(self.inputs) < _MOST_INPUTS and depth < _MOST_DEPTH
        if has_room and (access := gather_of(node, axes)):
            self.wraps |= access.wraps
            self.gathers.append(node)
            return self._element(access.table, access.axes)
        if has_room and not exact and (text := self._computed(node, axes, depth)):
            return text
        return self._element(node, axes)

    def _computed(self, node: Node, axes: Axes, depth: int) -> str | None:
        """What is broadcast over some letter is cheaper to compute once, beforehand."""
        found = _pattern_of(node)
        if not found or letters_in(axes) != self._all_letters or self._is_stored(node):
            return None
        pattern, operands = found
        if not all(self._can_take(each, node) for each in (node, *operands)):
            return None
        if self._dtype == torch.float64 and not _has_f64(node):  # It would not round as f32 does.
            return None
        before = dict(self.inputs), set(self.letters), len(self.gathers)
        exact = _needs_stored_operands(node)
        text = pattern.format(
            *(
                self.write(each, broadcast_to(axes, each), exact=exact, depth=depth + 1)
                if isinstance(each, Node)
                else _literal(float(each))
                for each in operands
            )
        )
        if len(text) <= _LONGEST_TEXT:
            return text
        self.inputs, self.letters, self.gathers = *before[:2], self.gathers[: before[2]]
        return None

    def _can_take(self, operand: Any, user: Node) -> bool:
        if not is_tensor(operand):
            return _is_number(operand)
        tensor = tensor_of(operand)
        loses_precision = tensor.dtype == torch.float64 and self._dtype != torch.float64
        is_here = tensor.device == tensor_of(user).device
        return tensor.dtype in ARITHMETIC_DTYPES and is_here and not loses_precision

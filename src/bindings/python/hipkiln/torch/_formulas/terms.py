"""Writes an equation's expression, and the chain rule over it, as the text of new formulas."""

import re
from collections.abc import Callable

from .equation import Element, Equation

# How each operation is written, and its derivative by each operand. The operands are a, b and c,
# the result is r, and g is what the derivative is multiplied by.
OPERATIONS: dict[str, tuple[str, ...]] = {
    "negate": ("(-{a})", "-{g}"),
    "add": ("({a} + {b})", "{g}", "{g}"),
    "subtract": ("({a} - {b})", "{g}", "-{g}"),
    "multiply": ("({a} * {b})", "{g} * {b}", "{g} * {a}"),
    "divide": ("({a} / {b})", "{g} / {b}", "-{g} * ({r} / {b})"),
    "less": ("({a} < {b})",),
    "at_most": ("({a} <= {b})",),
    "greater": ("({a} > {b})",),
    "at_least": ("({a} >= {b})",),
    "equal": ("({a} == {b})",),
    "unequal": ("({a} != {b})",),
    "where": ("where({a}, {b}, {c})", "", "where({a}, {g}, 0)", "where({a}, 0, {g})"),
    "max": (
        "max({a}, {b})",
        "where({a} < {b}, 0, {g} * where({a} == {b}, 0.5, 1))",
        "where({a} > {b}, 0, {g} * where({a} == {b}, 0.5, 1))",
    ),
    "min": (
        "min({a}, {b})",
        "where({a} > {b}, 0, {g} * where({a} == {b}, 0.5, 1))",
        "where({a} < {b}, 0, {g} * where({a} == {b}, 0.5, 1))",
    ),
    "abs": ("abs({a})", "{g} * (({a} > 0) - ({a} < 0))"),
    "exp": ("exp({a})", "{g} * {r}"),
    "log": ("log({a})", "{g} / {a}"),
    "sqrt": ("sqrt({a})", "{g} / (2 * {r})"),
    "tanh": ("tanh({a})", "{g} * (1 - {r} * {r})"),
}


_LONGEST_UNNAMED = 48  # Without names, each order of derivative would multiply the text.


class Terms:
    """Its texts may use names, which `formula` defines. `rewrite` replaces each element."""

    def __init__(self, equation: Equation, rewrite: Callable[[Element], Element] | None = None):
        self._nodes = equation.nodes
        self._prefix = "part"
        taken = (*equation.ranks, *equation.letters, equation.output.name)
        while any(name.startswith(self._prefix) for name in taken):
            self._prefix += "_"
        self._names: dict[str, str] = {}
        self._values: list[str] = []
        for number, (operation, _, leaf) in enumerate(self._nodes):
            if leaf is None:
                text = OPERATIONS[operation][0].format(**self._operands_of(number))
            else:
                text = str(rewrite(leaf) if rewrite and isinstance(leaf, Element) else leaf)
            self._values.append(self._shortened(text))
        self.whole = self._values[-1]

    def gradient(self, element: Element, seed: Element) -> str | None:
        """The derivative by the element, times the seed; None if that is always 0."""
        summands: list[list[str]] = [[] for _ in self._nodes]
        summands[-1].append(str(seed))
        for number, (_, operands, leaf) in reversed(list(enumerate(self._nodes))):
            adjoint = self._sum(summands[number])
            if leaf == element:
                return adjoint
            for position, operand in enumerate(operands):
                summands[operand] += self._chain_rule(number, position, adjoint)
        return None

    def tangent(self, name: str, seed: str) -> str | None:
        """The change that `seed`, the tangent of the input of that name, makes."""
        tangents: list[str | None] = []
        for number, (_, operands, leaf) in enumerate(self._nodes):
            summands = []
            if isinstance(leaf, Element) and leaf.name == name:
                summands.append(str(leaf._replace(name=seed)))
            for position, operand in enumerate(operands):
                summands += self._chain_rule(number, position, tangents[operand])
            tangents.append(self._sum(summands))
        return tangents[-1]

    def formula(self, left: Element, reduce: str, term: str) -> str:
        names_in = re.compile(rf"\b{self._prefix}\d+").findall
        used, definitions = set(names_in(term)), []
        for text, name in reversed(self._names.items()):
            if name in used:
                used.update(names_in(text))
                definitions.append(f"{name} = {text}")
        let = f"let {', '.join(reversed(definitions))} in " if definitions else ""
        return f"{left} = {let}{reduce}({term})"

    def _operands_of(self, number: int) -> dict[str, str]:
        texts = (self._values[operand] for operand in self._nodes[number].operands)
        return dict(zip("abc", texts, strict=False))

    def _chain_rule(self, number: int, position: int, factor: str | None) -> list[str]:
        """The node's derivative by its operand, times the factor, unless that is always 0."""
        rules = OPERATIONS[self._nodes[number].operation][1:]
        if not (factor and rules and rules[position]):
            return []
        operands = self._operands_of(number)
        return [rules[position].format(g=factor, r=self._values[number], **operands)]

    def _sum(self, summands: list[str]) -> str | None:
        return self._shortened(f"({' + '.join(summands)})") if summands else None

    def _shortened(self, text: str) -> str:
        if len(text) <= _LONGEST_UNNAMED:
            return text
        return self._names.setdefault(text, f"{self._prefix}{len(self._names)}")

"""The formulas that follow from a formula: its derivatives, and its form for a batch."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .equation import Element, Equation, equation_of, unused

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


class Names(NamedTuple):
    """Of the tensors that a formula's derivatives add to its own."""

    seed: str  # The output's gradient, or an input's tangent.
    extreme: str  # The result of a max or a min, unrounded.
    result: str


@lru_cache(maxsize=4096)
def names_of(equation: Equation) -> Names:
    taken = {*equation.ranks, *equation.letters, equation.output.name}
    return Names(unused("seed", taken), unused("extreme", taken), unused("derivative", taken))


def _texts_of(equation: Equation, rewrite: Callable[[Element], Element] | None = None) -> list[str]:
    texts: list[str] = []
    for operation, operands, leaf in equation.nodes:
        if leaf is None:
            named = dict(zip("abc", (texts[i] for i in operands), strict=False))
            texts.append(OPERATIONS[operation][0].format(**named))
        else:
            texts.append(str(rewrite(leaf) if rewrite and isinstance(leaf, Element) else leaf))
    return texts


def _chain_rule(equation: Equation, element: Element, seed: Element) -> str | None:
    """The expression's derivative by the element, times the seed; None if that is always 0."""
    texts = _texts_of(equation)
    summands: list[list[str]] = [[] for _ in texts]
    summands[-1].append(str(seed))
    for number, (operation, operands, leaf) in reversed(list(enumerate(equation.nodes))):
        adjoint = f"({' + '.join(summands[number])})" if summands[number] else None
        if leaf == element:
            return adjoint
        if adjoint and operands:
            named = dict(zip("abc", (texts[i] for i in operands), strict=False))
            for operand, rule in zip(operands, OPERATIONS[operation][1:], strict=False):
                if rule:
                    summands[operand].append(rule.format(g=adjoint, r=texts[number], **named))
    return None


def _wins(equation: Equation) -> str:
    extreme = Element(names_of(equation).extreme, equation.output.subscripts)
    return f"{_texts_of(equation)[-1]} == {extreme}"


def _sum_over_terms(equation: Equation, left: Element, term: str, skips: bool) -> Equation:
    """Has the same terms as the equation, though `term` may have lost a letter or an index.

    Those come back in a branch that is never taken. An index matters only if a bad one `skips`.
    """
    summed = equation_of(f"{left} = sum({term})")
    for element in equation.elements:
        if element.letters - summed.letters or (skips and set(element.indices) - summed.indices):
            term = f"where(1, {term}, {element})"
            summed = equation_of(f"{left} = sum({term})")
    return summed


def _summands_of(equation: Equation, name: str, skips: bool, forward: bool) -> list[Equation]:
    """One for each element of that name."""
    names = names_of(equation)
    summands = []
    for element in equation.elements:
        left, right = (equation.output, element) if forward else (element, equation.output)
        seed = Element(names.seed, right.subscripts)
        if element.name == name and (term := _chain_rule(equation, element, seed)):
            if equation.selects:
                term = f"where({_wins(equation)}, {term}, 0)"
            result = Element(names.result, left.subscripts)
            summands.append(_sum_over_terms(equation, result, term, skips))
    return summands


class Derivatives(NamedTuple):
    summands: dict[str, list[Equation]]  # By the name of the input.
    reads: set[str]  # The inputs that any of them has.
    sorts: Counter[str]  # How many of them sort by each index.


@lru_cache(maxsize=4096)
def derivatives_of(
    equation: Equation, names: tuple[str, ...], skips: bool, forward: bool
) -> Derivatives:
    """By these inputs: their gradients, or with `forward` their shares of the output's tangent."""
    summands = {name: _summands_of(equation, name, skips, forward) for name in names}
    every = [each for some in summands.values() for each in some]
    if equation.selects:
        every.append(ties_of(equation))
    reads = {name for each in every for name in each.ranks}
    return Derivatives(summands, reads, Counter(each.sorted_name for each in every))


@lru_cache(maxsize=4096)
def ties_of(equation: Equation) -> Equation:
    """Counts the terms that equal a max or a min."""
    return equation_of(f"{equation.output} = sum({_wins(equation)})")


@lru_cache(maxsize=4096)
def batch_of(equation: Equation, batched: frozenset[str]) -> Equation:
    """The same with a new first axis in the output, and in the inputs of these names."""
    letter = unused("batch", {*equation.ranks, *equation.letters})

    def rewrite(element: Element) -> Element:
        own = (rewrite(each) if isinstance(each, Element) else each for each in element.subscripts)
        has_batch = element.name in batched or element == equation.output
        return Element(element.name, (letter, *own) if has_batch else tuple(own))

    right = f"{equation.reduce}({_texts_of(equation, rewrite)[-1]})"
    return equation_of(f"{rewrite(equation.output)} = {right}")

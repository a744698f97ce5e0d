"""The formulas that follow from a formula: its derivatives, and its form for a batch."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from ..._native import ProblemError
from .equation import Element, Equation, equation_of, unused
from .terms import Terms


class Names(NamedTuple):
    """Of the tensors that a formula's derivatives add to its own."""

    seed: str  # The output's gradient, or an input's tangent.
    extreme: str  # The result of a max or a min, unrounded.
    result: str


@lru_cache(maxsize=4096)
def names_of(equation: Equation) -> Names:
    taken = {*equation.ranks, *equation.letters, equation.output.name}
    return Names(unused("seed", taken), unused("extreme", taken), unused("derivative", taken))


class Indices(NamedTuple):
    """How a formula's indices are given, as far as its derivatives depend on that."""

    ignores_bounds: bool
    only_sorted: tuple[str, ...]  # These leave out the positions that they lack.

    def skipping_in(self, *elements: Element) -> set[Element]:
        indices = {index for element in elements for index in element.indices}
        return {each for each in indices if self.ignores_bounds or each.name in self.only_sorted}

    def letters_sized_by(self, *elements: Element) -> set[str]:
        """Row pointers do not tell the length of their index."""
        indices = [index for element in elements for index in element.indices]
        sized = [*elements, *(each for each in indices if each.name not in self.only_sorted)]
        return {each for element in sized for each in element.subscripts if isinstance(each, str)}


def _wins(equation: Equation, terms: Terms) -> str:
    extreme = Element(names_of(equation).extreme, equation.output.subscripts)
    return f"where({terms.whole} != {terms.whole}, 1, {terms.whole} == {extreme})"


def _sum_over_terms(
    equation: Equation, indices: Indices, terms: Terms, left: Element, term: str
) -> Equation:
    """Has the same terms as the equation, though `term` may have lost a letter or an index.

    Those come back in a branch that is never taken.
    """
    summed = equation_of(terms.formula(left, "sum", term))
    for element in equation.elements:
        kept = (summed.output, *summed.elements)
        lacks_letter = element.letters - summed.letters
        lacks_size = indices.letters_sized_by(element) - indices.letters_sized_by(*kept)
        if lacks_letter or lacks_size or indices.skipping_in(element) - summed.indices:
            term = f"where(1, {term}, {element})"
            summed = equation_of(terms.formula(left, "sum", term))
    return summed


def _summands_of(equation: Equation, name: str, indices: Indices, forward: bool) -> list[Equation]:
    """A gradient has one for each element of that name, and a tangent one for them all."""
    names, terms, output = names_of(equation), Terms(equation), equation.output
    if forward:
        found = [(output, terms.tangent(name, names.seed))]
    else:
        seed = output._replace(name=names.seed)
        found = [
            (each, terms.gradient(each, seed)) for each in equation.elements if each.name == name
        ]
    summands = []
    for left, term in found:
        if term:
            selected = f"where({_wins(equation, terms)}, {term}, 0)" if equation.selects else term
            result = left._replace(name=names.result)
            summands.append(_sum_over_terms(equation, indices, terms, result, selected))
    return summands


class Derivatives(NamedTuple):
    summands: dict[str, list[Equation]]  # By the name of the input.
    reads: set[str]  # The inputs that any of them has.
    sorts: Counter[str]  # How many of them sort by each index.


@lru_cache(maxsize=4096)
def derivatives_of(
    equation: Equation, names: tuple[str, ...], indices: Indices, forward: bool
) -> Derivatives:
    """By these inputs: their gradients, or with `forward` their shares of the output's tangent."""
    try:
        summands = {name: _summands_of(equation, name, indices, forward) for name in names}
    except ProblemError as error:
        raise ProblemError(f"a formula's derivative is too large: {error}") from None
    every = [each for some in summands.values() for each in some]
    if equation.selects:
        every.append(ties_of(equation))
    reads = {name for each in every for name in each.ranks}
    return Derivatives(summands, reads, Counter(each.sorted_name for each in every))


@lru_cache(maxsize=4096)
def ties_of(equation: Equation) -> Equation:
    """Counts the terms that equal a max or a min."""
    terms = Terms(equation)
    return equation_of(terms.formula(equation.output, "sum", _wins(equation, terms)))


@lru_cache(maxsize=4096)
def batch_of(equation: Equation, batched: frozenset[str]) -> Equation:
    """The same with a new first axis in the output, and in the inputs of these names."""
    letter = unused("batch", {*equation.ranks, *equation.letters})

    def rewrite(element: Element) -> Element:
        own = (rewrite(each) if isinstance(each, Element) else each for each in element.subscripts)
        has_batch = element.name in batched or element == equation.output
        return Element(element.name, (letter, *own) if has_batch else tuple(own))

    terms = Terms(equation, rewrite)
    return equation_of(terms.formula(rewrite(equation.output), equation.reduce, terms.whole))

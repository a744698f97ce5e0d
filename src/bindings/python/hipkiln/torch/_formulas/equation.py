"""A formula as the library has parsed it."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ... import _native


class Element(NamedTuple):
    """A name with its subscripts, each of which is a letter or an index."""

    name: str
    subscripts: tuple["str | Element", ...] = ()

    def __str__(self) -> str:
        return self.name + (f"[{', '.join(map(str, self.subscripts))}]" if self.subscripts else "")

    @property
    def indices(self) -> list["Element"]:
        return [each for each in self.subscripts if isinstance(each, Element)]

    @property
    def letters(self) -> set[str]:
        """Those of its indices too."""
        elements = (self, *self.indices)
        return {each for one in elements for each in one.subscripts if isinstance(each, str)}


class Node(NamedTuple):
    operation: str
    operands: tuple[int, ...] = ()  # Earlier nodes.
    leaf: float | Element | None = None


def _element(name: str, subscripts: list[Any]) -> Element:
    return Element(name, tuple(s if isinstance(s, str) else _element(*s) for s in subscripts))


def _node(operation: str, rest: Any) -> Node:
    if operation == "element":
        return Node(operation, leaf=_element(*rest))
    return Node(operation, leaf=rest) if operation == "number" else Node(operation, tuple(rest))


def unused(stem: str, taken: Collection[str]) -> str:
    while stem in taken:
        stem += "_"
    return stem


class Equation:
    def __init__(self, text: str) -> None:
        fields = _native.parse_formula(text)
        self.text: str = fields["text"]
        self.output = _element(*fields["output"])
        self.reduce: str = fields["reduce"]  # Empty if there is none.
        self.selects = self.reduce in ("max", "min")
        self.ranks: dict[str, int] = fields["ranks"]  # Of the inputs, in launch order.
        self.nodes = [_node(*node) for node in fields["nodes"]]
        self.elements = [node.leaf for node in self.nodes if isinstance(node.leaf, Element)]
        self.indices = {index for each in (self.output, *self.elements) for index in each.indices}
        self.letters = self.output.letters.union(*(each.letters for each in self.elements))
        self.sorted_axis = self._find_sorted_axis()
        self.sorted_name = "" if self.sorted_axis is None else self.output.indices[0].name

        # For each axis of the output, the inputs' axes that have its letter.
        self.size_sources = [
            list(self.axes_of(each)) if isinstance(each, str) else []
            for each in self.output.subscripts
        ]

    def axes_of(self, subscript: "str | Element") -> Iterator[tuple[str, int]]:
        """The inputs and their axes on which it stands."""
        for element in (*self.elements, *sorted(self.indices, key=str)):
            for axis, each in enumerate(element.subscripts):
                if each == subscript:
                    yield element.name, axis

    def _find_sorted_axis(self) -> int | None:
        """The output's axis whose index alone decides the row, and is read in no other way."""
        if len(self.output.indices) != 1:
            return None
        (index,) = self.output.indices
        uses = [each for each in (*self.elements, *self.indices) if each.name == index.name]
        is_list = len(index.subscripts) == 1 and index.subscripts[0] not in self.output.subscripts
        return self.output.subscripts.index(index) if is_list and uses == [index] else None


equation_of = lru_cache(maxsize=4096)(Equation)

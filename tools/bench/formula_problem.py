"""A row of a workload of formulas: its tensors, and the same formula in plain PyTorch."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from orders import ORDERS
from workload import DEVICE, Layout

NEAR = 200
FUNCTIONS = {"max": "maximum", "min": "minimum"}


@dataclass(frozen=True)
class Element:
    """A tensor with letters for its axes, of which the first may be taken through an index."""

    name: str
    index: str | None
    letters: list[str]  # Those of the index first.

    @staticmethod
    def of(node: ast.expr) -> "Element":
        assert isinstance(node, ast.Subscript)
        first, *rest = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        name, letters = ast.unparse(node.value), list(map(ast.unparse, rest))
        if isinstance(first, ast.Name):
            return Element(name, None, [first.id, *letters])
        index = Element.of(first)
        return Element(name, index.name, index.letters + letters)


class FormulaProblem:
    def __init__(self, completed: str, notes: dict[str, str]) -> None:
        self.text, words = completed.split(";")
        self.notes = notes
        named = dict(word.split("=") for word in words.split())
        self.layouts = {name: Layout.parse(text) for name, text in named.items()}
        (statement,) = ast.parse(self.text).body
        assert isinstance(statement, ast.Assign)
        self.output = Element.of(statement.targets[0])
        self.output_layout = self.layouts.pop(self.output.name)
        self.reduce, self.term = "", statement.value
        if re.search(r"= (sum|max|min)\(", self.text):
            assert isinstance(self.term, ast.Call)
            self.reduce, self.term = ast.unparse(self.term.func), self.term.args[0]

        self.elements: dict[str, Element] = {}
        self._find_elements(self.term)
        longest_first = sorted(self.elements.values(), key=lambda each: -len(each.letters))
        every = [letter for each in (*longest_first, self.output) for letter in each.letters]
        self.letters = list(dict.fromkeys(every))

    def _find_elements(self, node: ast.AST) -> None:
        if isinstance(node, ast.Subscript):
            self.elements[ast.unparse(node)] = Element.of(node)
        else:
            for child in ast.iter_child_nodes(node):
                self._find_elements(child)

    def draw_inputs(self) -> dict[str, Tensor]:
        """In launch order."""
        torch.manual_seed(1)
        layouts = self.layouts | {self.output.name: self.output_layout}
        uses = [each for each in (self.output, *self.elements.values()) if each.index]
        extents = {each.index: layouts[each.name].sizes[0] for each in uses}
        inputs: dict[str, Tensor] = {}
        with torch.device(DEVICE):
            for name in sorted(self.layouts, key=lambda name: self.notes.get(name) == "near"):
                layout, order = self.layouts[name], self.notes.get(name, "uniform")
                if name not in extents:
                    memory = torch.randn(layout.span)
                elif order == "near":
                    memory = (inputs["dst"] + torch.randint(NEAR, (layout.span,))) % extents[name]
                else:
                    memory = ORDERS[order](extents[name], layout.span)
                inputs[name] = layout.view(memory.to(layout.dtype))
        return {name: inputs[name] for name in self.layouts}

    def _source_of(self, node: ast.expr) -> str:
        if isinstance(node, ast.Subscript):
            element = Element.of(node)
            rows = f"{element.name}[{element.index}]" if element.index else element.name
            order = sorted(range(len(element.letters)), key=lambda axis: self._rank(element, axis))
            spread = [":" if letter in element.letters else "None" for letter in self.letters]
            return f"{rows}.permute({order})[{', '.join(spread)}].to(wide)"
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func)
            return (
                f"torch.{FUNCTIONS.get(name, name)}({', '.join(map(self._source_of, node.args))})"
            )
        if isinstance(node, ast.BinOp):
            left, right = (
                ast.Name(f"({self._source_of(side)})") for side in (node.left, node.right)
            )
            return ast.unparse(ast.BinOp(left, node.op, right))
        return f"torch.full((), {ast.unparse(node)}, dtype=wide, device={DEVICE!r})"

    def _rank(self, element: Element, axis: int) -> int:
        return self.letters.index(element.letters[axis])

    def in_pytorch(self) -> Callable[..., Tensor]:
        """What a user would write: gather, compute in f32 or f64, sum, and scatter."""
        output, layout = self.output, self.output_layout
        lines = [f"terms = {self._source_of(self.term)}"]
        if summed := [axis for axis, each in enumerate(self.letters) if each not in output.letters]:
            lines.append(f"terms = terms.{'a' * (self.reduce != 'sum')}{self.reduce}({summed})")
        kept = [letter for letter in self.letters if letter in output.letters]
        lines.append(f"terms = terms.permute({[kept.index(each) for each in output.letters]})")
        if output.index:
            lines.append(f"zeros = terms.new_zeros({layout.sizes})")
            spread = f"{output.index}.long().view(-1{', 1' * (len(kept) - 1)}).expand_as(terms)"
            lines.append(
                f"terms = zeros.index_add(0, {output.index}, terms)"
                if self.reduce == "sum"
                else f"terms = zeros.scatter_reduce(0, {spread}, terms, 'a{self.reduce}', "
                "include_self=False)"
            )
        lines.append(f"return terms.to({layout.dtype}).contiguous()")
        scope: dict[str, Any] = {
            "torch": torch,
            "wide": torch.promote_types(layout.dtype, torch.float32),
        }
        exec(f"def formula({', '.join(self.layouts)}):\n  " + "\n  ".join(lines), scope)
        function: Callable[..., Tensor] = scope["formula"]
        return function

    def as_sparse_product(
        self, inputs: dict[str, Tensor], starts: Tensor
    ) -> Callable[[], Tensor] | None:
        """With its CSR matrix built, from inputs that are in the order of the output's index."""
        *weights, table = sorted(self.elements.values(), key=lambda each: len(each.letters))
        is_product = re.fullmatch(r"[^=]*= sum\((\w+\[\w+\] \* )?[^*+()-]*\)", self.text)
        if not is_product or table.letters != self.output.letters or len(table.letters) != 2:
            return None
        dense, count = inputs[table.name], len(inputs[self.output.index or ""])
        columns = inputs[table.index] if table.index else torch.arange(count, device=DEVICE)
        values = inputs[weights[0].name] if weights else dense.new_ones(count)
        shape = (len(starts) - 1, len(dense))
        matrix = torch.sparse_csr_tensor(starts, columns.int(), values.to(dense.dtype), shape)
        result = self.output_layout.empty()
        return lambda: torch.addmm(result, matrix, dense, beta=0, out=result)

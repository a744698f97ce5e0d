"""Reads workload files: manifests whose comments say how to draw indices and to launch."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import torch

from orders import ORDERS

DEVICE = "cuda"
DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i8": torch.int8,
    "u8": torch.uint8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "bool": torch.bool,
}
OUTPUTS = ("output", "grad_input", "grad_other")


@dataclass(frozen=True)
class Row:
    workload: str
    problem: str
    indices: str
    in_place: bool
    miopen: float | None


def read_rows(path: Path) -> list[Row]:
    rows = []
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        problem, _, comment = line.partition("#")
        notes = dict(re.findall(r"(\w+)=(\S+)", comment))
        if not problem.strip():
            continue
        order = notes.get("indices", "uniform")
        if order not in ORDERS:
            raise ValueError(f"{path}: indices={order} is not one of {', '.join(ORDERS)}")
        miopen = float(notes["miopen"]) if "miopen" in notes else None
        rows.append(Row(path.stem, problem.strip(), order, notes.get("place") == "in", miopen))
    return rows


@dataclass(frozen=True)
class Layout:
    dtype: torch.dtype
    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def parse(text: str) -> "Layout":
        dtype, sizes, strides = [*text.split(":"), "", ""][:3]
        shape = tuple(int(size) for size in sizes.split("x") if size)
        given = tuple(int(stride) for stride in strides.split(",") if stride)
        return Layout(DTYPES[dtype], shape, given or torch.empty(shape, device="meta").stride())

    @property
    def count(self) -> int:
        return math.prod(self.sizes)

    @property
    def span(self) -> int:
        steps = sum((size - 1) * step for size, step in zip(self.sizes, self.strides, strict=True))
        return steps + 1 if all(self.sizes) else 0

    @property
    def distinct_bytes(self) -> int:
        return min(self.count, self.span) * self.dtype.itemsize

    def view(self, memory: torch.Tensor) -> torch.Tensor:
        return memory.as_strided(self.sizes, self.strides)

    def empty(self) -> torch.Tensor:
        return torch.empty_strided(self.sizes, self.strides, dtype=self.dtype, device=DEVICE)


class Problem:
    """A problem as the library has completed it, with its tensors in launch order."""

    def __init__(self, completed: str, in_place: bool = False) -> None:
        self.in_place = in_place
        self.operator, *words = completed.split()
        named = dict(word.split("=") for word in words)
        self.layouts = {
            name: Layout.parse(text) for name, text in named.items() if text.split(":")[0] in DTYPES
        }
        self.value = float(named.get("value", 0))
        self.dim = int(named.get("dim", named.get("batch_dims", 0)))
        reduce = named.get("reduce", "assign") if "source" in named else ""
        self.reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)  # As PyTorch spells it.
        self.include_self = named.get("include_self") != "false"
        self.inputs = [layout for name, layout in self.layouts.items() if name not in OUTPUTS]
        self.outputs = [layout for name, layout in self.layouts.items() if name in OUTPUTS]

    @property
    def bytes_moved(self) -> int:
        counted = dict(self.layouts)
        if self.in_place:
            counted["input"] = counted["output"] = min(
                counted["input"], counted["source"], key=lambda layout: layout.count
            )
        elif "index" in counted and "output" in counted:
            counted["input"] = counted["output"]
        return sum(layout.distinct_bytes for layout in counted.values())

    def draw_inputs(self, order: str) -> list[torch.Tensor]:
        torch.manual_seed(1)
        inputs = []
        with torch.device(DEVICE):
            for name, layout in self.layouts.items():
                if name == "index":
                    inputs.append(self._draw_index(layout, order))
                elif name not in OUTPUTS:
                    memory = torch.randn(layout.span)
                    memory = memory > 0 if layout.dtype == torch.bool else memory.to(layout.dtype)
                    inputs.append(layout.view(memory))
        return inputs

    def _draw_index(self, layout: Layout, order: str) -> torch.Tensor:
        """An order runs through the index as it lies in memory."""
        table = self.layouts["input" if "input" in self.layouts else "grad_input"].sizes or (1,)
        if "_nd" not in self.operator:
            return layout.view(ORDERS[order](table[self.dim], layout.span).to(layout.dtype))
        count = math.prod(layout.sizes[:-1])
        extents = table[self.dim : self.dim + layout.sizes[-1]]
        if order == "zipf":  # Each number of a tuple has favourites of its own.
            numbers = tuple(ORDERS[order](extent, count) for extent in extents)
        else:
            numbers = torch.unravel_index(ORDERS[order](math.prod(extents), count), extents)
        return layout.empty().copy_(torch.stack(numbers, -1).view(layout.sizes))

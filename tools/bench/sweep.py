"""Prints a workload of random problems, of 2 MB to 1 GB each, in the layouts that models make."""

import argparse
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

LEAST_BYTES, MOST_BYTES = 2 << 20, 500 << 20
WIDTHS = {"bool": 1, "f16": 2, "bf16": 2, "f32": 4, "i32": 4, "i64": 8}
ORDER_WEIGHTS = {"uniform": 10, "zipf": 6, "sorted": 1, "unique": 1, "cyclic": 1, "banded": 1}
REDUCE_WEIGHTS = {"assign": 5, "sum": 8, "prod": 1, "mean": 2, "max": 3, "min": 1}
TWINS = {
    "index_reduce": "index_select.backward",
    "scatter": "gather.backward",
    "scatter_nd": "gather_nd.backward",
}

Shape = Sequence[int]


@dataclass(frozen=True)
class Tensor:
    dtype: str
    sizes: Shape
    strides: Shape = ()

    def __str__(self) -> str:
        parts = (self.dtype, "x".join(map(str, self.sizes)), ",".join(map(str, self.strides)))
        return ":".join(part for part in parts if part)

    @property
    def bytes(self) -> int:
        axes = zip(self.sizes, self.strides or [1] * len(self.sizes), strict=True)
        return math.prod(size for size, stride in axes if stride) * WIDTHS[self.dtype]


Words = dict[str, Tensor | float | str]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def size(self, least: int, most: int) -> int:
        """Every magnitude is as likely as any other, and half of all sizes are powers of two."""
        exponent = self.random.uniform(math.log2(least), math.log2(most))
        return 1 << round(exponent) if self.chance(0.5) else round(math.pow(2, exponent))

    def shape(self) -> Shape:
        axes = self.random.randint(2, 4)
        return [self.size(2, 1 << (18, 16, 12)[axes - 2]) for _ in range(axes)]

    def broadcast(self, shape: Shape) -> Shape:
        return [1 if self.chance(0.5) else size for size in shape] if self.chance(0.5) else shape

    def laid_out(self, dtype: str, shape: Shape) -> Tensor:
        """Contiguous, or with the last axis and another exchanged, or with padded rows."""
        if self.chance(0.65):
            return Tensor(dtype, shape)
        order, padding = list(reversed(range(len(shape)))), 0
        if self.chance(0.65):
            other = 1 if self.chance(0.7) else self.random.randrange(1, len(shape))
            order[0], order[other] = order[other], order[0]
        else:
            padding = 1
        strides, stride = [0] * len(shape), 1
        for axis in order:
            strides[axis], stride, padding = stride, stride * shape[axis] + padding, 0
        return Tensor(dtype, shape, strides)

    def index(self, shape: Shape) -> Tensor:
        return Tensor("i32" if self.chance(0.2) else "i64", shape)

    def where(self, dtype: str, backward: bool) -> Words:
        shape = self.shape()
        condition = self.laid_out("bool", self.broadcast(shape))
        data, other = self.laid_out(dtype, shape), Tensor(dtype, self.broadcast(shape))
        if not backward:
            return {"condition": condition, "input": data, "other": other}
        gradients: Words = {"grad_input": Tensor(dtype, shape), "grad_other": other}
        return {"condition": condition, "grad_output": data, **gradients}

    def masked_fill(self, dtype: str, backward: bool) -> Words:
        shape = self.shape()
        mask, data = self.laid_out("bool", self.broadcast(shape)), self.laid_out(dtype, shape)
        if backward:
            return {"mask": mask, "grad_output": data, "grad_input": Tensor(dtype, shape)}
        return {"input": data, "mask": mask, "value": 0.5}

    def around_an_axis(self) -> tuple[list[int], list[int], int]:
        """The shapes of a table and of what is picked from it, and the axis where they differ."""
        before = [self.size(2, 1 << 17)] if self.chance(0.5) else []
        after = [self.size(2, 4096)] if self.chance(0.6) else []
        extent, count = self.size(2, 1 << 22), self.size(4, 1 << 25)
        return [*before, extent, *after], [*before, count, *after], len(before)

    def index_select(self, dtype: str, backward: bool) -> Words:
        table, picked, dim = self.around_an_axis()
        return indexing(dtype, backward, table, self.index([picked[dim]]), picked) | {"dim": dim}

    def gather(self, dtype: str, backward: bool) -> Words:
        table, picked, dim = self.around_an_axis()
        index = Tensor("i64", picked)
        if dim + 1 < len(picked) and self.chance(0.3):  # Expanded, as take_along_dim makes it.
            index = Tensor("i64", picked, [*picked[1:-1], 1, 0])
        return indexing(dtype, backward, table, index, picked) | {"dim": dim}

    def gather_nd(self, dtype: str, backward: bool) -> Words:
        batch = [self.size(2, 1 << 16)] if self.chance(0.45) else []
        row = [self.size(2, 4096)] if self.chance(0.65) else []
        table = [*batch, self.size(1, 1024), self.size(2, 1 << 20), *row]
        tuples = [*batch, self.size(2, 1 << 25)]
        words = indexing(dtype, backward, table, self.index([*tuples, 2]), tuples + row)
        return words | {"batch_dims": len(batch)}

    def weighted(self, weights: dict[str, int]) -> str:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def as_scatter(self, operator: str, backward: Words) -> Words:
        """The scatter that writes where a backward problem does, in a way that PyTorch can too."""
        names = {"grad_input": "input", "grad_output": "source"}
        words = {names.get(name, name): word for name, word in backward.items()}
        if operator == "scatter_nd":
            return words | {"reduce": self.random.choice(("assign", "sum"))}
        reduce = self.weighted(REDUCE_WEIGHTS)
        without_self = reduce != "assign" and self.chance(0.3)
        return words | {"reduce": reduce} | ({"include_self": "false"} if without_self else {})

    def row(self, operator: str) -> str:
        name, _, direction = TWINS.get(operator, operator).partition(".")
        draw: Callable[[str, bool], Words] = getattr(self, name)
        while True:
            words = draw(self.random.choice(("f16", "bf16", "f32")), direction == "backward")
            if is_in_range(words):
                break
        order = self.weighted(ORDER_WEIGHTS)
        notes = [f"indices={order}"] if "index" in words and order != "uniform" else []
        if operator in TWINS:
            words = self.as_scatter(operator, words)
            notes += ["place=in"] if self.chance(0.5) else []
        row = " ".join([operator, *(f"{key}={value}" for key, value in words.items())])
        return f"{row}  # {' '.join(notes)}" if notes else row


def indexing(dtype: str, backward: bool, table: Shape, index: Tensor, picked: Shape) -> Words:
    whole, part = Tensor(dtype, table), Tensor(dtype, picked)
    if backward:
        return {"index": index, "grad_output": part, "grad_input": whole}
    return {"input": whole, "index": index, "output": part}


def is_in_range(words: Words) -> bool:
    sizes = {name: word.bytes for name, word in words.items() if isinstance(word, Tensor)}
    stored = sum(sizes.values())
    moved = sizes["index"] + 2 * sizes["output"] if "output" in sizes else stored
    return moved >= LEAST_BYTES and max(moved, stored) <= MOST_BYTES


def operators() -> list[str]:
    """The indexing operators' backwards come twice as often, since their shapes matter most."""
    forward = ["where", "masked_fill", "index_select", "gather", "gather_nd"]
    backward = [f"{name}.backward" for name in forward]
    return forward + backward + backward[2:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--rows", type=int, default=104)
    parser.add_argument(
        "--scatters", action="store_true", help="draw the scatter operators instead"
    )
    arguments = parser.parse_args()
    drawn = islice(cycle(TWINS if arguments.scatters else operators()), arguments.rows)
    print(*map(Generator(arguments.seed).row, drawn), sep="\n")


if __name__ == "__main__":
    main()

"""An index that is sorted once, for many formulas."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._dispatch import traceable
from .._functions.problems import Bounds, Negative
from .launch import run_sort


class SortedIndex(NamedTuple):
    """An index of rank 1 in CSR form: it is n at order[starts[n]] to order[starts[n + 1] - 1].

    Without `order` it is already in order. `values` is the index itself, which spares a formula
    that gathers by it the work of finding them.
    """

    starts: Tensor
    order: Tensor | None = None
    values: Tensor | None = None

    @property
    def size(self) -> int:
        return self.starts.shape[0] - 1

    def to(self, device: Any) -> "SortedIndex":
        starts, *rest = self
        return SortedIndex(
            starts.to(device), *(each if each is None else each.to(device) for each in rest)
        )


@traceable
def sort_index(
    index: Tensor, size: int, *, negative: Negative = "error", bounds: Bounds = "report"
) -> SortedIndex:
    """A snapshot of an index whose values lie below `size`, which stands for it in any formula."""
    starts, order = run_sort(index, size, negative, bounds)
    if bounds == "ignore":  # Plain values could not tell which of them were left out.
        return SortedIndex(starts, order)
    if negative == "wrap":
        return SortedIndex(
            starts, order, torch.where((index < 0) & (index >= -size), index + size, index)
        )
    return SortedIndex(starts, order, index.clone())

"""The orders in which a workload's indices are drawn. Each gives `count` numbers under `extent`."""

from collections.abc import Callable

import torch
from torch import Tensor

BAND = 256


def uniform(extent: int, count: int) -> Tensor:
    return torch.randint(extent, (count,))


def zipf(extent: int, count: int) -> Tensor:
    """Value k of a shuffled axis comes with a weight of about 1/k."""
    places = (extent + 1) ** torch.rand(count, dtype=torch.float64)
    return torch.randperm(extent)[places.long().clamp(1, extent) - 1]


def same(extent: int, count: int) -> Tensor:
    return uniform(extent, 1).repeat(count)


def ascending(extent: int, count: int) -> Tensor:
    return uniform(extent, count).sort().values


def unique(extent: int, count: int) -> Tensor:
    """No value comes again before all have come."""
    return torch.randperm(extent)[cyclic(extent, count)]


def cyclic(extent: int, count: int) -> Tensor:
    return torch.arange(count) % extent


def banded(extent: int, count: int) -> Tensor:
    """Each lies near the diagonal, as the neighbours in a mesh do."""
    return (torch.arange(count) * extent // count + uniform(BAND, count)) % extent


ORDERS: dict[str, Callable[[int, int], Tensor]] = {
    "uniform": uniform,
    "zipf": zipf,
    "same": same,
    "sorted": ascending,
    "unique": unique,
    "cyclic": cyclic,
    "banded": banded,
}

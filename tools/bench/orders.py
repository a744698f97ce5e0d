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


def skewed(extent: int, count: int) -> Tensor:
    """The same with a weight of about k^-0.65, as the degrees of a citation graph have."""
    power = 1 - 0.65
    share = torch.rand(count, dtype=torch.float64)
    places = (1 + share * ((extent + 1) ** power - 1)) ** (1 / power)
    return torch.randperm(extent)[places.long().clamp(1, extent) - 1]


def runs(extent: int, count: int) -> Tensor:
    """Sorted, with runs of equal length."""
    return torch.arange(count) * extent // count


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
    return (runs(extent, count) + uniform(BAND, count)) % extent


ORDERS: dict[str, Callable[[int, int], Tensor]] = {
    "uniform": uniform,
    "zipf": zipf,
    "skewed": skewed,
    "runs": runs,
    "same": same,
    "sorted": ascending,
    "unique": unique,
    "cyclic": cyclic,
    "banded": banded,
}

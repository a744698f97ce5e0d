"""The rarer sums under enable(): complex ones, bincount, and the backward of take."""

import pytest
import torch

import hipkiln.torch as kiln
from support import counting

INDEX = [2, 0, 2, 2, 1]


def served_like_pytorch(name, call):
    with kiln.disable():
        expected = call()
    with counting() as counts:
        torch.testing.assert_close(call(), expected)
    assert counts["served"][name] > 0


@pytest.mark.parametrize("dtype", [torch.complex64, torch.complex128])
def test_complex_sums(dtype, enabled, device):
    table = torch.randn(2, 3, dtype=dtype, device=device).T.requires_grad_()
    rows, index = torch.randn(5, 2, dtype=dtype, device=device), torch.tensor(INDEX, device=device)
    elements = torch.stack([index, index.flip(0)], dim=1)
    calls = {
        "index_add": lambda: table.index_add(0, index, rows, alpha=1j),
        "scatter_add": lambda: table.scatter_add(-2, elements, rows),
        "index_put": lambda: table.index_put((index - 3,), rows, accumulate=True),
        "put": lambda: table.put(index, rows[:, 1], accumulate=True),
        "index_copy": lambda: table.index_copy(0, index[:2], rows[:2]),
    }
    for name, call in calls.items():
        served_like_pytorch(name, call)
    with pytest.raises(IndexError):
        table.index_add(2, index, rows)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int32])
def test_bincount_with_weights(dtype, enabled, device):
    bins = torch.tensor(INDEX, dtype=torch.uint8, device=device)
    weights = (10 * torch.randn(5, device=device)).to(dtype)
    for least in (0, 7):
        served_like_pytorch("bincount", lambda least=least: bins.bincount(weights, least))
    with pytest.raises(RuntimeError, match="non-negative"):
        (-bins.int()).bincount(weights)


def test_the_backward_of_take(enabled, device):
    table = torch.randn(2, 2, device=device).T.requires_grad_()
    index = torch.tensor([[2, -1], [2, 0]], device=device)
    served_like_pytorch("put", lambda: torch.autograd.grad(table.take(index).square().sum(), table))

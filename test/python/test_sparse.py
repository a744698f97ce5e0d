"""Sparse products under enable()."""

import pytest
import torch

from support import counting

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LAYOUTS = [torch.sparse_coo, torch.sparse_csr, torch.sparse_csc]


def operands(device):
    matrix = torch.randn(6, 5, device=device) * (torch.rand(6, 5, device=device) > 0.5)
    return matrix, torch.randn(5, 4, device=device), torch.randn(4, device=device)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_each_spelling_of_a_product(layout, enabled, device):
    matrix, dense, bias = operands(device)
    spellings = [
        lambda a: a @ dense,
        lambda a: torch.mm(a, dense, out=dense.new_empty(0)),
        lambda a: torch.addmm(bias, a, dense, beta=2, alpha=3),
        lambda a: torch.addmm(bias * torch.nan, a, dense, beta=0, alpha=-1),
        lambda a: bias.repeat(6, 1).addmm_(a, dense),
    ]
    with counting() as counts:
        for spelling in spellings:
            torch.testing.assert_close(spelling(matrix.to_sparse(layout=layout)), spelling(matrix))
    assert counts["served"]["sparse_mm"] == len(spellings)


@pytest.mark.parametrize("layout", LAYOUTS[:2], ids=str)
def test_both_gradients(layout, enabled, device):
    matrix, dense, _ = (each.requires_grad_() for each in operands(device))
    sparse = matrix.detach().to_sparse(layout=layout).requires_grad_()
    with counting() as counts:
        found = torch.autograd.grad(torch.sparse.mm(sparse, dense).square().sum(), (sparse, dense))
        wanted = torch.autograd.grad((matrix @ dense).square().sum(), (matrix, dense))
    assert counts["served"]["sparse_mm"] == 2
    torch.testing.assert_close(
        (found[0].to_dense(), found[1]), (wanted[0] * (matrix != 0), wanted[1])
    )


def test_a_sampled_product(enabled, device):
    matrix, dense, _ = operands(device)
    left = torch.randn(6, 4, device=device)
    with counting() as counts:
        found = torch.sparse.sampled_addmm(matrix.to_sparse_csr(), left, dense.T, beta=2, alpha=3)
    torch.testing.assert_close(found.to_dense(), (3 * left @ dense.T + 2 * matrix) * (matrix != 0))
    assert counts["served"]["sparse_sampled_addmm"] == 1


def test_repeated_entries_add_and_other_calls_are_pytorchs(enabled, device):
    twice = torch.sparse_coo_tensor([[1, 1], [0, 0]], [2.0, 3.0], (2, 1), device=device)
    assert (twice @ torch.ones(1, 1, device=device)).tolist() == [[0], [5]]
    matrix, dense, _ = operands(device)
    torch.testing.assert_close(dense.T @ matrix.T.to_sparse(), dense.T @ matrix.T)
    with pytest.raises(RuntimeError, match=r"size|shapes"):
        matrix.to_sparse() @ dense.T
    with pytest.raises(RuntimeError, match=r"size|shape"):
        dense[:1].clone().addmm_(matrix.to_sparse(), dense)

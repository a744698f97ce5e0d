"""Tensors that are not plain memory, through the package's functions and through PyTorch's."""

import pytest
import torch
from torch.testing._internal.two_tensor import TwoTensor

import hipkiln.torch as kiln


@pytest.fixture(params=["functions", "enabled"])
def functions(request, device):
    if request.param == "functions":
        return kiln
    request.getfixturevalue("enabled")
    return torch


def test_a_gradient_with_no_memory_is_zeros(functions, device):
    x, index = torch.ones(3, device=device, requires_grad=True), torch.tensor([2, 0], device=device)
    for y in (
        functions.gather(x, 0, index),
        functions.where(x > 0, x, x * 2),
        functions.index_add(x, 0, index, x[:2]),
    ):
        assert torch.autograd.grad(y.sgn().sum(), x)[0].tolist() == [0, 0, 0]


@pytest.mark.parametrize("bytes_left", [0, 4096])
def test_a_view_of_freed_memory_is_refused(functions, bytes_left, device):
    whole, index = torch.ones(1 << 20, device=device), torch.tensor([2, 0], device=device)
    view, good = whole[1000:], torch.ones(3, device=device)
    last = whole[-2:]
    whole.untyped_storage().resize_(bytes_left)
    for call in (
        lambda: functions.gather(view, 0, index),
        lambda: functions.index_add(good, 0, index, last),
        lambda: functions.index_select(good, 0, index, out=last),
    ):
        with pytest.raises(RuntimeError, match=f"resized to {bytes_left}"):
            call()


@pytest.mark.parametrize("transposed", [False, True])
def test_a_size_that_only_the_data_decides(functions, transposed, device):
    def model(x):
        rows = x[x[:, 0] > 0]
        rows, first = (rows.t(), x[0, :, None]) if transposed else (rows, x[0])
        return functions.masked_fill(functions.where(rows > 2, rows, first), rows > 6, 1)

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        torch.compiler.reset()
        compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
        for kept in (3, 1, 0):
            x = torch.arange(12.0, device=device).view(4, 3)
            x[kept + 1 :, 0] = -1
            x.requires_grad_()
            results = [function(x) for function in (compiled, model)]
            torch.testing.assert_close(*results)
            torch.testing.assert_close(*(torch.autograd.grad(y.sum(), x) for y in results))


def test_a_subclass_gets_its_own_kind_of_result(functions, device):
    x = torch.tensor([1.0, 2, 3], device=device)
    picked = functions.index_select(TwoTensor(x, -x), 0, torch.tensor([2, 0], device=device))
    assert (picked.a.tolist(), picked.b.tolist()) == ([3, 1], [-3, -1])


def test_vmap(functions, device):
    def model(row, index):
        return functions.gather(functions.masked_fill(row, row > 4, -1), 0, index)

    x, index = (
        torch.arange(6.0, device=device).view(2, 3),
        torch.tensor([[2, 0]] * 2, device=device),
    )
    assert torch.vmap(model)(x, index).tolist() == [[2, 0], [-1, 3]]


def test_an_empty_index_may_have_any_dtype(functions, device):
    x, index = torch.ones(3, device=device, requires_grad=True), torch.tensor([], device=device)
    picked = functions.gather(x, 0, index)
    assert picked.shape == (0,)
    assert torch.autograd.grad(picked.sum(), x)[0].tolist() == [0, 0, 0]
    assert functions.scatter_add(x, 0, index, x).tolist() == [1, 1, 1]


def test_a_lazy_clone_is_written_apart_from_its_original(functions, device):
    original, index = torch.zeros(3, device=device), torch.tensor([1], device=device)
    clone = original._lazy_clone()
    functions.index_add(clone, 0, index, torch.ones(1, device=device), out=clone)
    assert (original.tolist(), clone.tolist()) == ([0, 0, 0], [0, 1, 0])

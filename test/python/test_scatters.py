"""What is particular to the scatter functions; test_functions.py has their random layouts."""

import pytest
import torch

import hipkiln
import hipkiln.torch as kiln


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("reduce", ["sum", "prod", "mean", "amax", "amin"])
def test_ties_and_zeros_get_pytorchs_gradients(reduce, include_self, device):
    input, src = (
        torch.randint(-1, 3, (n, 9), device=device).double().requires_grad_() for n in (8, 14)
    )
    index, grad = torch.randint(7, (14, 9), device=device), torch.randn_like(input)
    results = [
        of.scatter_reduce(input, 0, index, src, reduce, include_self=include_self)
        for of in (kiln, torch)
    ]
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(y, (input, src), grad) for y in results))


def test_a_product_with_zeros_has_both_derivatives(device):
    input = torch.tensor([2.0, 5, 7], dtype=torch.float64, device=device, requires_grad=True)
    src = input.new_tensor([0, 3, 0, 0, 4], requires_grad=True)
    index = torch.tensor([0, 0, 1, 1, 1], device=device)

    def product(input, src):
        return kiln.scatter_reduce(input, 0, index, src, "prod")

    assert torch.autograd.grad(product(input, src).sum(), src)[0].tolist() == [6, 0, 0, 0, 0]
    assert torch.autograd.gradgradcheck(product, (input, src))


def test_pytorchs_other_arguments(device):
    input, src = torch.randn(3, 4, device=device), torch.randn(3, 5, device=device)
    index, rows = torch.tensor([[2, 0]], device=device), torch.tensor([2, 2, 0], device=device)
    calls = [
        lambda of: of.scatter(input, 0, index, src),
        lambda of: of.scatter(input, 0, index, value=3, reduce="multiply"),
        lambda of: of.scatter_add(input, 0, index[:0], src),
        lambda of: of.scatter_add(input[0], 0, rows[0], src[0]),
        lambda of: of.index_add(input, 0, rows, input, alpha=-2),
        lambda of: of.index_copy(input.cfloat(), 0, rows[1:], input[:2] * 1j),
    ]
    for call in calls:
        torch.testing.assert_close(call(kiln), call(torch))


def test_out_may_be_the_input(device):
    cache = torch.zeros(2, 5, 3, device=device)
    view, index = cache[:, 1:], torch.tensor([3], device=device)
    assert kiln.index_copy(view, 1, index, cache.new_ones(2, 1, 3), out=view) is view
    assert cache.sum((0, 2)).tolist() == [0, 0, 0, 0, 6]
    with pytest.raises(hipkiln.ProblemError, match="overlaps source"):
        kiln.index_add(cache, 0, index.new_tensor([1, 0]), cache, out=cache)


def test_padding_and_negative_indices(device):
    table = torch.tensor([1.0, 2, 4], device=device, requires_grad=True)
    index, rules = (
        torch.tensor([-1, -100, 0], device=device),
        {"negative": "wrap", "bounds": "ignore"},
    )
    picked = kiln.index_select(table, 0, index, **rules)
    assert picked.tolist() == [4, 0, 1]
    written = kiln.index_reduce(table, 0, index, picked, "mean", **rules)
    assert written.tolist() == [1, 2, 4]
    assert torch.autograd.grad(written.sum(), table)[0].tolist() == [1, 1, 1]
    hipkiln.check()


def test_they_compile_whole(device):
    def model(x, index, messages):
        pooled = kiln.index_reduce(x, 0, index, messages, "amax", include_self=False)
        return kiln.gather(pooled, 0, index[:, None], negative="wrap").sum()

    x, messages = (torch.randn(n, 2, device=device, requires_grad=True) for n in (3, 5))
    index = torch.tensor([0, 2, 2, 0, 0], device=device)
    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    gradients = (torch.autograd.grad(f(x, index, messages), messages) for f in (compiled, model))
    torch.testing.assert_close(*gradients)


def test_bad_arguments_name_their_cause(device):
    data, index = torch.zeros(2, device=device), torch.zeros(2, dtype=torch.long, device=device)
    refusals = {
        "'amax'": lambda: kiln.scatter_reduce(data, 0, index, data, "largest"),
        "one of src and value": lambda: kiln.scatter(data, 0, index),
        "source has shape 1": lambda: kiln.scatter_add(data, 0, index, data[:1]),
        "share a dtype": lambda: kiln.index_add(data, 0, index, data.double()),
        "can only be assigned": lambda: kiln.index_add(data.cfloat(), 0, index, data.cfloat()),
        "source is torch.int64": lambda: kiln.index_copy(data.cfloat(), 0, index, index),
        "not report or ignore": lambda: kiln.gather(data, 0, index, bounds="clamp"),
        "not one of its choices": lambda: kiln.gather(data, 0, index, bounds="ignore dim=1"),
    }
    for cause, call in refusals.items():
        with pytest.raises(hipkiln.ProblemError, match=cause):
            call()


@pytest.mark.parametrize(("include_self", "expected"), [(True, [7, 1]), (False, [6, 1])])
def test_a_sum_of_rows_under_vmap(device, include_self, expected):
    index = torch.tensor([0, 0], device=device)
    source = torch.tensor([2.0, 4.0], device=device)

    def summed(x):
        return kiln.index_reduce(x, 0, index, source, "sum", include_self=include_self)

    assert torch.vmap(summed)(torch.ones(3, 2, device=device)).tolist() == [expected] * 3

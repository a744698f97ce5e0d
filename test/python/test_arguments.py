"""One table of PyTorch's arguments, through the package's functions and through enable()."""

import pytest
import torch

import hipkiln.torch as kiln
from support import counting


def table(device, dtype=torch.float32):
    return torch.arange(24.0, device=device).view(6, 4).to(dtype)


def rows(device):
    return torch.tensor([4, 0, 5], device=device)


def expanded(device):
    return torch.tensor([1, 4, 1, 0], device=device)[:, None].expand(4, 4)


def overlapping_source(api, device):
    x = table(device)
    source = x[::2] if api is not None else x[::2].clone()
    return (api or torch).index_add(x, 0, rows(device), source, out=x)


def overlapping_index(api, device):
    x = torch.tensor([2, 9, 4, 9, 0, 9], device=device)
    index = x[::2] if api is not None else x[::2].clone()
    return (api or torch).scatter(x, 0, index, torch.tensor([1, 3, 5], device=device), out=x)


def calling(function, make_arguments, **keywords):
    def call(api, device):
        return getattr(api or torch, function)(*make_arguments(device), **keywords)

    return call


def moving(function, dtype):
    """PyTorch lacks some of these for some dtypes, so it is asked to move their bits."""
    bits = {1: torch.int8, 2: torch.int16, 8: torch.int64}[dtype.itemsize]

    def call(api, device):
        x = table(device, bits).view(dtype if api is not None else bits)
        arguments = {
            "index_select": (x, 0, rows(device)),
            "gather": (x, 0, expanded(device)),
            "index_copy": (x, 0, rows(device), x[:3].clone()),
            "scatter": (x, 0, rows(device)[:, None].expand(3, 4), x[:3].clone()),
            "where": (table(device) > 7, x, x[:1]),
        }
        return getattr(api or torch, function)(*arguments[function]).view(bits)

    return call


def elements(device):
    return table(device), 0, expanded(device), table(device)[:5] - 9


def slices(device):
    return table(device), 0, rows(device), table(device)[:3] - 9


# Each case is counted under its function's name, and takes None for PyTorch's plain answer.
CASES = {
    "index_add: overlapping source": overlapping_source,
    "scatter: overlapping index": overlapping_index,
    "gather: expanded index": calling("gather", lambda device: elements(device)[:3]),
    "scatter_add: expanded index, larger source": calling("scatter_add", elements),
    "index_add: alpha": calling("index_add", slices, alpha=2),
    **{f"scatter: {n}": calling("scatter", elements, reduce=n) for n in ("add", "multiply")},
    **{
        f"scatter_reduce: {name}": calling("scatter_reduce", elements, reduce=name)
        for name in ("sum", "prod", "mean", "amax", "amin", "max", "min")
    },
    **{
        f"index_reduce: {name}": calling("index_reduce", slices, reduce=name)
        for name in ("prod", "mean", "amax", "amin")
    },
    **{
        f"{function}: {dtype}": moving(function, dtype)
        for function in ("index_select", "gather", "index_copy", "scatter", "where")
        for dtype in (torch.float8_e4m3fn, torch.uint16, torch.complex64)
    },
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CASES)
def test_both_ways_in_give_pytorchs_result(name, device):
    case, function = CASES[name], name.split(":")[0]
    wanted = case(None, device)
    torch.testing.assert_close(case(kiln, device), wanted)
    with kiln.enable(device), counting() as counts:
        torch.testing.assert_close(case(torch, device), wanted)
    assert counts["served"][function] == 1


@pytest.mark.parametrize("api", [kiln, torch])
def test_dtypes_of_one_width_do_not_mix(api, device):
    x = table(device, torch.int8)
    with kiln.enable(device), pytest.raises(RuntimeError):
        api.index_copy(x.view(torch.float8_e4m3fn), 0, rows(device), x[:3])

"""enable() beside other libraries that override PyTorch's kernels."""

import itertools
import resource
from pathlib import Path

import pytest
import torch

import hipkiln.torch as kiln
from support import counting

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding a previously registered kernel")


class OtherLibrary:
    """It counts the calls that reach it, and hands them to the kernel that it found."""

    def __init__(self, device):
        self.key, self.calls, self.library = device.upper(), 0, None

    def come(self):
        found = torch.library.get_kernel("aten::index.Tensor", self.key)

        def index(keys, *arguments):
            self.calls += 1
            return found.call_boxed(keys, *arguments)

        self.library = torch.library.Library("aten", "IMPL")
        self.library.impl("index.Tensor", index, self.key, with_keyset=True)

    def go(self):
        self.library._destroy()
        self.library = None


@pytest.mark.parametrize("order", sorted(set(itertools.permutations("ookk"))), ids="".join)
def test_they_come_and_go_in_any_order(order, device):
    other, x = OtherLibrary(device), torch.tensor([-1.0, 2], device=device)
    for who in order:
        if who == "o":
            other.go() if other.library else other.come()
        else:
            kiln.disable() if kiln.is_enabled() else kiln.enable(device)
        calls = other.calls
        with counting() as counts:
            assert x[x > 0].tolist() == [2]
            assert other.calls - calls == (other.library is not None)
            assert x[torch.tensor([1], device=device)].tolist() == [2]
        assert counts["served"]["index"] == kiln.is_enabled()


def test_switching_leaks_nothing(device):
    def resident_bytes_after(switches):
        for _ in range(switches):
            with kiln.enable(device):
                pass
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    before = resident_bytes_after(200)
    assert resident_bytes_after(5000) - before < 5000 * 100

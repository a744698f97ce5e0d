"""Wall time of PyTorch code under each setting that a user can choose."""

import statistics
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

import torch

import hipkiln.torch
from hipkiln.torch._runtime import context_named

Setting = Callable[[], AbstractContextManager[object]]
Work = Callable[[int], object]  # It takes the number of the repeat.

LEAST_ROUNDS, WANTED_ROUNDS = 9, 50


def heading(device: str) -> str:
    model = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    return f"{model}, PyTorch {torch.__version__}"


def expect_close(name: str, ours: torch.Tensor, theirs: torch.Tensor) -> None:
    """By their norms, since sums in another order differ most where they cancel."""
    error = float((ours - theirs).norm() / theirs.norm())
    if not error < 1e-3:
        raise RuntimeError(f"{name} differs from PyTorch's by {error:.2g} of its norm")


def peak_mebibytes(setting: Setting, work: Work) -> int:
    torch.cuda.reset_peak_memory_stats()
    with setting():
        work(0)
    return torch.cuda.max_memory_allocated() >> 20


def _seconds_each(work: Work, repeats: range, device: str) -> float:
    synchronize = torch.get_device_module(device).synchronize
    synchronize()
    start = time.perf_counter()
    for repeat in repeats:
        work(repeat)
    synchronize()
    return (time.perf_counter() - start) / len(repeats)


def seconds_of(
    contenders: Mapping[str, tuple[Setting, Work]], device: str, seconds: float
) -> dict[str, float]:
    """The median of short rounds in which all take turns, so that a drifting clock favours none.

    All get the same repeats, which take the first about that many seconds, and none gets one twice.
    """

    def warm_up(repeats: range) -> None:
        for setting, work in contenders.values():
            with setting():
                _seconds_each(work, repeats, device)

    warm_up(range(3))
    time.sleep(0.3)  # A shape is specialized only if it comes again after a while.
    warm_up(range(3, 6))
    context_named(device).settle()

    setting, work = next(iter(contenders.values()))
    with setting():
        repeats = round(seconds / _seconds_each(work, range(6, 9), device))
    count = max(2, repeats // WANTED_ROUNDS)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for first in range(9, 9 + max(repeats, LEAST_ROUNDS * count), count):
        for name, (setting, work) in contenders.items():
            with setting():
                times[name].append(_seconds_each(work, range(first, first + count), device))
    hipkiln.check()
    return {name: statistics.median(rounds) for name, rounds in times.items()}

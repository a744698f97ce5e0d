"""GPU time for one call, as docs/performance.md defines it."""

import signal
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise

import torch

from workload import DEVICE

REPLAYS = 9
LONG_CALL = 2000  # Microseconds beside which the cost of launching is lost in the noise.


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _median_microseconds(call: Callable[[], object], repeats: int) -> float:
    # All calls are queued before any is waited for, so that the GPU never waits for Python.
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(repeats + 1)]
    for mark in marks:
        call()
        mark.record()
    torch.cuda.synchronize()
    return 1000 * float(statistics.median(a.elapsed_time(b) for a, b in pairwise(marks)))


def microseconds_of(call: Callable[[], object], bytes_moved: int) -> float:
    rough = _median_microseconds(call, 1)
    if rough > LONG_CALL and (rough := _median_microseconds(call, 1)) > LONG_CALL:
        return rough
    calls = 2 if bytes_moved >= 64 << 20 or rough > LONG_CALL / 4 else 20
    graph = torch.cuda.CUDAGraph()
    # torch.cuda.graph would also collect garbage, which takes longer than most rows.
    with torch.cuda.stream(torch.cuda.Stream()):
        graph.capture_begin()
        for _ in range(calls):
            call()
        graph.capture_end()
    return _median_microseconds(graph.replay, REPLAYS) / calls


def wait_after_release() -> None:
    time.sleep(0.2)  # Timings just after memory is released come out slow.


def release_memory_if_short() -> None:
    free, total = torch.cuda.mem_get_info()
    if free < total * 0.75:
        torch.cuda.empty_cache()
        wait_after_release()


def copy_microseconds(bytes_moved: int) -> float:
    source = torch.randn(max(bytes_moved // 8, 1), device=DEVICE)
    negated = torch.empty_like(source)
    return microseconds_of(lambda: torch.neg(source, out=negated), bytes_moved)

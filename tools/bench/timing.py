"""GPU time for one call, as docs/performance.md defines it."""

import statistics
import time
from collections.abc import Callable

import torch

REPLAYS = 9


def microseconds_of(call: Callable[[], object], bytes_moved: int) -> float:
    calls = 2 if bytes_moved >= 64 << 20 else 20
    call()
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    # torch.cuda.graph would also collect garbage, which takes longer than most rows.
    with torch.cuda.stream(torch.cuda.Stream()):
        graph.capture_begin()
        for _ in range(calls):
            call()
        graph.capture_end()

    # All replays are queued before any is waited for, so that the GPU never waits for Python.
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(REPLAYS + 1)]
    for mark in marks:
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    milliseconds = [marks[i].elapsed_time(marks[i + 1]) for i in range(REPLAYS)]
    return float(statistics.median(milliseconds)) * 1000 / calls


def release_memory_if_short() -> None:
    free, total = torch.cuda.mem_get_info()
    if free < total * 0.75:
        torch.cuda.empty_cache()
        time.sleep(0.2)  # Timings just after a release come out slow.


def copy_microseconds(bytes_moved: int) -> float:
    source = torch.randn(max(bytes_moved // 8, 1), device="cuda")
    target = torch.empty_like(source)
    return microseconds_of(lambda: torch.neg(source, out=target), bytes_moved)

"""Processes that compile their rows side by side, and then have the GPU in turns."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Generic, TypeVar

import torch

from timing import wait_after_release

Row = TypeVar("Row")
Result = TypeVar("Result")

# It compiles some rows, and returns a function for each that times it.
Prepare = Callable[[Sequence[Row]], list[Callable[[], Result]]]


def _work(
    rows: Sequence[Row], prepare: Prepare[Row, Result], device: str, parent: Connection
) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("the benchmark needs a GPU, and a PyTorch that is built for it")
    model = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    contests = prepare(rows)
    parent.send(f"{model}, PyTorch {torch.__version__}")
    parent.recv()
    wait_after_release()  # The worker before this one has just ended.
    for contest in contests:
        parent.send(contest())
    os._exit(0)  # The next worker waits for this one, and PyTorch takes seconds to unload.


class Workers(Generic[Row, Result]):
    def __init__(
        self, rows: Sequence[Row], prepare: Prepare[Row, Result], jobs: int, device: str = "cuda"
    ) -> None:
        self._workers = []
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        for share in (rows[first::jobs] for first in range(min(jobs, len(rows)))):
            pipe, theirs = multiprocessing.Pipe()
            process = multiprocessing.get_context("spawn").Process(
                target=_work, args=(share, prepare, device, theirs), daemon=True
            )
            process.start()
            theirs.close()
            self._workers.append((process, pipe, len(share)))
        (self.hardware,) = {self._receive(pipe) for _, pipe, _ in self._workers}

    @staticmethod
    def _receive(pipe: Connection) -> Result:
        try:
            result: Result = pipe.recv()
        except EOFError:
            sys.exit("a worker failed, for the reason above")
        return result

    def results(self) -> Iterator[Result]:
        for process, pipe, count in self._workers:
            pipe.send("go")
            yield from (self._receive(pipe) for _ in range(count))
            process.join()

"""One row of a workload, compiled for every contender and then checked and timed."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import torch

import peers
from library import Context, Plan
from summary import FORCED, Result, is_scatter
from timing import copy_microseconds, microseconds_of, release_memory_if_short, time_limit
from workload import DEVICE, Problem, Row

COMPILE_SECONDS = 60
TUNE_SECONDS = 5


class Contest:
    def __init__(self, row: Row, contexts: Mapping[str, Context], chosen: Collection[str]) -> None:
        self.row, self.chosen = row, chosen
        self.plans: dict[str, Plan] = {}
        for name, context in contexts.items():
            if name.startswith(FORCED) and not is_scatter(row.problem):
                continue
            try:
                self.plans[name] = Plan(context, row.problem)
            except RuntimeError as error:
                if not name.startswith(FORCED) or "cannot serve" not in str(error):
                    raise
        self.problem = Problem(self.plans["hipkiln"].problem)
        self.compiled = None
        if "compile" in chosen:
            with self._limited(COMPILE_SECONDS):
                self.compiled = peers.compiled(self.problem)
            torch.cuda.empty_cache()

    @contextmanager
    def _limited(self, seconds: float) -> Iterator[None]:
        """A row on which torch.compile gives up or takes too long is left to the other peers."""
        try:
            with time_limit(seconds):
                yield
        except (TimeoutError, torch._dynamo.exc.TorchDynamoException) as error:
            print(f"no torch.compile ({type(error).__name__}) for: {self.row.problem}")
            self.compiled = None

    def _time_plans(self, inputs: list[torch.Tensor]) -> dict[str, float]:
        outputs = [layout.empty() for layout in self.problem.outputs]
        times = {}
        for name, plan in self.plans.items():
            for output in outputs:
                output.fill_(113)  # Poison.
            workspace = torch.empty(plan.workspace_size, dtype=torch.uint8, device=DEVICE)
            launch = partial(plan.launch, inputs + outputs, workspace)
            times[name] = microseconds_of(launch, self.problem.bytes_moved)
            if not peers.is_right(self.problem, inputs, outputs):
                raise RuntimeError(f"{name} is wrong for: {self.row.problem}")
        return times

    def _time_peers(self, inputs: list[torch.Tensor]) -> dict[str, float]:
        size = self.problem.bytes_moved
        eager = partial(peers.in_output_layout(self.problem), *inputs)
        times = {}
        if "eager" in self.chosen:
            times["eager"] = microseconds_of(eager, size)
        if "deterministic" in self.chosen and is_scatter(self.row.problem):
            with peers.deterministic():
                times["deterministic"] = microseconds_of(eager, size)
        if self.compiled:
            with self._limited(TUNE_SECONDS):
                self.compiled(*inputs)
        if self.compiled:
            times["compile"] = microseconds_of(partial(self.compiled, *inputs), size)
        if "copy" in self.chosen:
            times["copy"] = copy_microseconds(size)
        return times

    def run(self) -> Result:
        inputs = self.problem.draw_inputs(self.row.indices)
        times = self._time_plans(inputs) | self._time_peers(inputs)
        release_memory_if_short()
        return Result(
            workload=self.row.workload,
            problem=self.row.problem,
            indices=self.row.indices,
            miopen=self.row.miopen,
            bytes=self.problem.bytes_moved,
            workspace=self.plans["hipkiln"].workspace_size,
            microseconds=times,
        )

"""One row of a workload, compiled for every contender and then checked and timed."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import torch

import peers
from determinism import deterministic_mode, is_refusal
from expectation import Expectation, slots_of
from library import Context, Plan
from summary import CHOSEN, FORCED, Result, concerns, is_scatter
from timing import copy_microseconds, microseconds_of, release_memory_if_short, time_limit
from workload import Problem, Row

COMPILE_SECONDS = 180
TUNE_SECONDS = 5

# A kernel cannot be stopped, so a peer sits out where one slot's terms could keep it for minutes.
# Atomics on 16 bits, and those of a product, retry; the deterministic peer takes the terms in turn.
MOST_RETRIED_TERMS = 1 << 18
MOST_SERIAL_TERMS = 1 << 20


def deterministic_time(eager: Callable[[], object], size: int) -> dict[str, float]:
    with deterministic_mode():
        try:
            return {"deterministic": microseconds_of(eager, size)}
        except RuntimeError as error:
            if not is_refusal(error):
                raise
    return {}


class Contest:
    def __init__(self, row: Row, contexts: Mapping[str, Context], chosen: Collection[str]) -> None:
        self.row, self.chosen = row, chosen
        self.plans: dict[str, Plan] = {}
        for name, context in contexts.items():
            if not concerns(name, row.problem):
                continue
            try:
                self.plans[name] = Plan(context, row.problem)
            except RuntimeError as error:
                if not name.startswith((FORCED, CHOSEN)) or "cannot serve" not in str(error):
                    raise
        self.problem = Problem(self.plans["hipkiln"].problem, row.in_place)
        self.compiled = None
        if "compile" in chosen:
            with self._limited(COMPILE_SECONDS):
                examples = [layout.empty() for layout in self.problem.inputs]
                self.compiled = peers.compiled(peers.in_output_layout(self.problem), examples)
                del examples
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
        tensors = (outputs + inputs[1:] if self.row.in_place else inputs) + outputs
        expectation = Expectation(self.problem, inputs)
        times = {}
        for name, plan in self.plans.items():
            for output in outputs:
                output.copy_(inputs[0]) if self.row.in_place else output.fill_(113)  # Poison.
            launch = plan.bound_to(tensors)
            launch()
            if not expectation.admits(outputs):
                raise RuntimeError(f"{name} is wrong for: {self.row.problem}")
            times[name] = microseconds_of(launch, self.problem.bytes_moved)
        return times

    def _most_terms_in_a_slot(self, inputs: list[torch.Tensor]) -> int:
        index = inputs[1 if self.problem.reduce else 0]
        if index.numel() <= MOST_RETRIED_TERMS:
            return index.numel()
        return int(slots_of(self.problem, index).bincount().max())

    def _time_peers(self, inputs: list[torch.Tensor]) -> dict[str, float]:
        size = self.problem.bytes_moved
        eager = partial(peers.in_output_layout(self.problem), *inputs)
        terms = self._most_terms_in_a_slot(inputs) if is_scatter(self.row.problem) else 0
        times = {}
        if "copy" in self.chosen:
            times["copy"] = copy_microseconds(size)
        if "deterministic" in self.chosen and 0 < terms <= MOST_SERIAL_TERMS:
            times |= deterministic_time(eager, size)
        retries = self.problem.reduce == "prod" or self.problem.outputs[0].dtype.itemsize == 2
        if retries and terms > MOST_RETRIED_TERMS:
            return times
        if "eager" in self.chosen:
            times["eager"] = microseconds_of(eager, size)
        if self.compiled:
            with self._limited(TUNE_SECONDS):
                self.compiled(*inputs)
        if self.compiled:
            times["compile"] = microseconds_of(partial(self.compiled, *inputs), size)
        return times

    def run(self) -> Result:
        inputs = self.problem.draw_inputs(self.row.indices)
        times = self._time_plans(inputs) | self._time_peers(inputs)
        release_memory_if_short()
        return Result(
            workload=self.row.workload,
            problem=self.row.problem,
            indices=self.row.indices,
            in_place=self.row.in_place,
            miopen=self.row.miopen,
            bytes=self.problem.bytes_moved,
            workspace=self.plans["hipkiln"].workspace_size,
            microseconds=times,
        )

"""A training step's time and peak memory under each setting, and whether two runs end alike.

Each model has two processes, which compile side by side with caches of their own, and then have the
GPU in turns. One is timed, and the other only trains, to compare their weights. Dynamo learns from
a first compile, so each process begins with another setting, and reports how long that one took.
"""

import argparse
import hashlib
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._inductor import config as inductor

import hipkiln.torch
from contenders import Setting, Work, peak_mebibytes, seconds_of
from determinism import deterministic_mode
from trainings import GROUPS, Training
from workers import Workers

STEPS_COMPARED = 3
Figures = dict[str, Any]


class Job(NamedTuple):
    group: str
    name: str
    is_timed: bool


class Run:
    def __init__(self, job: Job, options: argparse.Namespace, caches: Path) -> None:
        own = tempfile.mkdtemp(dir=caches)
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=own, TRITON_CACHE_DIR=own, HIPKILN_CACHE_DIR=own)
        inductor.compile_threads = 1
        self.job, self.options = job, options
        self.enabled: Setting = partial(hipkiln.torch.enable, options.device)
        torch.manual_seed(0)
        with torch.device(options.device):
            self.training = GROUPS[job.group][job.name](options.shrink)
        self.compiled = self.training.compiled()
        self.figures: Figures = {}
        with self.enabled():  # Loads the switch and the compiler.
            torch.compile(lambda x: x + 1)(torch.ones(2, device=options.device))
        settings: list[tuple[str, Setting]] = [("both", self.enabled), ("compiled", nullcontext)]
        for name, setting in settings if job.is_timed else reversed(settings):
            if not job.is_timed:  # Both processes must compile a dynamic graph at the same sizes.
                torch.compiler.reset()
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.environ["TRITON_CACHE_DIR"] = f"{own}/{name}"
            self.figures.setdefault("first compile", self._seconds_to_compile(setting))
        with self.enabled():
            gradient = self._gradient(self.compiled, 0)
        self.figures["error"] = self._error_of(gradient)
        self.figures["weights"] = [
            self._weights_after(self.enabled, self.compiled),
            self._weights_after(self.enabled, self.training),
            self._weights_after(nullcontext, self.training),
        ]

    def _seconds_to_compile(self, setting: Setting) -> float:
        """Sizes may change at a second step, which then compiles too."""
        start = time.perf_counter()
        with setting():
            for number in (0, 1, 0):
                self._gradient(self.compiled, number)
        seconds = time.perf_counter() - start
        torch.cuda.empty_cache()
        return seconds

    @staticmethod
    def _gradient(training: Training, number: int) -> Tensor:
        training.model.zero_grad()
        training.loss(*training.batch(number)).backward()
        gradients = (weights.grad for weights in training.model.parameters())
        return torch.cat([each.flatten() for each in gradients if each is not None]).cpu()

    def _error_of(self, gradient: Tensor) -> float:
        expected = self._gradient(self.training, 0)
        return float((gradient - expected).norm() / expected.norm())

    @staticmethod
    def _weights_after(setting: Setting, training: Training) -> str:
        with setting():
            for number in range(STEPS_COMPARED):
                training.step(number)
        weights = torch.nn.utils.parameters_to_vector(training.model.parameters())
        return hashlib.sha256(weights.detach().cpu().numpy().tobytes()).hexdigest()

    def measure(self) -> tuple[Job, Figures]:
        if not self.job.is_timed:
            return self.job, self.figures
        contenders: dict[str, tuple[Setting, Work]] = {
            "compiled": (nullcontext, self.compiled.step),
            "both": (self.enabled, self.compiled.step),
        }
        if not self.options.compiled_only:
            contenders |= {
                "eager": (nullcontext, self.training.step),
                "deterministic": (partial(deterministic_mode, fills=True), self.training.step),
                "enabled": (self.enabled, self.training.step),
            }
        for contender, seconds in seconds_of(
            contenders, self.options.device, self.options.seconds
        ).items():
            self.figures[contender] = 1e3 * seconds
            if self.options.device == "cuda":
                self.figures[f"MiB, {contender}"] = peak_mebibytes(*contenders[contender])
        return self.job, self.figures


def prepare(
    options: argparse.Namespace, caches: Path, jobs: Sequence[Job]
) -> list[Callable[[], tuple[Job, Figures]]]:
    return [Run(job, options, caches).measure for job in jobs]


def describe(figures: Figures) -> str:
    texts = (f"{value:.3g}" if isinstance(value, float) else value for value in figures.values())
    return "; ".join(
        f"{key} {text}" for key, text in zip(figures, texts, strict=True) if key != "weights"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", choices=GROUPS, action="append", help="[all of them]")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--shrink", type=int, default=1, help="divides the data's sizes")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each contender")
    parser.add_argument("--compiled-only", action="store_true", help="times no eager step")
    options = parser.parse_args()
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Deterministic mode asks for it.
    groups = options.group or list(GROUPS)
    jobs = [
        Job(group, name, is_timed)
        for is_timed in (False, True)
        for group in groups
        for name in GROUPS[group]
    ]
    with tempfile.TemporaryDirectory() as caches:
        start = time.perf_counter()
        workers = Workers(jobs, partial(prepare, options, Path(caches)), len(jobs), options.device)
        print(f"{workers.hardware}, after {time.perf_counter() - start:.0f} s of compiling")
        print('Milliseconds a step; "both" is torch.compile under enable().\n', flush=True)
        untimed: dict[str, Figures] = {}
        gains: dict[str, list[float]] = {group: [] for group in groups}
        for job, figures in workers.results():
            if not job.is_timed:
                untimed[job.name] = figures
                continue
            other = untimed[job.name]
            figures["first compile without enable()"] = other["first compile"]
            alike = map(str.__eq__, other["weights"], figures["weights"])
            figures["repeats compiled, eager, and by default"] = ", ".join(map(str, alike))
            gains[job.group].append(figures["compiled"] / figures["both"])
            print(f"{job.name}: {gains[job.group][-1]:.2f}x; {describe(figures)}", flush=True)
    for group, each in gains.items():
        print(f"{group}: {statistics.geometric_mean(each):.2f}x as fast as torch.compile alone")


if __name__ == "__main__":
    main()

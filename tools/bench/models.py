"""A training step's time and peak memory under each setting, and whether two runs end alike."""

import argparse
import multiprocessing
import os
import statistics
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor
from torch._inductor import config as inductor

import hipkiln.torch
from contenders import Setting, Work, expect_close, heading, peak_mebibytes, seconds_of
from determinism import deterministic_mode
from trainings import GROUPS, Recipe, Training

SECONDS_EACH = 1.0
STEPS_COMPARED = 5
PEERS = ("default", "deterministic", "compiled")
MEASURED_FOR_MEMORY = ("default", "compiled", "enabled")


def from_seed(recipe: Recipe, shrink: int, device: str) -> Training:
    torch.manual_seed(0)
    with torch.device(device):
        return recipe(shrink)


def first_gradient(start: Callable[[], Training], setting: Setting) -> Tensor:
    training = start()
    with setting():
        training.loss(*training.batch(0)).backward()
    gradients = (weights.grad for weights in training.model.parameters())
    return torch.cat([gradient.flatten() for gradient in gradients if gradient is not None])


def weights_after(start: Callable[[], Training], setting: Setting) -> Tensor:
    training = start()
    with setting():
        for number in range(STEPS_COMPARED):
            training.step(number)
    return torch.nn.utils.parameters_to_vector(training.model.parameters()).view(torch.int32)


def repeats(start: Callable[[], Training], setting: Setting) -> bool:
    return torch.equal(weights_after(start, setting), weights_after(start, setting))


def fill_caches(start: Callable[[], Training], device: str) -> None:
    """Compiles for one model, beside the processes that do so for the others."""
    inductor.compile_threads = 1
    inductor.autotune_local_cache = False  # Its timings on a shared GPU must not be kept.
    training = start()
    compiled = training.compiled()
    for number in range(3):
        compiled.step(number)
        with hipkiln.torch.enable(device):
            training.step(number)


def print_row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def measure(name: str, start: Callable[[], Training], device: str) -> list[float]:
    """Prints the model's row, and returns the speed-up over each peer."""
    enabled = partial(hipkiln.torch.enable, device)
    expect_close(name, first_gradient(start, enabled), first_gradient(start, nullcontext))
    torch.compiler.reset()
    training = start()
    contenders: dict[str, tuple[Setting, Work]] = {
        "default": (nullcontext, training.step),
        "deterministic": (partial(deterministic_mode, fills=True), training.step),
        "compiled": (nullcontext, training.compiled().step),
        "enabled": (enabled, training.step),
    }
    seconds = seconds_of(contenders, device, SECONDS_EACH)
    speed_ups = [seconds[peer] / seconds["enabled"] for peer in PEERS]
    peaks = [
        peak_mebibytes(*contenders[key]) if device == "cuda" else "" for key in MEASURED_FOR_MEMORY
    ]
    runs = ((start, nullcontext), (start, enabled), (lambda: start().compiled(), enabled))
    alike = ("yes" if repeats(*run) else "no" for run in runs)
    print_row(name, *(1e3 * each for each in seconds.values()), *speed_ups, *peaks, *alike)
    return speed_ups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", choices=GROUPS, action="append", help="[all of them]")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--shrink", type=int, default=1, help="divides the data's sizes")
    parser.add_argument("--jobs", type=int, default=0, help="processes that compile beforehand")
    options = parser.parse_args()
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Deterministic mode asks for it.
    groups = {
        group: {
            name: partial(from_seed, recipe, options.shrink, options.device)
            for name, recipe in GROUPS[group].items()
        }
        for group in options.group or GROUPS
    }
    inductor.autotune_local_cache = False  # It is part of the key of what the jobs compile.
    if options.jobs:
        starts = [start for group in groups.values() for start in group.values()]
        with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
            pool.map(partial(fill_caches, device=options.device), starts, chunksize=1)

    print(f"{heading(options.device)}; milliseconds a step, and peak MiB\n")
    columns = [
        *PEERS,
        "enabled",
        *(f"speed-up over {peer}" for peer in PEERS),
        *(f"MiB, {key}" for key in MEASURED_FOR_MEMORY),
        *(f"{key} repeats" for key in ("default", "enabled", "compiled and enabled")),
    ]
    print_row("", *columns)
    print_row(*["---"] * (1 + len(columns)))
    for group, models in groups.items():
        rows = [measure(name, start, options.device) for name, start in models.items()]
        means = map(statistics.geometric_mean, zip(*rows, strict=True))
        print_row(f"**{group}**, mean", *[""] * (len(PEERS) + 1), *means, *[""] * 6)
    print(f"\nCalls left to PyTorch: {hipkiln.torch.stats()['passed'] or 'none'}")


if __name__ == "__main__":
    main()

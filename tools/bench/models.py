"""A training step's wall time with and without enable(), and whether two runs end alike."""

import argparse
import os
import statistics
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor

import hipkiln.torch
from contenders import Setting, expect_close, heading, seconds_of
from determinism import deterministic_mode, is_refusal
from trainings import GROUPS, Recipe, Training

SECONDS_EACH = 1.5
STEPS_COMPARED = 5
PEERS: dict[str, Setting] = {
    "default": nullcontext,
    "deterministic": partial(deterministic_mode, fills=True),
    "deterministic, unfilled": deterministic_mode,
}


def from_seed(recipe: Recipe, shrink: int, device: str) -> Training:
    torch.manual_seed(0)
    with torch.device(device):
        return recipe(shrink)


def first_gradient(start: Callable[[], Training], setting: Setting) -> Tensor:
    training = start()
    with setting():
        training.loss(0).backward()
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


def has_deterministic_mode(name: str, training: Training) -> bool:
    try:
        with deterministic_mode():
            training.step(0)
    except RuntimeError as error:
        if not is_refusal(error):
            raise
        print(f"{name} has no deterministic mode: {error}", file=sys.stderr)
        return False
    return True


def print_row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def measure(name: str, start: Callable[[], Training], device: str) -> dict[str, float]:
    """Prints the model's row, and returns the speed-up over each peer that can train it."""
    enabled = partial(hipkiln.torch.enable, device)
    expect_close(name, first_gradient(start, enabled), first_gradient(start, nullcontext))
    training = start()
    peers = PEERS if has_deterministic_mode(name, training) else {"default": PEERS["default"]}
    settings = peers | {"enabled": enabled}
    contenders = {key: (setting, training.step) for key, setting in settings.items()}
    seconds = seconds_of(contenders, device, SECONDS_EACH)
    speed_ups = {peer: seconds[peer] / seconds["enabled"] for peer in PEERS if peer in seconds}
    print_row(
        name,
        *(1e3 * seconds[key] if key in seconds else "refused" for key in (*PEERS, "enabled")),
        *(speed_ups.get(peer, "") for peer in PEERS),
        *("yes" if repeats(start, setting) else "no" for setting in (nullcontext, enabled)),
    )
    return speed_ups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", choices=GROUPS, action="append", help="[all of them]")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--shrink", type=int, default=1, help="divides the data's sizes")
    options = parser.parse_args()
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Deterministic mode asks for it.

    print(f"{heading(options.device)}; milliseconds a step\n")
    speed_up_columns = (f"speed-up over {peer}" for peer in PEERS)
    print_row("", *PEERS, "enabled", *speed_up_columns, "default repeats", "enabled repeats")
    print_row(*["---"] * (2 * len(PEERS) + 4))
    for group in options.group or GROUPS:
        rows = [
            measure(
                name, partial(from_seed, recipe, options.shrink, options.device), options.device
            )
            for name, recipe in GROUPS[group].items()
        ]
        columns = ([row[peer] for row in rows if peer in row] for peer in PEERS)
        means = (statistics.geometric_mean(column) if column else "" for column in columns)
        print_row(f"**{group}**, mean", *[""] * (len(PEERS) + 1), *means, "", "")
    print(f"\nCalls left to PyTorch: {hipkiln.torch.stats()['passed'] or 'none'}")


if __name__ == "__main__":
    main()

"""Wall-clock time of a call from Python, beside PyTorch eager's, on the small published rows."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import hipkiln.torch
from workload import Problem, read_rows

SMALL_BYTES = 1 << 20
CALLS = 200


def forward_call(problem: Problem, indices: str) -> tuple[str, list[Any]]:
    """The function and arguments of a row's forward pass; a backward row has one too."""
    name = problem.operator.removesuffix(".backward")
    drawn = problem.draw_inputs(indices)
    if name != problem.operator:
        data = [layout.empty().normal_() for layout in problem.outputs]
        drawn = [drawn[0], *data] if name == "where" else [*data, drawn[0]]
    if name == "masked_fill":
        return name, [*drawn, problem.value]
    return name, drawn if name in ("where", "gather_nd") else [drawn[0], problem.dim, drawn[1]]


def microseconds_of(function: Callable[..., Tensor], arguments: list[Any], backward: bool) -> float:
    arguments = [
        item.detach().requires_grad_(backward and item.is_floating_point())
        if isinstance(item, Tensor)
        else item
        for item in arguments
    ]
    leaves = [item for item in arguments if getattr(item, "requires_grad", False)]
    grad = torch.ones_like(function(*arguments))
    rounds = []
    for _ in range(3 if backward else 7):
        start = time.perf_counter()
        for _ in range(CALLS):
            result = function(*arguments)
            if backward:
                torch.autograd.grad(result, leaves, grad)
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) * 1e6 / CALLS)
    return statistics.median(rounds)


def main() -> None:
    times: dict[str, list[list[float]]] = defaultdict(list)
    for row in read_rows(Path(__file__).parent / "workloads/published.txt"):
        problem = Problem(row.problem)
        sizes = {name: layout.distinct_bytes for name, layout in problem.layouts.items()}
        if "index" in sizes:
            sizes.pop("input", None)  # Most of it is left unread.
        if sum(sizes.values()) > SMALL_BYTES:
            continue
        name, arguments = forward_call(problem, row.indices)
        eager = getattr(torch, name, lambda input, index: input[index.unbind(-1)])
        figures = [
            microseconds_of(function, arguments, backward)
            for backward in (False, True)
            for function in (getattr(hipkiln.torch, name), eager)
        ]
        times["all"].append(figures)
        times[name].append(figures)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; microseconds a call\n")
    print("| | rows | forward | eager | ratio | with backward | eager | ratio |")
    print("| --- " * 8 + "|")
    for name, rows in times.items():
        means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
        cells = [f"{a:.1f} | {b:.1f} | {a / b:.2f}" for a, b in (means[:2], means[2:])]
        print(f"| {name} | {len(rows)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

"""Wall time of a small call: PyTorch's, the same after enable(), and the package's function."""

import argparse
import statistics
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import hipkiln.torch
from contenders import Setting, Work, expect_close, heading, seconds_of

ROWS, WIDTH, INDICES = 1000, 64, 200
SECONDS_EACH = 0.25

# It takes `torch` or `hipkiln.torch`.
Call = Callable[[Any], Tensor]


def calls_on(table: Tensor, source: Tensor) -> dict[str, Call]:
    rows = torch.randint(ROWS, (INDICES,), device=table.device)
    elements = torch.randint(ROWS, source.shape, device=table.device)
    # Of several writes to one place, PyTorch lets any win.
    distinct = torch.rand(ROWS, WIDTH, device=table.device).argsort(0)[:INDICES]
    distinct_rows = distinct[:, 0].contiguous()
    bags = torch.arange(0, INDICES, 10, device=table.device)
    mask, other = table > 0, torch.randn_like(table)
    return {
        "where": lambda of: of.where(mask, table, other),
        "masked_fill": lambda of: of.masked_fill(table, mask, 0.5),
        "index_select": lambda of: of.index_select(table, 0, rows),
        "gather": lambda of: of.gather(table, 0, elements),
        "index": lambda _: table[rows],
        "index_put": lambda _: table.index_put((distinct_rows,), source),
        "index_add": lambda of: of.index_add(table, 0, rows, source),
        "index_copy": lambda of: of.index_copy(table, 0, distinct_rows, source),
        "index_reduce": lambda of: of.index_reduce(table, 0, rows, source, "amax"),
        "scatter": lambda of: of.scatter(table, 0, distinct, source),
        "scatter of a number": lambda of: of.scatter(table, 0, elements, 0.5),
        "scatter_add": lambda of: of.scatter_add(table, 0, elements, source),
        "scatter_reduce": lambda of: of.scatter_reduce(table, 0, elements, source, "amax"),
        "embedding": lambda _: functional.embedding(rows, table),
        "embedding_bag": lambda _: functional.embedding_bag(rows, table, bags, mode="sum"),
    }


def work_of(call: Callable[[], Tensor], leaves: tuple[Tensor, ...]) -> Work:
    result = call()
    if not result.requires_grad:
        return lambda _: call()
    grad = torch.ones_like(result)
    return lambda _: torch.autograd.grad(call(), leaves, grad, allow_unused=True)


def outcome_of(setting: Setting, work: Work) -> Tensor:
    with setting():
        outcome = work(0)
    parts = outcome if isinstance(outcome, tuple) else (outcome,)
    return torch.cat([part.flatten() for part in parts if isinstance(part, Tensor)])


def microseconds_of_each(device: str, backward: bool) -> dict[str, dict[str, float]]:
    leaves = tuple(
        torch.randn(rows, WIDTH, device=device, requires_grad=backward) for rows in (ROWS, INDICES)
    )
    figures = {}
    for name, call in calls_on(*leaves).items():
        theirs = work_of(partial(call, torch), leaves)
        contenders: dict[str, tuple[Setting, Work]] = {
            "eager": (nullcontext, theirs),
            "enabled": (partial(hipkiln.torch.enable, device), theirs),
        }
        if hasattr(hipkiln.torch, name):
            contenders["function"] = nullcontext, work_of(partial(call, hipkiln.torch), leaves)
        for contender in contenders.values():
            expect_close(name, outcome_of(*contender), outcome_of(nullcontext, theirs))
        seconds = seconds_of(contenders, device, SECONDS_EACH)
        figures[name] = {contender: 1e6 * each for contender, each in seconds.items()}
    figures["mean"] = {
        contender: statistics.geometric_mean(times[contender] for times in figures.values())
        for contender in ("eager", "enabled")
    }
    return figures


def cells_of(times: dict[str, float]) -> str:
    eager, enabled = times["eager"], times["enabled"]
    function = f"{times['function']:.1f}" if "function" in times else ""
    return f"{eager:.1f} | {enabled:.1f} | {eager / enabled:.2f} | {function}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    device = parser.parse_args().device
    forward, both = (microseconds_of_each(device, backward) for backward in (False, True))
    print(f"{heading(device)}; microseconds a call\n")
    columns = "eager | enabled | speed-up | function"
    print(f"| | forward: {columns} | with backward: {columns} |")
    print("| --- " * 9 + "|")
    for name in forward:
        print(f"| {name} | {cells_of(forward[name])} | {cells_of(both[name])} |")


if __name__ == "__main__":
    main()

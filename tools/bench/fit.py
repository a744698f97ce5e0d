"""Fits the costs in the scatter strategies' estimates to measured times, and prints them."""

import argparse
import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from summary import FORCED, Result, forced_times

ROOT = Path(__file__).resolve().parents[2]

# A cost that the rows say little about stays near what it was.
INERTIA = 0.05

# An estimate need be right only where its strategy could be chosen.
MOST_BEHIND = 3


@dataclass(frozen=True)
class Sample:
    """One strategy on one problem. Costs are pairs of how often and how many nanoseconds."""

    moving: float
    waits: list[tuple[float, float]]
    work: list[tuple[float, float]]
    nanoseconds: float


def costs_in(words: str) -> list[tuple[float, float]]:
    return [(float(a), float(b)) for a, b in (word.split("*") for word in words.split())]


def samples_of(rows: list[Result], dump: Path) -> dict[str, list[Sample]]:
    """A scatter that is not in place also copies its input, which no estimate counts."""
    samples = defaultdict(list)
    for row in rows:
        if "source=" in row["problem"] and not row["in_place"]:
            continue
        text = subprocess.check_output([dump, "--estimates", "-"], input=row["problem"], text=True)
        for line in text.splitlines()[1:]:
            name, moving, waits, work = (part.strip() for part in line.split("|"))
            time = row["microseconds"].get(FORCED + name)
            if time and time <= MOST_BEHIND * min(forced_times(row).values()):
                samples[name].append(
                    Sample(float(moving), costs_in(waits), costs_in(work), time * 1e3)
                )
    return samples


class Fit:
    """The model of time_of in src/planning/scatter/strategies.cpp, with a factor for each cost."""

    def __init__(self, samples: list[Sample]) -> None:
        costs = torch.tensor([[each.waits, each.work] for each in samples], dtype=torch.float64)
        self.costs = costs[0, ..., 1]
        self._parts = costs.prod(-1)
        self._moving = costs.new_tensor([each.moving for each in samples])
        self._measured = costs.new_tensor([each.nanoseconds for each in samples])
        self._log_factors = torch.zeros_like(self.costs, requires_grad=True)

    def errors(self) -> Tensor:
        waits, work = (self._parts * self._log_factors.exp()).sum(-1).unbind(-1)
        return ((waits + (work**4 + self._moving**4) ** 0.25) / self._measured).log()

    def typical_error(self) -> float:
        return float(self.errors().detach().square().mean().sqrt().expm1())

    def solve(self) -> Tensor:
        optimizer = torch.optim.LBFGS(
            [self._log_factors], max_iter=500, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            value = self.errors().square().sum() + INERTIA * self._log_factors.square().sum()
            (self._log_factors.grad,) = torch.autograd.grad(value, self._log_factors)
            return value.detach()

        optimizer.step(loss)
        return self.costs * self._log_factors.detach().exp()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="from compare.py --strategies")
    parser.add_argument("--dump", type=Path, default=ROOT / "build/bin/hipkiln-dump")
    arguments = parser.parse_args()
    rows = [row for path in arguments.results for row in json.loads(path.read_text())["rows"]]
    by_strategy = samples_of(rows, arguments.dump)
    if not by_strategy:
        parser.error("no row was timed with --strategies")
    for name, samples in sorted(by_strategy.items()):
        fit = Fit(samples)
        before = fit.typical_error()
        costs = fit.solve()
        print(f"{name}: {len(samples)} rows, off by {fit.typical_error():.0%} (was {before:.0%})")
        for part, values in zip(("waits", "work"), costs.tolist(), strict=True):
            print(f"  {part}:", *(f"{value:.3g}" for value in values if value))


if __name__ == "__main__":
    main()

"""Times one row written in place into a small table and into a very large one."""

import argparse
from pathlib import Path

import torch

from library import BUILT, Context, Plan, Setup
from timing import microseconds_of
from workload import DEVICE

WIDTH = 256


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=BUILT)
    context = Context(Setup(parser.parse_args().library))
    for reduce in ("assign", "sum"):
        for rows in (1000, 10_000_000):
            table, row = torch.zeros(rows, WIDTH, device=DEVICE), torch.rand(WIDTH, device=DEVICE)
            index = torch.tensor([rows - 1], device=DEVICE)
            tensors = f"input=f32:{rows}x{WIDTH} index=i64:1 source=f32:1x{WIDTH}"
            plan = Plan(context, f"index_reduce {tensors} dim=0 reduce={reduce}")
            launch = plan.bound_to([table, index, row, table])
            launch()
            if not torch.equal(table[-1], row) or table[:-1].any():
                raise RuntimeError(f"hipkiln is wrong for: {plan.problem}")
            print(f"{reduce} into {table.nbytes / 1e6:.0f} MB: {microseconds_of(launch, 0):.2f} us")


if __name__ == "__main__":
    main()

"""Prints the rows on which the planner's scatter strategy is not the fastest one."""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from statistics import geometric_mean

from summary import forced_times, times_of

NOTICEABLE = 1.1
CLIFF = 3  # Times the best peer's time.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what compare.py --strategies --output wrote")
    rows = json.loads(parser.parse_args().results.read_text())["rows"]
    losses = []
    leads: dict[str, list[float]] = defaultdict(list)
    saved: Counter[str] = Counter()
    for row in filter(forced_times, rows):
        (best, time), *others = sorted(forced_times(row).items(), key=lambda pair: pair[1])
        losses.append((row["microseconds"]["hipkiln"] / time, best, row))
        next_time = others[0][1] if others else time
        leads[best].append(next_time / time)
        saved[best] += time <= CLIFF * times_of(row).get("best", 0) < next_time
    if not losses:
        parser.error("no row was timed with --strategies")

    for loss, best, row in sorted(losses, key=lambda loss: -loss[0]):
        if loss > NOTICEABLE:
            print(f"{loss:5.2f}x {best}'s time  {row['problem']}  # indices={row['indices']}")
    mean = geometric_mean(loss for loss, _, _ in losses)
    print(
        f"\nOver {len(losses)} rows, the planner's choice takes {mean:.2f}x the fastest's time.\n"
    )
    print("| strategy | rows where it is fastest | its longest lead | its gain | rows saved |")
    print("| --- | --- | --- | --- | --- |")
    for name, ratios in sorted(leads.items()):
        gain = geometric_mean(ratios) ** (len(ratios) / len(losses))
        print(f"| {name} | {len(ratios)} | {max(ratios):.2f} | {gain:.3f} | {saved[name]} |")


if __name__ == "__main__":
    main()

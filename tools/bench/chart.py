"""Draws each row's speed-up over PyTorch eager against the bytes that it moves."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from summary import Result, operator_of

OPERATORS = ("where", "masked_fill", "index_select", "gather", "gather_nd")
COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what compare.py --output wrote")
    parser.add_argument("chart", type=Path)
    arguments = parser.parse_args()
    results = json.loads(arguments.results.read_text())
    rows: dict[str, list[Result]] = defaultdict(list)
    for row in results["rows"]:
        if "eager" in row["microseconds"]:
            rows[operator_of(row["problem"])].append(row)

    figure = Figure(figsize=(9, 4.5), layout="constrained")
    plot = figure.subplots()
    for operator, color in zip(OPERATORS, COLORS, strict=True):
        for name, marker in ((operator, "o"), (f"{operator}.backward", "x")):
            times = [row["microseconds"] for row in rows[name]]
            speed_ups = [time["eager"] / time["hipkiln"] for time in times]
            sizes = [row["bytes"] for row in rows[name]]
            plot.scatter(sizes, speed_ups, s=20, color=color, marker=marker, alpha=0.8, label=name)
    plot.axhline(1, color="grey", linewidth=1)
    plot.set(xscale="log", yscale="log", title=results["hardware"])
    plot.set(xlabel="bytes moved", ylabel="speed-up over PyTorch eager")
    plot.xaxis.set_major_formatter(EngFormatter("B"))
    plot.yaxis.set_major_formatter("{x:,g}x")
    plot.grid(alpha=0.2)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(arguments.chart, dpi=110)


if __name__ == "__main__":
    main()

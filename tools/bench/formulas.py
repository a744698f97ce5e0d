"""Checks and times formulas beside torch.compile and cuSPARSE, and sort_index beside torch.sort."""

import argparse
import json
import os
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from torch._inductor import config as inductor

from formula_contest import FormulaContest, SortContest, Times
from library import BUILT, Context, Setup
from workers import Workers

HERE = Path(__file__).resolve().parent

# What is compared: ours, by the first of these forms that a row has, and the peer.
COMPARISONS = (
    (("csr",), "cusparse"),
    (("sorted",), "cusparse"),
    (("sorted", "plain"), "compile"),
    (("plain",), "compile"),
    (("sort_index",), "torch.sort"),
)


def prepare(
    setups: dict[str, Setup], lines: Sequence[str]
) -> list[Callable[[], tuple[str, Times]]]:
    inductor.autotune_local_cache = False  # Its timings on a shared GPU must not be kept.
    contexts = {name: Context(setup) for name, setup in setups.items()}
    return [(FormulaContest if ";" in line else SortContest)(line, contexts).run for line in lines]


def summarize(prefix: str, rows: Sequence[Times]) -> None:
    for forms, peer in COMPARISONS:
        gains = [
            times[peer] / next(times[prefix + form] for form in forms if prefix + form in times)
            for times in rows
            if peer in times
        ]
        if gains:
            print(
                f"{prefix}{forms[0]} over {peer}, {len(gains)} rows: "
                f"{statistics.geometric_mean(gains):.2f}x, at worst {min(gains):.2f}x"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    standard = [HERE / "workloads" / name for name in ("formulas.txt", "sorts.txt")]
    parser.add_argument("workloads", nargs="*", type=Path, default=standard)
    parser.add_argument("--library", type=Path, default=BUILT)
    parser.add_argument("--choices", action="append", default=[], help="such as 'strip=16'")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 16))
    parser.add_argument("--output", type=Path, help="write each row's figures here, as JSON")
    arguments = parser.parse_args()

    lines = [
        line
        for path in arguments.workloads
        for line in path.read_text(encoding="utf-8-sig").splitlines()
        if line.partition("#")[0].strip()
    ]
    own = Setup(arguments.library)
    setups = {"": own} | {
        f"{words} ": own.changed(HIPKILN_CHOICES=words) for words in arguments.choices
    }
    workers = Workers(lines, partial(prepare, setups), arguments.jobs)
    results = {}
    for line, times in workers.results():
        results[line] = times
        print(
            line,
            "  ".join(f"{name} {time:.1f}" for name, time in times.items()),
            sep="\n  ",
            flush=True,
        )
        if arguments.output:
            ordered = {line: results[line] for line in lines if line in results}
            arguments.output.write_text(json.dumps({"hardware": workers.hardware, "rows": ordered}))
    print(f"\n{workers.hardware}")
    for prefix in setups:
        summarize(prefix, list(results.values()))


if __name__ == "__main__":
    main()

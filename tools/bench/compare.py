"""Checks and times hipkiln beside PyTorch and a plain copy, on each row of some workloads."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from contest import Contest
from library import BUILT, Context, Setup
from summary import CHOSEN, FORCED, Result, summarize
from workers import Workers
from workload import Row, read_rows

HERE = Path(__file__).resolve().parent
PEERS = ("overlap", "generic", "eager", "compile", "deterministic", "copy")
OTHER_CHOICES = (
    *(f"traversal={name}" for name in ("rows", "strips", "slabs")),
    *(f"unroll={packs}" for packs in (1, 2, 4, 8)),
    *(f"strategy=sorted sort_depth={depth}" for depth in (1, 2, 4, 8)),
)
SCRAMBLED = "scramble=1"


def prepare(
    setups: dict[str, Setup], chosen: list[str], rows: Sequence[Row]
) -> list[Callable[[], Result]]:
    contexts = {name: Context(setup) for name, setup in setups.items()}
    return [Contest(row, contexts, chosen).run for row in rows]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    standard = [HERE / "workloads" / name for name in ("published.txt", "models.txt")]
    parser.add_argument("workloads", nargs="*", type=Path, default=standard)
    parser.add_argument("--operator", action="append", help="such as gather.backward; repeatable")
    parser.add_argument("--peer", action="append", choices=PEERS, help="repeatable; default all")
    parser.add_argument("--library", type=Path, default=BUILT)
    parser.add_argument("--baseline", type=Path, help="another build of the library")
    parser.add_argument(
        "--strategies", action="store_true", help="also force each scatter strategy"
    )
    parser.add_argument("--tuning", type=Path, help="a tuning file, to time beside forced choices")
    parser.add_argument("--scrambled", type=Path, help=f"one that was made with {SCRAMBLED}")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 16))
    parser.add_argument("--output", type=Path, help="write each row's figures here, as JSON")
    return parser.parse_args()


def strategies_of() -> list[str]:
    listing = HERE / "../../src/planning/scatter/strategies.h"
    return re.findall(r'Strategy\{"(\w+)"', listing.read_text())


def setups_of(arguments: argparse.Namespace, chosen: list[str], empty: str) -> dict[str, Setup]:
    own = Setup(arguments.library)
    setups = {"hipkiln": own}
    if "overlap" in chosen:
        setups["overlap"] = own.changed(HIPKILN_LAUNCH_OVERLAP="on")
    if arguments.baseline:
        setups["baseline"] = Setup(arguments.baseline, own.variables)
    if "generic" in chosen:  # It would take any specialized kernel that it found in a cache.
        setups["generic"] = own.changed(
            HIPKILN_JIT="generic", HIPKILN_CACHE_DIR=empty, HIPKILN_CACHE_PATH=""
        )
    if arguments.tuning:
        setups["tuned"] = own.changed(HIPKILN_TUNING=str(arguments.tuning))
        setups |= {CHOSEN + words: own.changed(HIPKILN_CHOICES=words) for words in OTHER_CHOICES}
    if arguments.scrambled:
        setups["scrambled"] = own.changed(HIPKILN_CHOICES=SCRAMBLED)
        setups["retuned"] = setups["scrambled"].changed(HIPKILN_TUNING=str(arguments.scrambled))
    if arguments.strategies or arguments.tuning:
        for name in strategies_of():
            setups[FORCED + name] = own.changed(HIPKILN_CHOICES=f"strategy={name}")
    return setups


def main() -> None:
    arguments = parse_arguments()
    chosen = arguments.peer or list(PEERS)
    rows = [
        row
        for path in arguments.workloads
        for row in read_rows(path)
        if not arguments.operator or set(arguments.operator) & set(row.problem.split())
    ]
    if not rows:
        sys.exit("the workloads have no such rows")
    results = []
    with tempfile.TemporaryDirectory() as empty:
        setups = setups_of(arguments, chosen, empty)
        workers = Workers(rows, partial(prepare, setups, chosen), arguments.jobs)
        for result in workers.results():
            results.append(result)
            times = (f"{name} {time:8.2f}" for name, time in result["microseconds"].items())
            print(*times, result["problem"], sep="  ", flush=True)

    order = [(row.workload, row.problem) for row in rows]
    results.sort(key=lambda result: order.index((result["workload"], result["problem"])))
    if arguments.output:
        record = {"hardware": workers.hardware, "rows": results}
        arguments.output.write_text(json.dumps(record, indent=1))
    print(f"\n{workers.hardware}\n\n{summarize(results)}")


if __name__ == "__main__":
    main()

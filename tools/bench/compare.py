"""Checks and times hipkiln beside PyTorch and a plain copy, on each row of some workloads."""

import argparse
import json
import multiprocessing
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import torch

from contest import Contest
from library import BUILT, Context, Setup
from summary import FORCED, Result, summarize
from timing import wait_after_release
from workload import Row, read_rows

HERE = Path(__file__).resolve().parent
PEERS = ("overlap", "generic", "eager", "compile", "deterministic", "copy")


def work(rows: list[Row], setups: dict[str, Setup], chosen: list[str], parent: Connection) -> None:
    if not torch.cuda.is_available():
        sys.exit("the benchmark needs a GPU, and a PyTorch that is built for it")
    torch.cuda.init()
    contexts = {name: Context(setup) for name, setup in setups.items()}
    contests = [Contest(row, contexts, chosen) for row in rows]
    parent.send(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    parent.recv()
    wait_after_release()  # The worker before this one has just ended.
    for contest in contests:
        parent.send(contest.run())


class Workers:
    """Processes that compile their rows side by side, and then have the GPU in turns."""

    def __init__(self, rows: list[Row], setups: dict[str, Setup], chosen: list[str], jobs: int):
        self._workers = []
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        for share in (rows[first::jobs] for first in range(min(jobs, len(rows)))):
            pipe, theirs = multiprocessing.Pipe()
            process = multiprocessing.get_context("fork").Process(
                target=work, args=(share, setups, chosen, theirs), daemon=True
            )
            process.start()
            theirs.close()
            self._workers.append((process, pipe, len(share)))
        (self.hardware,) = {pipe.recv() for _, pipe, _ in self._workers}

    def results(self) -> Iterator[Result]:
        for process, pipe, count in self._workers:
            pipe.send("go")
            yield from (pipe.recv() for _ in range(count))
            process.join()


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
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 16))
    parser.add_argument("--output", type=Path, help="write each row's figures here, as JSON")
    return parser.parse_args()


def strategies_of() -> list[str]:
    listing = HERE / "../../src/planning/scatter/strategies.h"
    return re.findall(r'Strategy\{"(\w+)"', listing.read_text())


def setups_of(arguments: argparse.Namespace, chosen: list[str], empty: str) -> dict[str, Setup]:
    own = Setup(arguments.library).changed(HIPKILN_JIT="blocking", HIPKILN_LAUNCH_OVERLAP="off")
    setups = {"hipkiln": own}
    if "overlap" in chosen:
        setups["overlap"] = own.changed(HIPKILN_LAUNCH_OVERLAP="on")
    if arguments.baseline:
        setups["baseline"] = Setup(arguments.baseline, own.variables)
    if "generic" in chosen:  # It would take any specialized kernel that it found in a cache.
        setups["generic"] = own.changed(
            HIPKILN_JIT="generic", HIPKILN_CACHE_DIR=empty, HIPKILN_CACHE_PATH=""
        )
    if arguments.strategies:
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
        try:
            workers = Workers(rows, setups_of(arguments, chosen, empty), chosen, arguments.jobs)
            for result in workers.results():
                results.append(result)
                times = (f"{name} {time:8.2f}" for name, time in result["microseconds"].items())
                print(*times, result["problem"], sep="  ", flush=True)
        except EOFError:
            sys.exit("a worker failed, for the reason above")

    order = [(row.workload, row.problem) for row in rows]
    results.sort(key=lambda result: order.index((result["workload"], result["problem"])))
    if arguments.output:
        record = {"hardware": workers.hardware, "rows": results}
        arguments.output.write_text(json.dumps(record, indent=1))
    print(f"\n{workers.hardware}\n\n{summarize(results)}")


if __name__ == "__main__":
    main()

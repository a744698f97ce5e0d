"""Checks and times hipkiln beside PyTorch and a plain copy, on each row of some workloads."""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch

import peers
from library import Context, Plan
from summary import Result, summarize
from timing import copy_microseconds, microseconds_of, release_memory_if_short
from workload import Problem, Row, read_rows

HERE = Path(__file__).resolve().parent
PEERS = ("generic", "eager", "compile", "copy")


def measure(row: Row, contexts: dict[str, Context], chosen: list[str]) -> Result:
    plans = {name: Plan(context, row.problem) for name, context in contexts.items()}
    problem = Problem(plans["hipkiln"].problem)
    size = problem.bytes_moved
    inputs = problem.draw_inputs(row.indices)
    outputs = [layout.empty() for layout in problem.outputs]

    times = {}
    for name, plan in plans.items():
        for output in outputs:
            output.fill_(113)  # Poison.
        times[name] = microseconds_of(partial(plan.launch, inputs + outputs), size)
        if not peers.is_right(problem, inputs, outputs):
            raise RuntimeError(f"{name} is wrong for: {row.problem}")
    formula = peers.in_output_layout(problem)
    if "eager" in chosen:
        times["eager"] = microseconds_of(partial(formula, *inputs), size)
    if "compile" in chosen:
        torch.compiler.reset()
        compiled = torch.compile(formula, dynamic=False, fullgraph=True)
        times["compile"] = microseconds_of(partial(compiled, *inputs), size)
    if "copy" in chosen:
        times["copy"] = copy_microseconds(size)
    release_memory_if_short()
    return Result(
        workload=row.workload,
        problem=row.problem,
        indices=row.indices,
        miopen=row.miopen,
        bytes=size,
        workspace=plans["hipkiln"].workspace_size,
        microseconds=times,
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    standard = [HERE / "workloads" / name for name in ("published.txt", "models.txt")]
    parser.add_argument("workloads", nargs="*", type=Path, default=standard)
    parser.add_argument("--operator", action="append", help="such as gather.backward; repeatable")
    parser.add_argument("--peer", action="append", choices=PEERS, help="repeatable; default all")
    parser.add_argument("--library", type=Path, default=HERE / "../../build/lib/libhipkiln.so")
    parser.add_argument("--output", type=Path, help="write each row's figures here, as JSON")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if not torch.cuda.is_available():
        sys.exit("the benchmark needs a GPU, and a PyTorch that is built for it")
    chosen = arguments.peer or list(PEERS)
    rows = [
        row
        for path in arguments.workloads
        for row in read_rows(path)
        if not arguments.operator or set(arguments.operator) & set(row.problem.split())
    ]
    torch.cuda.init()
    with tempfile.TemporaryDirectory() as empty:
        contexts = {"hipkiln": Context(arguments.library, "jit=blocking")}
        if "generic" in chosen:  # It would take any specialized kernel that it found.
            options = ("jit=generic", f"cache_dir={empty}", "cache_path=")
            contexts["generic"] = Context(arguments.library, *options)
        results = []
        for row in rows:
            results.append(measure(row, contexts, chosen))
            times = results[-1]["microseconds"].items()
            print(
                *(f"{name} {time:8.2f}" for name, time in times), row.problem, sep="  ", flush=True
            )

    hardware = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    if arguments.output:
        arguments.output.write_text(json.dumps({"hardware": hardware, "rows": results}, indent=1))
    print(f"\n{hardware}\n\n{summarize(results)}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Breaks kernels in small ways, one at a time, and counts the faults that `--verify` finds."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SECONDS = 30
TIMED_OUT = 124
CONDITION = r"\b(if|for|while) ?\("

# A kind of mutant, what its line must hold, and the edit.
MUTATIONS = (
    ("barrier deleted", "", r"__sync(threads|warp)\(\)", "(void)0"),
    ("bound raised", CONDITION, r" < ", " <= "),
    ("bound raised", CONDITION, r" >= ", " > "),
    ("bound raised", CONDITION, r" <= ", " <= 1 + "),
    ("bound lowered", CONDITION, r" (<=?|>=) ", r" + 1 \1 "),
    ("shared array shrunk", "__shared__", r"\[([^\]]+)\]", r"[(\1) - 1]"),
    ("shared array shrunk", "#pragma hipkiln launch", r"shared=", "shared=-4 + "),
)

Runner = Callable[[list[str | Path]], subprocess.CompletedProcess[str]]


@dataclass(frozen=True)
class Mutant:
    kind: str
    file: Path
    line: int
    source: str
    words: list[str]


def mutants_of(file: Path, words: list[str]) -> Iterator[Mutant]:
    lines = file.read_text().splitlines(keepends=True)
    for number, line in enumerate(lines):
        code = line.partition("//")[0]
        for kind, context, pattern, replacement in MUTATIONS:
            for match in re.finditer(pattern, code) if re.search(context, code) else ():
                edited = line[: match.start()] + match.expand(replacement) + line[match.end() :]
                source = "".join([*lines[:number], edited, *lines[number + 1 :]])
                yield Mutant(kind, file, number + 1, source, words)


@contextmanager
def runner_of(mutant: Mutant) -> Iterator[Runner]:
    """Its runs share a cache."""
    with tempfile.TemporaryDirectory() as directory:
        kernels = shutil.copytree(mutant.file.parent, Path(directory, "kernels"))
        (kernels / mutant.file.name).write_text(mutant.source)
        variables = {"HIPKILN_KERNEL_PATH": str(kernels), "HIPKILN_CACHE_DIR": directory}
        # Unlike Python's own limit, this also ends a sanitizer's child, which would hold the GPU.
        yield lambda words: subprocess.run(
            ["timeout", str(SECONDS), *words, *mutant.words],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )


def verifier_outcome(run: Runner, command: Path) -> str:
    result = run([command, "run", "--verify", "--device", "host"])
    if result.returncode == TIMED_OUT:
        return "never ends"
    if result.returncode == 0:
        return "passes"
    if re.search(r"thread \(|nothing writes", result.stderr):
        return "found"
    is_wrong = re.search(" as (in|on) ", result.stderr)
    return "wrong value alone" if is_wrong else f"other: {result.stderr[:200]}"


def sanitizer_outcome(run: Runner, command: Path) -> str:
    for tool in ("memcheck", "racecheck", "initcheck"):
        result = run(["compute-sanitizer", "--tool", tool, command, "run", "--device", "gpu"])
        if result.returncode == TIMED_OUT:
            return "never ends"
        if re.search(r"SUMMARY: [1-9]", result.stdout):
            return f"found by {tool}"
        if "SUMMARY: 0" not in result.stdout:
            return f"other: {result.stdout[-200:]}"
    return "passes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=Path, default=ROOT / "examples/kernels")
    parser.add_argument(
        "--runs",
        type=Path,
        default=ROOT / "tools/mutate.txt",
        help="the arguments of a `hipkiln run` on each line",
    )
    parser.add_argument("--sanitizer", action="store_true", help="run compute-sanitizer too")
    parser.add_argument("--command", type=Path, default=ROOT / "build/bin/hipkiln")
    arguments = parser.parse_args()

    def judge(mutant: Mutant) -> list[str]:
        with runner_of(mutant) as run:
            outcomes = [verifier_outcome(run, arguments.command)]
            # An endless kernel under a sanitizer would stall all the others.
            if arguments.sanitizer and outcomes != ["never ends"]:
                outcomes.append(sanitizer_outcome(run, arguments.command))
            return outcomes

    originals = []
    for line in arguments.runs.read_text().splitlines():
        if words := shlex.split(line, comments=True):
            file = arguments.kernels / f"{words[0]}.hip"
            originals.append(Mutant("", file, 0, file.read_text(), words))

    mutants: list[Mutant] = []
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for original, outcomes in zip(originals, pool.map(judge, originals), strict=True):
            if set(outcomes) == {"passes"}:
                mutants += mutants_of(original.file, original.words)
            else:
                print(f"{original.file.name} is left out, since it fails as it is: {outcomes}")
        for mutant, outcomes in zip(mutants, pool.map(judge, mutants), strict=True):
            print(
                f"{mutant.file.name}:{mutant.line}: {mutant.kind}", *outcomes, sep="; ", flush=True
            )
            counts["; ".join([mutant.kind, *(each.partition(":")[0] for each in outcomes)])] += 1
    for summary, count in sorted(counts.items()):
        print(f"{count:5}  {summary}")


if __name__ == "__main__":
    main()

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
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SECONDS = 60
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


def run(mutant: Mutant, words: list[str | Path]) -> subprocess.CompletedProcess[str] | None:
    """None if it never ends."""
    with tempfile.TemporaryDirectory() as directory:
        kernels = shutil.copytree(mutant.file.parent, Path(directory, "kernels"))
        (kernels / mutant.file.name).write_text(mutant.source)
        variables = {"HIPKILN_KERNEL_PATH": str(kernels), "HIPKILN_CACHE_DIR": directory}
        try:
            return subprocess.run(
                [*words, *mutant.words],
                env=os.environ | variables,
                capture_output=True,
                text=True,
                timeout=SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return None


def outcome_of(mutant: Mutant, command: Path) -> str:
    result = run(mutant, [command, "run", "--verify", "--device", "host"])
    if result is None:
        return "never ends"
    if result.returncode == 0:
        return "passes"
    if re.search(r"thread \(|nothing writes", result.stderr):
        return "found"
    is_wrong = re.search(" as (in|on) ", result.stderr)
    return "wrong value alone" if is_wrong else f"other: {result.stderr[:200]}"


def sanitizer_finds(mutant: Mutant, command: Path) -> bool:
    for tool in ("memcheck", "racecheck", "initcheck"):
        words: list[str | Path] = ["compute-sanitizer", "--tool", tool, command, "run"]
        result = run(mutant, [*words, "--device", "gpu"])
        if result and re.search(r"SUMMARY: [1-9]", result.stdout):
            return True
    return False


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

    mutants: list[Mutant] = []
    for line in arguments.runs.read_text().splitlines():
        if not (words := shlex.split(line, comments=True)):
            continue
        file = arguments.kernels / f"{words[0]}.hip"
        outcome = outcome_of(Mutant("", file, 0, file.read_text(), words), arguments.command)
        if outcome == "passes":
            mutants += mutants_of(file, words)
        else:
            print(f"{file.name} is left out, since it fails as it is: {outcome}")

    def judge(mutant: Mutant) -> str:
        outcome = outcome_of(mutant, arguments.command)
        if arguments.sanitizer and sanitizer_finds(mutant, arguments.command):
            return f"compute-sanitizer finds it; {outcome}"
        return outcome

    counts: Counter[tuple[str, str]] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for mutant, outcome in zip(mutants, pool.map(judge, mutants), strict=True):
            print(f"{mutant.file.name}:{mutant.line}: {mutant.kind}: {outcome}", flush=True)
            counts[mutant.kind, outcome.partition(":")[0]] += 1
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{count:5}  {kind}: {outcome}")


if __name__ == "__main__":
    main()

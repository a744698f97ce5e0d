"""Sums up the benchmark's rows as a table of geometric means."""

from collections import defaultdict
from collections.abc import Callable
from statistics import geometric_mean
from typing import TypedDict


class Result(TypedDict):
    workload: str
    problem: str
    indices: str
    miopen: float | None
    bytes: int
    workspace: int
    microseconds: dict[str, float]


def operator_of(result: Result) -> str:
    return next(word for word in result["problem"].split() if "=" not in word)


def _figures(result: Result) -> dict[str, float]:
    times = dict(result["microseconds"])
    if "eager" in times and "compile" in times:
        times["best"] = min(times["eager"], times["compile"])
    return times | ({"miopen": result["miopen"]} if result["miopen"] else {})


COLUMNS: dict[str, Callable[[dict[str, float]], float]] = {
    "time / copy's": lambda t: t["hipkiln"] / t["copy"],
    "speed-up over eager": lambda t: t["eager"] / t["hipkiln"],
    "over the better of eager and compile": lambda t: t["best"] / t["hipkiln"],
    "over generic": lambda t: t["generic"] / t["hipkiln"],
    "generic over eager": lambda t: t["eager"] / t["generic"],
    "MIOpen's, on AMD": lambda t: t["miopen"],
}


def _mean(results: list[Result], column: str) -> str:
    try:
        return f"{geometric_mean(COLUMNS[column](_figures(result)) for result in results):.2f}"
    except KeyError:  # That peer did not run.
        return ""


def summarize(results: list[Result]) -> str:
    workloads: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        workloads[result["workload"]][f"**{result['workload']}**"].append(result)
        workloads[result["workload"]][operator_of(result)].append(result)
    lines = [["", "rows", *COLUMNS], ["---"] * (2 + len(COLUMNS))]
    for groups in workloads.values():
        for name, members in groups.items():
            lines.append([name, str(len(members)), *(_mean(members, column) for column in COLUMNS)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)

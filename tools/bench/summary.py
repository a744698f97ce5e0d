"""Sums up the benchmark's rows: geometric means, and the rows that fall furthest behind."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import geometric_mean, median
from typing import TypedDict

FORCED = "forced:"  # Starts the name of a contender that is hipkiln held to one scatter strategy.
CHOSEN = "chosen:"  # The same for any other choice.
WORST_ROWS = 3

# Each column is the first contender's time over the second's.
COLUMNS = {
    "time / copy's": ("hipkiln", "copy"),
    "speed-up over eager": ("eager", "hipkiln"),
    "over the best peer": ("best", "hipkiln"),
    "over the deterministic peer": ("deterministic", "hipkiln"),
    "over generic": ("generic", "hipkiln"),
    "gain from launch overlap": ("hipkiln", "overlap"),
    "over the baseline": ("baseline", "hipkiln"),
    "untuned / fastest choice": ("hipkiln", "fastest"),
    "tuned / fastest choice": ("tuned", "fastest"),
    "scrambled / fastest choice": ("scrambled", "fastest"),
    "retuned / fastest choice": ("retuned", "fastest"),
}


class Result(TypedDict):
    workload: str
    problem: str
    indices: str
    in_place: bool
    miopen: float | None
    bytes: int
    workspace: int
    microseconds: dict[str, float]


def operator_of(problem: str) -> str:
    return next(word for word in problem.split() if "=" not in word)


def is_scatter(problem: str) -> bool:
    return "source=" in problem or ("grad_input=" in problem and "index=" in problem)


def concerns(contender: str, problem: str) -> bool:
    """Whether the contender's choice can change the problem's plan."""
    if contender.startswith((FORCED, f"{CHOSEN}strategy=")):
        return is_scatter(problem)
    if contender.startswith(CHOSEN):
        return "index=" in problem and not is_scatter(problem)
    return True


def times_of(result: Result) -> dict[str, float]:
    times = dict(result["microseconds"])
    if peers := [times[name] for name in ("eager", "compile") if name in times]:
        times["best"] = min(peers)
    if choices := [time for name, time in times.items() if name.startswith((FORCED, CHOSEN))]:
        times["fastest"] = min(times["hipkiln"], *choices)
    return times


def forced_times(result: Result) -> dict[str, float]:
    times = result["microseconds"].items()
    return {name.removeprefix(FORCED): time for name, time in times if name.startswith(FORCED)}


def _ratios(results: Iterable[Result], over: str, under: str) -> list[tuple[float, Result]]:
    """For the rows on which both ran, the largest first."""
    timed = ((times_of(result), result) for result in results)
    ratios = [(t[over] / t[under], result) for t, result in timed if over in t and under in t]
    return sorted(ratios, key=lambda pair: -pair[0])


def _mean(values: list[float]) -> str:
    return f"{geometric_mean(values):.3f}" if values else ""


def _table(workloads: dict[str, list[Result]]) -> Iterator[list[str]]:
    everything = [result for results in workloads.values() for result in results]
    columns = {title: pair for title, pair in COLUMNS.items() if _ratios(everything, *pair)}
    yield ["", "rows", *columns, "MIOpen's, on AMD"]
    yield ["---"] * (3 + len(columns))
    for workload, results in workloads.items():
        parts = defaultdict(list, {f"**{workload}**": results})
        for result in results:
            parts[operator_of(result["problem"])].append(result)
        for name, rows in parts.items():
            means = (_mean([r for r, _ in _ratios(rows, *pair)]) for pair in columns.values())
            yield [name, str(len(rows)), *means, _mean([m for r in rows if (m := r["miopen"])])]


def _worst_rows(workload: str, results: list[Result]) -> Iterator[str]:
    scatters = [result for result in results if is_scatter(result["problem"])]
    others = [result for result in results if not is_scatter(result["problem"])]
    for title, ratios in {
        "forward, where and masked_fill, over the best peer's": _ratios(others, "hipkiln", "best"),
        "scatters and indexing backward, over the best peer's": _ratios(
            scatters, "hipkiln", "best"
        ),
        "over the deterministic peer's": _ratios(scatters, "hipkiln", "deterministic"),
        "over the baseline's": _ratios(results, "hipkiln", "baseline"),
        "tuned over untuned": _ratios(results, "tuned", "hipkiln"),
        "tuned over the fastest choice's": _ratios(results, "tuned", "fastest"),
        "retuned over the fastest choice's": _ratios(results, "retuned", "fastest"),
    }.items():
        if ratios:
            yield f"\nThe longest times of {workload}, {title}:"
        for ratio, row in ratios[:WORST_ROWS]:
            yield f"  {ratio:5.2f}  {row['problem']}  # indices={row['indices']}"


def summarize(results: list[Result]) -> str:
    workloads: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        workloads[result["workload"]].append(result)
    lines = [f"| {' | '.join(cells)} |" for cells in _table(workloads)]
    for workload, rows in workloads.items():
        if speed_ups := [ratio for ratio, _ in _ratios(rows, "best", "hipkiln")]:
            lines.append(f"\nThe median of {workload} over the best peer: {median(speed_ups):.2f}")
        lines += _worst_rows(workload, rows)
    return "\n".join(lines)

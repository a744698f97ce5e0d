"""Measures how near `hipkiln tune` comes to trying every candidate, and how long it takes."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def tune(command: Path, line: str, *options: str) -> dict[str, Any] | None:
    """None if there is nothing to choose. Each run starts with a cold cache."""
    with tempfile.TemporaryDirectory() as directory:
        variables = {"HIPKILN_CACHE_DIR": directory}
        start = time.monotonic()
        output = subprocess.run(
            [command, "tune", "-", "--out", Path(directory, "tuning.txt"), "--json", *options],
            input=line,
            env={"HIPKILN_KERNEL_PATH": str(ROOT / "examples/kernels"), **os.environ, **variables},
            capture_output=True,
            text=True,
            check=True,
        ).stdout
    tuned = json.loads(output)["tuned"]
    return tuned[0] | {"seconds": time.monotonic() - start} if tuned else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--command", type=Path, default=ROOT / "build/bin/hipkiln")
    arguments = parser.parse_args()

    ratios: dict[str, list[float]] = {"untuned": [], "tuned": []}
    print("| problem | candidates | tried | seconds | untuned / best | tuned / best |")
    for line in arguments.manifest.read_text(encoding="utf-8-sig").splitlines():
        every = tune(arguments.command, line, "--all")
        found = tune(arguments.command, line) if every else None
        if not every or not found:
            continue
        ratios["untuned"].append(found["default"] / every["best"])
        # Times differ between runs, and so only different choices are compared by them.
        is_same = found["choice"] == every["choice"]
        ratios["tuned"].append(1 if is_same else found["best"] / every["best"])
        print(
            f"| {found['problem']} | {len(every['timed'])} | {len(found['timed'])} "
            f"| {found['seconds']:.0f} | {ratios['untuned'][-1]:.2f} | {ratios['tuned'][-1]:.2f} |",
            flush=True,
        )
    for name, values in ratios.items():
        print(f"{name}: {geometric_mean(values):.3f}x the best's time; at worst {max(values):.2f}x")


if __name__ == "__main__":
    main()

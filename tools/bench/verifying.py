#!/usr/bin/env python3
"""Measures what verify=on costs on the host, in time and in memory."""

import argparse
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Each grows with {n}.
PROBLEMS = (
    "rms_norm x=bf16:{n}x4096 weight=bf16:4096",
    "add_rms_norm x=bf16:1x{n}x4096 residual=bf16:1x{n}x4096 weight=bf16:4096",
    "masked_softmax x=f16:1x4x{n}x1024 mask=bool:1x{n}x1024",
    "rotary q=bf16:{n}x32x128 k=bf16:{n}x8x128 position=i64:{n} cos=f32:512x64 sin=f32:512x64",
    "int4_gemv weight=u8:{n}x2048 scale=f16:{n}x32 x=f16:4096",
    "index_select input=f32:1000x4096 index=i64:{n} dim=0",
    "index_select.backward index=i64:{n}00 grad_output=f32:{n}00x32 grad_input=f32:{n}0x32 dim=0",
)


def measure(command: Path, problem: str, verify: str) -> tuple[float, float]:
    """The milliseconds of a call, and the process's peak MiB."""
    words = [str(command), "run", "--device", "host", "--json", problem]
    variables = {"HIPKILN_VERIFY": verify, "HIPKILN_KERNEL_PATH": str(ROOT / "examples/kernels")}
    environment = os.environ | variables
    timed = json.loads(subprocess.check_output([*words, "--time"], env=environment))
    # The kernels are cached by now, so no compiler adds to the peak.
    with subprocess.Popen(words, env=environment, stdout=subprocess.DEVNULL) as process:
        peak = os.wait4(process.pid, 0)[2].ru_maxrss
    return timed["microseconds"] / 1e3, peak / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, default=ROOT / "build/bin/hipkiln")
    parser.add_argument("--rows", type=int, nargs="+", default=[64, 640])
    arguments = parser.parse_args()
    print("| problem | rows | plain ms | checked ms | ratio | plain MiB | checked MiB |")
    for problem in PROBLEMS:
        for rows in arguments.rows:
            plain, plain_peak = measure(arguments.command, problem.format(n=rows), "off")
            checked, peak = measure(arguments.command, problem.format(n=rows), "on")
            print(
                f"| {problem.split()[0]} | {rows} | {plain:.1f} | {checked:.1f} "
                f"| {checked / plain:.1f} | {plain_peak:.0f} | {peak:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

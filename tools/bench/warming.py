"""Times cold compiles and `hipkiln warm` for an AMD target. It needs no GPU."""

import argparse
import ctypes
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from ctypes import byref, c_char_p, c_void_p
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKLOADS = [HERE / "workloads" / name for name in ("published.txt", "models.txt")]
EVERY_NTH_PROBLEM = 10


def compile_seconds(hiprtc: ctypes.CDLL, source: str, options: list[str], header: bool) -> float:
    """Without an empty header of that name, hipRTC takes its built-in one."""
    program = c_void_p()
    empty, name = (byref(c_char_p(text)) for text in (b"\n", b"hiprtc_runtime.h"))
    words = (c_char_p * len(options))(*(option.encode() for option in options))
    start = time.perf_counter()
    hiprtc.hiprtcCreateProgram(byref(program), source.encode(), b"k", int(not header), empty, name)
    if hiprtc.hiprtcCompileProgram(program, len(options), words) != 0:
        raise RuntimeError("hipRTC failed")
    return time.perf_counter() - start


def measure_header(hipkiln: Path, target: str, hiprtc: ctypes.CDLL) -> None:
    lines = [line.partition("#")[0] for path in WORKLOADS for line in path.read_text().splitlines()]
    pairs = []
    for problem in [line for line in lines if line][::EVERY_NTH_PROBLEM]:
        text = subprocess.check_output([hipkiln, "source", problem, "--target", target], text=True)
        heading, *sources = re.split(r"^(?=#define KILN_OFFSET )", text, flags=re.MULTILINE)
        options = heading.partition("\n// with ")[2].split()
        pairs += [[compile_seconds(hiprtc, s, options, h) for h in (False, True)] for s in sources]
    ours, built_in = (1000 * statistics.geometric_mean(side) for side in zip(*pairs, strict=True))
    print(f"a cold compile, over {len(pairs)} kernels: {ours:.0f} ms; ", end="")
    print(f"with the built-in header {built_in:.0f} ms, {built_in / ours:.2f} times as long")


def measure_warming(hipkiln: Path, target: str, jobs: int) -> None:
    with tempfile.TemporaryDirectory() as cache:
        for run in ("cold", "again"):
            start = time.perf_counter()
            summary = subprocess.check_output(
                [hipkiln, "warm", "--json", "--target", target, f"-j{jobs}", *WORKLOADS],
                env=os.environ | {"HIPKILN_CACHE_DIR": cache, "HIPKILN_CACHE_PATH": ""},
            )
            seconds = time.perf_counter() - start
            print(
                f"warm -j{jobs}, {run}: {seconds:.2f} s, {json.loads(summary)['compiled']} compiled"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hiprtc", help="the library that `hipkiln info` names")
    parser.add_argument("--target", default="gfx90a")
    parser.add_argument("--hipkiln", type=Path, default=HERE / "../../build/bin/hipkiln")
    arguments = parser.parse_args()
    measure_header(arguments.hipkiln, arguments.target, ctypes.CDLL(arguments.hiprtc))
    for jobs in (1, 2):
        measure_warming(arguments.hipkiln, arguments.target, jobs)


if __name__ == "__main__":
    main()

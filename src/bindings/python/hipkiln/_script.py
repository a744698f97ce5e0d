"""python -m hipkiln.torch SCRIPT"""

import argparse
import runpy
import sys
from pathlib import Path

import torch

from ._switch import enable


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m hipkiln.torch",
        usage="%(prog)s [--device {cuda,cpu}] SCRIPT [ARGUMENT ...]",
        description="Runs a script with hipkiln's kernels under PyTorch's own functions.",
    )
    # Asking whether there is a GPU would start its driver before the script has chosen one.
    default = "cuda" if torch.backends.cuda.is_built() else "cpu"
    parser.add_argument("--device", choices=["cuda", "cpu"], default=default, help=f"[{default}]")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.command:
        parser.error("the script is missing")
    script = Path(options.command[0])
    if not script.exists():
        parser.error(f"there is no file {script}")
    try:
        enable(options.device)
    except (RuntimeError, OSError) as error:
        sys.exit(f"hipkiln: {error}")
    sys.argv = options.command
    sys.path[0] = str(script.resolve().parent)
    runpy.run_path(options.command[0], run_name="__main__")

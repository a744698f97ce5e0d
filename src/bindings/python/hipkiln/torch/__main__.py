"""Runs a program, and every Python process that it starts, with enable()."""

import argparse
import os
import runpy
import site
import sys
from pathlib import Path

from .. import _startup, check
from ._switch import default_device, enable


def _enable_in_children(device: str) -> None:
    os.environ[_startup.VARIABLE] = device
    startup = Path(_startup.__file__).parent
    if not any(startup.parents[1] == Path(folder) for folder in site.getsitepackages()):
        folders = (str(startup), os.environ.get("PYTHONPATH"))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m hipkiln.torch",
        usage="%(prog)s [--device {cuda,cpu}] (SCRIPT | -m MODULE) [ARGUMENT ...]",
        description=__doc__,
    )
    default = default_device()
    parser.add_argument("--device", choices=["cuda", "cpu"], default=default, help=f"[{default}]")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="as python's own")
    parser.add_argument("script", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    # argparse ends the first list at "--", which belongs to the program.
    command = (options.module or []) + options.script
    if not command:
        parser.error("the script or the module is missing")
    if not options.module and not Path(command[0]).exists():
        parser.error(f"there is no file {command[0]}")
    try:
        enable(options.device)
    except RuntimeError as error:
        sys.exit(f"hipkiln: {error}")
    _enable_in_children(options.device)

    sys.argv = command
    try:
        if options.module:
            runpy.run_module(command[0], run_name="__main__", alter_sys=True)
        else:
            sys.path[0] = str(Path(command[0]).resolve().parent)
            runpy.run_path(command[0], run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    check()  # Nothing may have waited for the last kernels.


if __name__ == "__main__":
    main()

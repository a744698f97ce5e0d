"""The hipkiln command, with the compiler that the package itself would use."""

import importlib.util
import os
import signal
import sys
from pathlib import Path

from ._startup import VARIABLE


def main() -> None:
    os.environ.pop(VARIABLE, None)  # PyTorch is imported here only for its libraries.
    if sys.argv[1:2] != ["cache"] and importlib.util.find_spec("torch"):
        from ._libraries import library_path

        os.environ["HIPKILN_LIBRARY_PATH"] = ":".join(library_path())
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "hipkiln", ["hipkiln", *sys.argv[1:]])


if __name__ == "__main__":
    main()

"""Runtime-compiled GPU kernels. The functions that launch them are in `hipkiln.torch`."""

import importlib
from types import ModuleType

from ._native import ProblemError
from ._native import version as __version__

__all__ = ["ProblemError", "__version__", "check"]


def check() -> None:
    """Waits for all launched work, and raises IndexError if any has met an index out of range."""
    from ._runtime import check_devices

    check_devices()


def __getattr__(name: str) -> ModuleType:
    # Importing PyTorch takes seconds, which the command does not always need to spend.
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

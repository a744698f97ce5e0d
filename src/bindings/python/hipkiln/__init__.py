"""Runtime-compiled GPU kernels. The functions that launch them are in `hipkiln.torch`."""

import atexit
import importlib
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING

from . import _native
from ._native import ProblemError
from ._native import version as __version__

if TYPE_CHECKING:
    from torch import device as Device

__all__ = ["ProblemError", "__version__", "check", "counters", "properties", "set_log_callback"]


def check() -> None:
    """Waits for all launched work, and raises IndexError if any has met an index out of range."""
    from .torch._runtime import check_devices

    check_devices()


def counters(device: "Device | str") -> dict[str, float]:
    """How the context of a device, such as "cuda:0", has come by its kernels."""
    from .torch._runtime import context_named

    return context_named(device).counters()


def properties(device: "Device | str") -> dict[str, str]:
    """The device, model, target, compiler and worker of that context."""
    from .torch._runtime import context_named

    return context_named(device).properties()


def set_log_callback(callback: Callable[[str, str], object] | None) -> None:
    """Sends the log to callback(level, message), on any thread, in place of stderr."""
    if callback is not None and not callable(callback):
        raise TypeError(f"the log callback must be callable or None, not {callback!r}")
    _native.set_log_callback(callback)


# It runs after the contexts have closed, and before Python can no longer be called.
atexit.register(set_log_callback, None)


def __getattr__(name: str) -> ModuleType:
    # Importing PyTorch takes seconds, which the command does not always need to spend.
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

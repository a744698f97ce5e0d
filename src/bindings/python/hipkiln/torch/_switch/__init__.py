"""Puts the kernels under PyTorch's own functions, and takes them out again."""

import atexit
import threading
from collections import Counter
from contextlib import AbstractContextManager, ExitStack

import torch
from torch._compile import _disable_dynamo
from torch.torch_version import TorchVersion

from ... import _native
from .. import _runtime
from .._compiler.inductor import set_device_types
from .._formulas.launch import served
from .build import built_library

_OLDEST_PYTORCH = "2.9"

_lock = threading.Lock()
_switch: _native.Switch | None = None
_enabled: set[str] = set()


def _load() -> _native.Switch:
    if TorchVersion(torch.__version__) < f"{_OLDEST_PYTORCH}.dev0":
        raise RuntimeError(
            f"enable() needs PyTorch {_OLDEST_PYTORCH} or later, but this is {torch.__version__}"
        )
    # Its first call may come from a frame that torch.compile watches.
    context_of = _disable_dynamo(lambda name: _runtime.context_of(torch.device(name)))
    switch = _native.load_switch(built_library(), context_of)
    _runtime.before_closing.append(switch.release_contexts)
    atexit.register(disable)  # Or a later call would open a context while Python ends.
    return switch


def _kind_of(device: torch.device | str) -> str:
    kind = torch.device(device).type
    if kind not in ("cuda", "cpu"):
        raise _native.ProblemError(f"hipkiln serves cuda and cpu, not {kind}")
    return kind


def _set(kind: str, on: bool, undo: ExitStack | None = None) -> None:
    global _switch
    with _lock:
        if on == (kind in _enabled):
            return
        _switch = _switch or _load()
        _switch.set(kind, on)
        _enabled.symmetric_difference_update({kind})
        set_device_types(_enabled)
    if undo is not None:
        undo.callback(_set, kind, not on)


def default_device() -> str:
    # Asking whether there is a GPU would start its driver before the program has chosen one.
    return "cuda" if torch.backends.cuda.is_built() else "cpu"


def enable(device: torch.device | str = "cuda") -> AbstractContextManager[object]:
    """Runs PyTorch's own indexing and masking on our kernels, on every device of that type.

    It holds for all threads, until `disable` or the end of a `with` on the result.
    """
    kind = _kind_of(device)
    if kind == "cuda" and not torch.backends.cuda.is_built():
        raise RuntimeError(f"PyTorch {torch.__version__} is built for neither CUDA nor ROCm")
    undo = ExitStack()
    _set(kind, True, undo)
    return undo


def disable() -> AbstractContextManager[object]:
    """Gives PyTorch its kernels back, until `enable` or the end of a `with` on the result."""
    undo = ExitStack()
    for kind in tuple(_enabled):
        _set(kind, False, undo)
    return undo


def is_enabled(device: torch.device | str | None = None) -> bool:
    """Whether the switch is on for that type of device, or by default for any."""
    return bool(_enabled) if device is None else _kind_of(device) in _enabled


def stats() -> dict[str, dict[str, int]]:
    """Each operator's calls since the process began: "served", and "passed" to PyTorch's kernel."""
    counts = {"served": {}, "passed": {}} if _switch is None else _switch.stats()
    return counts | {"served": dict(Counter(counts["served"]) + served)}

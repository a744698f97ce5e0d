"""Puts the kernels under PyTorch's own functions, and takes them out again."""

import atexit
import threading
from contextlib import AbstractContextManager, ExitStack

import torch
from torch._compile import _disable_dynamo
from torch.torch_version import TorchVersion

from . import _native, _runtime
from ._build import built_library

# The first that hands over the kernel whose place another takes.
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


def enable(device: torch.device | str = "cuda") -> AbstractContextManager[object]:
    """Runs PyTorch's own indexing and masking on our kernels, on every device of that type.

    It holds for all threads, until `disable` or the end of a `with` on the result.
    """
    global _switch
    kind = torch.device(device).type
    if kind not in ("cuda", "cpu"):
        raise _native.ProblemError(f"hipkiln serves cuda and cpu, not {kind}")
    if kind == "cuda" and not torch.backends.cuda.is_built():
        raise RuntimeError(f"PyTorch {torch.__version__} is built for neither CUDA nor ROCm")
    undo = ExitStack()
    with _lock:
        _switch = _switch or _load()
        if kind not in _enabled:
            _switch.enable(kind)
            _enabled.add(kind)
            undo.callback(_disable, kind)
    return undo


def _disable(kind: str) -> None:
    with _lock:
        if _switch is not None:
            _switch.disable(kind)
        _enabled.discard(kind)


def disable() -> None:
    """Gives PyTorch its kernels back."""
    for kind in tuple(_enabled):
        _disable(kind)


def stats() -> dict[str, dict[str, int]]:
    """Each operator's calls since the process began: "served", and "passed" to PyTorch's kernel."""
    return {"served": {}, "passed": {}} if _switch is None else _switch.stats()

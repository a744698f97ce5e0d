"""The contexts and plans of this process."""

import atexit
import os
import threading
from collections.abc import Callable, Hashable
from multiprocessing.util import Finalize
from typing import Any, TypeVar

import torch
from torch import Tensor

from .._libraries import library_path
from .._native import Context, Plan, ProblemError

_MOST_CALLS = 4096
_AnyCall = TypeVar("_AnyCall")

_lock = threading.Lock()
_contexts: dict[torch.device, Context] = {}
calls: dict[Hashable, Any] = {}
before_closing: list[Callable[[], None]] = []  # Each lets go of the contexts that it shares.


def context_of(device: torch.device) -> Context:
    if device.type not in ("cpu", "cuda"):
        raise ProblemError(f"hipkiln takes tensors on cpu or cuda, not {device}")
    with _lock:
        if device not in _contexts:
            name = "host" if device.type == "cpu" else f"gpu:{device.index}"
            _contexts[device] = Context(name, library_path())
            Finalize(None, _close, exitpriority=0)  # A worker process skips atexit.
        return _contexts[device]


def context_named(name: torch.device | str) -> Context:
    """A name without an index means the current device, as it does for a new tensor."""
    return context_of(torch.empty(0, device=name).device)


class Launch:
    """Launches a plan on its device's current stream, with a workspace from PyTorch's allocator."""

    def __init__(self, plan: Plan, device: torch.device) -> None:
        self._plan = plan
        self._workspace_size = plan.workspace_size
        self._device = device
        self._gpu = device.index if device.type == "cuda" else None

    def __call__(self, tensors: tuple[Tensor, ...], scalars: dict[str, Any] | None = None) -> None:
        """`scalars` are those of a kernel or a formula, which may change at each launch."""
        # torch.cuda.current_stream would build an object, at the cost of a launch.
        stream = 0 if self._gpu is None else torch._C._cuda_getCurrentRawStream(self._gpu)
        size = self._workspace_size
        workspace = torch.empty(size, dtype=torch.uint8, device=self._device) if size else None
        self._plan.launch(tensors, workspace, stream, scalars)


def remember(key: Hashable, call: _AnyCall) -> _AnyCall:
    if len(calls) >= _MOST_CALLS:
        calls.clear()
    calls[key] = call
    return call


def check_devices() -> None:
    for device, context in list(_contexts.items()):
        try:
            if device.type == "cuda":
                torch.cuda.synchronize(device)
        finally:
            context.poll()  # If a bad index has stopped the GPU, this names it.


@atexit.register
def _close() -> None:
    """Closing logs any bad index that was never collected."""
    for release in before_closing:
        release()
    calls.clear()
    _contexts.clear()


def _start_afresh() -> None:
    global _lock
    _lock = threading.Lock()
    _close()


os.register_at_fork(after_in_child=_start_afresh)

"""hipkiln through its C interface, so that the benchmark needs no Python package built."""

import ctypes
import os
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch

BUILT = Path(__file__).resolve().parents[2] / "build/lib/libhipkiln.so"

# The peers have no launch overlap.
AS_TIMED = {"HIPKILN_JIT": "blocking", "HIPKILN_LAUNCH_OVERLAP": "off"}


@dataclass(frozen=True)
class Setup:
    """One way to run the library. It uses variables, since an older build refuses new options."""

    library: Path
    variables: Mapping[str, str] = field(default_factory=AS_TIMED.copy)

    def changed(self, **variables: str) -> "Setup":
        return Setup(self.library, {**self.variables, **variables})


class Context:
    def __init__(self, setup: Setup) -> None:
        self.api = ctypes.CDLL(str(setup.library))
        self.api.hipkiln_last_error.restype = c_char_p
        self.api.hipkiln_plan_problem.restype = c_char_p
        self.api.hipkiln_workspace_size.restype = c_size_t
        self.handle = c_void_p()
        with patch.dict(os.environ, setup.variables):
            self.check(self.api.hipkiln_open(b"gpu", byref(self.handle)))

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.api.hipkiln_last_error().decode())


class Plan:
    def __init__(self, context: Context, problem: str) -> None:
        self._context = context
        self._handle = c_void_p()
        api = context.api
        context.check(api.hipkiln_prepare(context.handle, problem.encode(), byref(self._handle)))
        self.problem: str = api.hipkiln_plan_problem(self._handle).decode()
        self.workspace_size: int = api.hipkiln_workspace_size(self._handle)

    def __del__(self) -> None:
        self._context.api.hipkiln_release(self._handle)

    def bound_to(self, tensors: Sequence[torch.Tensor]) -> Callable[[], None]:
        """A launch on these, with a workspace of its own."""
        return partial(
            self._launch, tensors, tensors[0].new_empty(self.workspace_size, dtype=torch.uint8)
        )

    def _launch(self, tensors: Sequence[torch.Tensor], workspace: torch.Tensor) -> None:
        self._context.check(
            self._context.api.hipkiln_launch(
                self._handle,
                (c_void_p * len(tensors))(*(tensor.data_ptr() for tensor in tensors)),
                c_size_t(len(tensors)),
                c_void_p(workspace.data_ptr()),
                c_void_p(torch.cuda.current_stream().cuda_stream),
            )
        )

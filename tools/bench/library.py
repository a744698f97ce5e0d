"""hipkiln through its C interface, so that the benchmark needs no Python package built."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

import torch


class Context:
    def __init__(self, library: Path, *options: str) -> None:
        self.api = ctypes.CDLL(str(library))
        self.api.hipkiln_last_error.restype = c_char_p
        self.api.hipkiln_plan_problem.restype = c_char_p
        self.api.hipkiln_workspace_size.restype = c_size_t
        self.handle = c_void_p()
        listed = (c_char_p * (len(options) + 1))(*(option.encode() for option in options))
        self.check(self.api.hipkiln_open_with_options(b"gpu", listed, byref(self.handle)))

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
        self._workspace = torch.empty(self.workspace_size, dtype=torch.uint8, device="cuda")

    def __del__(self) -> None:
        self._context.api.hipkiln_release(self._handle)

    def launch(self, tensors: Sequence[torch.Tensor]) -> None:
        self._context.check(
            self._context.api.hipkiln_launch(
                self._handle,
                (c_void_p * len(tensors))(*(tensor.data_ptr() for tensor in tensors)),
                c_size_t(len(tensors)),
                c_void_p(self._workspace.data_ptr()),
                c_void_p(torch.cuda.current_stream().cuda_stream),
            )
        )

"""HIPKILN_ENABLE, which calls enable() in each process once that has imported PyTorch.

Python runs hipkiln.pth at its start, and that calls `enable_with_torch`.
"""

import importlib
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

VARIABLE = "HIPKILN_ENABLE"


def _enable() -> None:
    given = os.environ.get(VARIABLE, "")
    value = given.strip().lower()
    if value in ("", "0", "off"):
        return
    if value not in ("1", "on", "cuda", "cpu"):
        raise ValueError(f"{VARIABLE} is {given!r}, and not one of on, off, 1, 0, cuda, cpu")
    switch = importlib.import_module("hipkiln.torch._switch")
    switch.enable(value if value in ("cuda", "cpu") else switch.default_device())


class _TorchFinder:
    """Finds PyTorch as usual, with a loader that goes on to enable."""

    _is_searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "torch" or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_enable(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                _enable()

        spec.loader.exec_module = execute_and_enable  # type: ignore[method-assign]
        return spec


def enable_with_torch() -> None:
    if "torch" in sys.modules:
        _enable()
    elif not any(isinstance(finder, _TorchFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _TorchFinder())

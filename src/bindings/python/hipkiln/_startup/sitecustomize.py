"""Stands in for hipkiln.pth, which Python does not read on PYTHONPATH. The launcher sets it up."""

import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from hipkiln._startup import enable_with_torch

enable_with_torch()

# The module of this name that this one hides must still run.
_others = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
if (_hidden := PathFinder.find_spec(__name__, _others)) and _hidden.loader:
    sys.modules[__name__] = importlib.util.module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules[__name__])

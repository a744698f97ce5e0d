"""Finds the compiler that goes with this PyTorch."""

import os
import re
from pathlib import Path

import torch


def library_path() -> list[str]:
    """Where PyTorch has loaded GPU libraries from, then what the user gave, then its own."""
    mapped = Path("/proc/self/maps").read_text(errors="surrogateescape")
    loaded = re.findall(r" (/.*)/lib(?:hiprtc|amdhip64|nvrtc)\.so[^/\n]*$", mapped, re.MULTILINE)
    given = os.environ.get("HIPKILN_LIBRARY_PATH", "").split(":")
    package = Path(torch.__file__).parent
    bundled = [package / "lib", *package.parent.glob("nvidia/*/lib")]
    return [name for name in dict.fromkeys([*loaded, *given, *map(str, bundled)]) if name]

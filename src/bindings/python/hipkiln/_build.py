"""Builds the sources in aten/ against this PyTorch, once for all processes."""

import fcntl
import hashlib
import os
import platform
import shlex
import subprocess
from pathlib import Path

import torch

from . import _native

_PACKAGE = Path(_native.__file__).parent
_FLAGS = ("-std=c++20", "-O2", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden", "-w")


def _directory() -> Path:
    """Beside PyTorch's other extensions."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    return Path(os.environ.get("TORCH_EXTENSIONS_DIR") or caches / "torch_extensions") / "hipkiln"


def _digest() -> str:
    """It holds no path, so a build serves wherever the same packages are installed."""
    versions = (torch.__version__, torch.version.git_version, torch.version.cuda, torch.version.hip)
    digest = hashlib.sha256(repr((*versions, platform.machine(), _FLAGS)).encode())
    for folder in ("aten", "include/hipkiln"):
        for source in sorted((_PACKAGE / folder).iterdir()):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:24]


def _compile(output: Path) -> None:
    from torch.utils import cpp_extension  # It is slow to import.

    compiler = shlex.split(os.environ.get("CXX") or "c++")
    abi = f"-D_GLIBCXX_USE_CXX11_ABI={torch.compiled_with_cxx11_abi():d}"
    command = [*compiler, *_FLAGS, abi, f"-I{_PACKAGE / 'include'}"]
    command += [f"-I{path}" for path in cpp_extension.include_paths()]
    # They are one unit, because most of the time goes to PyTorch's headers.
    for source in sorted(_PACKAGE.glob("aten/*.cpp")):
        command += ["-include", str(source)]
    command += ["-x", "c++", os.devnull, "-x", "none", "-o", str(output)]
    # All of these are loaded before it is, and are then found by name. libtorch brings the GPU's.
    command += [f"-L{path}" for path in cpp_extension.library_paths()]
    command += ["-Wl,--no-as-needed", "-lc10", "-ltorch_cpu", "-ltorch", _native.__file__]
    try:
        subprocess.run(command, check=True, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise RuntimeError(
            f"enable() needs a C++20 compiler once, but {compiler[0]} cannot be run "
            f"({error.strerror}); install g++, or set CXX"
        ) from None
    except subprocess.CalledProcessError as error:
        raise RuntimeError(
            f"{compiler[0]} cannot build hipkiln's part for PyTorch {torch.__version__}; it takes "
            f"a C++20 compiler, which CXX may name:\n{error.stderr[:4000]}"
        ) from None


def built_library() -> Path:
    library = _directory() / f"aten-{_digest()}.so"
    if library.exists():
        return library
    library.parent.mkdir(parents=True, exist_ok=True)
    # The lock dies with its process, and a library appears whole or not at all.
    with library.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            unfinished = library.with_suffix(f".{os.urandom(8).hex()}.part")
            _compile(unfinished)
            unfinished.replace(library)
    return library

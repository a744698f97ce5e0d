"""Builds the sources in aten/ against this PyTorch, once for all processes."""

import fcntl
import hashlib
import os
import platform
import shlex
import subprocess
import sysconfig
from pathlib import Path

import torch

from ... import _native

_SOURCES = Path(__file__).parent / "aten"
_HEADERS = Path(_native.__file__).parent / "include"
_FLAGS = ("-std=c++20", "-O2", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden", "-w")


def _directory() -> Path:
    """Beside PyTorch's other extensions."""
    caches = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache")  # noqa: PTH111
    return Path(os.environ.get("TORCH_EXTENSIONS_DIR") or f"{caches}/torch_extensions") / "hipkiln"


def _digest() -> str:
    """It holds no path, so a build serves wherever the same packages are installed."""
    versions = (torch.__version__, torch.version.git_version, torch.version.cuda, torch.version.hip)
    digest = hashlib.sha256(repr((*versions, platform.machine(), _FLAGS)).encode())
    for folder in (_SOURCES, _HEADERS / "hipkiln"):
        for source in sorted(folder.iterdir()):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:24]


def _compiler() -> list[str]:
    """CXX often names a GPU's compiler, which would take these sources for kernels."""
    words = shlex.split(os.environ.get("CXX", ""))
    for_gpus = any(Path(word).name.startswith(("hipcc", "nvcc")) for word in words)
    return words if words and not for_gpus else ["c++"]


def _compile(output: Path) -> None:
    compiler, pytorch = _compiler(), Path(torch.__file__).parent
    abi = f"-D_GLIBCXX_USE_CXX11_ABI={torch.compiled_with_cxx11_abi():d}"
    command = [*compiler, *_FLAGS, abi, f"-I{_HEADERS}", f"-I{pytorch / 'include'}"]
    command += ["-idirafter", f"{sysconfig.get_config_var('prefix')}/include"]  # As in conda.
    # They are one unit, because most of the time goes to PyTorch's headers.
    for source in sorted(_SOURCES.glob("*.cpp")):
        command += ["-include", str(source)]
    command += ["-x", "c++", os.devnull, "-x", "none", "-o", str(output), f"-L{pytorch / 'lib'}"]
    # All of these are loaded before it is, and are then found by name. libtorch brings the GPU's.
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


def _is_whole(library: Path) -> bool:
    """A library ends with its own checksum, since loading a damaged one would be a crash."""
    data = library.read_bytes() if library.exists() else b""
    return data[-32:] == hashlib.sha256(data[:-32]).digest()


def _build_once(library: Path) -> None:
    library.parent.mkdir(parents=True, exist_ok=True)
    # The lock dies with its process, and a library appears whole or not at all.
    with library.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _is_whole(library):
            unfinished = library.with_suffix(f".{os.urandom(8).hex()}.part")
            _compile(unfinished)
            built = unfinished.read_bytes()
            unfinished.write_bytes(built + hashlib.sha256(built).digest())
            unfinished.replace(library)


def built_library() -> Path:
    library = _directory() / f"aten-{_digest()}.so"
    try:
        if not _is_whole(library):
            _build_once(library)
    except OSError as error:
        raise RuntimeError(
            f"enable() cannot keep its library in {library.parent} ({error.strerror}); "
            "set TORCH_EXTENSIONS_DIR to a directory that you can write"
        ) from None
    return library

"""What enable() needs before it works: the part that it builds, and the command for scripts."""

import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from hipkiln import _build
from support import python


def test_eight_ranks_build_once(tmp_path, monkeypatch):
    compiler = tmp_path / "a compiler"
    compiler.write_text(
        "#!/bin/sh\n"
        'echo ran >>"$0.log"; while [ "$1" != -o ]; do shift; done\n'
        f'echo half >"$2"; sleep 1; cp {shlex.quote(str(_build.built_library()))} "$2"\n'
    )
    compiler.chmod(0o755)
    size = _build.built_library().stat().st_size
    monkeypatch.setenv("CXX", shlex.quote(str(compiler)))
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path / "new $(folder)"))
    # Each opens the lock for itself, so threads contend for it as processes do.
    with ThreadPoolExecutor(8) as ranks:
        sizes = set(ranks.map(lambda _: _build.built_library().stat().st_size, range(8)))
    assert sizes == {size}
    assert (tmp_path / "a compiler.log").read_text() == "ran\n"
    compiler.unlink()
    assert python("kiln.enable('cpu')").returncode == 0


@pytest.mark.parametrize(
    ("compiler", "cause"), [("absent++", r"absent\+\+ cannot be run"), ("false", "cannot build")]
)
def test_a_compiler_that_fails_is_named(compiler, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path))
    with pytest.raises(RuntimeError, match=cause):
        _build.built_library()
    assert not list(tmp_path.rglob("*.so"))


def test_too_old_a_pytorch_is_named():
    ended = python("torch.__version__ = '2.8.1+rocm6.4'; kiln.enable('cpu')")
    assert "needs PyTorch 2.9 or later, but this is 2.8.1" in ended.stderr


def test_the_command_runs_a_script_as_python_would(tmp_path):
    device = "cuda" if torch.backends.cuda.is_built() else "cpu"
    (tmp_path / "beside.py").write_text("STATUS = 3")
    (tmp_path / "train.py").write_text(
        "import sys, torch, beside, hipkiln\n"
        f"torch.ones(2, device='{device}')[torch.tensor([7])].item()\n"
        "print(__name__, sys.argv[1:], hipkiln.torch.stats()['served'])\n"
        "sys.exit(beside.STATUS)"
    )
    command = [
        sys.executable,
        "-m",
        "hipkiln.torch",
        tmp_path / "train.py",
        "--device",
        "a b",
        "-h",
    ]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.stdout == "__main__ ['--device', 'a b', '-h'] {'index': 1}\n"
    assert "never collected: index 7" in ended.stderr
    assert ended.returncode == 3

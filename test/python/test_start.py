"""What enable() needs before it works: the part that it builds, and the command for scripts."""

import mmap
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from hipkiln._libraries import library_path
from hipkiln.torch._switch import build
from support import python


def test_eight_ranks_build_once(tmp_path, monkeypatch):
    compiler = tmp_path / "a compiler"
    compiler.write_text(
        "#!/bin/sh\n"
        'echo ran >>"$0.log"; while [ "$1" != -o ]; do shift; done\n'
        f'echo half >"$2"; sleep 1; cp {shlex.quote(str(build.built_library()))} "$2"\n'
    )
    compiler.chmod(0o755)
    size = build.built_library().stat().st_size + 32  # The copy gets a second checksum.
    monkeypatch.setenv("CXX", shlex.quote(str(compiler)))
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path / "new $(folder)"))
    # Each opens the lock for itself, so threads contend for it as processes do.
    with ThreadPoolExecutor(8) as ranks:
        sizes = set(ranks.map(lambda _: build.built_library().stat().st_size, range(8)))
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
        build.built_library()
    assert not list(tmp_path.rglob("*.so"))


@pytest.fixture
def quick_compiler(tmp_path, monkeypatch):
    """A c++ that copies the library which is built already, into a directory of this test's."""
    compiler = tmp_path / "c++"
    compiler.write_text(
        '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\n'
        f'cp {shlex.quote(str(build.built_library()))} "$2"\n'
    )
    compiler.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)


@pytest.mark.usefixtures("quick_compiler")
def test_it_builds_with_no_setuptools_and_a_gpus_compiler_in_cxx():
    program = "import sys; sys.modules['setuptools'] = None; kiln.enable('cpu')"
    ended = python(program, CXX="/opt/rocm/bin/hipcc")
    assert ended.returncode == 0, ended.stderr


@pytest.mark.usefixtures("quick_compiler")
@pytest.mark.parametrize("length", [0, 5000])
def test_a_truncated_library_is_built_again(length):
    library = build.built_library()
    whole = library.read_bytes()
    library.write_bytes(whole[:length])
    assert build.built_library().read_bytes() == whole


def test_a_directory_that_cannot_be_written_is_named_with_the_mend(monkeypatch):
    monkeypatch.delenv("TORCH_EXTENSIONS_DIR", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", "/proc/home")
    with pytest.raises(RuntimeError, match=r"/proc/home/\.cache.*set TORCH_EXTENSIONS_DIR"):
        build.built_library()


def test_a_loaded_compiler_is_found_under_any_version(tmp_path):
    library = tmp_path / "libhiprtc.so.6.3.42134-9a63ab0"
    library.write_bytes(b"mapped")
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ):
        assert str(tmp_path) in library_path()


def test_too_old_a_pytorch_is_named():
    ended = python("torch.__version__ = '2.8.1+rocm6.4'; kiln.enable('cpu')")
    assert "needs PyTorch 2.9 or later, but this is 2.8.1" in ended.stderr


def run_python(*words, folder=None, **variables):
    command = [sys.executable, *words]
    return subprocess.run(
        command, capture_output=True, text=True, cwd=folder, env=os.environ | variables
    )


@pytest.mark.parametrize("program", [["package/train.py"], ["-m", "package.train"]])
def test_the_launcher_runs_a_program_as_python_would(program, tmp_path):
    device = "cuda" if torch.backends.cuda.is_built() else "cpu"
    (tmp_path / "package").mkdir()
    (tmp_path / "package/beside.py").write_text("STATUS = 3")
    (tmp_path / "package/train.py").write_text(
        "import sys, torch, hipkiln\n"
        f"{'from . ' if '-m' in program else ''}import beside\n"
        f"torch.ones(2, device='{device}')[torch.tensor([1])].item()\n"
        "print(__name__, sys.argv[1:], hipkiln.torch.stats()['served'])\n"
        "sys.exit(beside.STATUS)"
    )
    arguments = ["--device", "a b", "-h", "--", "-m"]
    ended = run_python("-m", "hipkiln.torch", *program, *arguments, folder=tmp_path)
    assert ended.stdout == f"__main__ {arguments} {{'index': 1}}\n", ended.stderr
    assert ended.returncode == 3


# Its ranks start as mp.spawn's and as Lightning's do.
RANKS = """
import subprocess, sys, torch

def rank(name):
    torch.ones(2)[torch.tensor([1])]
    print(name, sys.modules["hipkiln.torch"].stats()["served"], flush=True)

if __name__ == "__main__":
    rank(sys.argv[1])
    if sys.argv[1] == "main":
        torch.multiprocessing.spawn(rank)
        subprocess.run([sys.executable, sys.argv[0], "again"], check=True)
"""
ALL_SERVED = [f"{name} {{'index': 1}}" for name in ("main", "0", "again")]


def test_the_launcher_serves_every_rank(tmp_path):
    (tmp_path / "ranks.py").write_text(RANKS)
    ended = run_python("-m", "hipkiln.torch", "--device", "cpu", tmp_path / "ranks.py", "main")
    assert ended.stdout.splitlines() == ALL_SERVED, ended.stderr


def test_the_variable_serves_every_rank(tmp_path):
    (tmp_path / "ranks.py").write_text(RANKS)
    ended = run_python(tmp_path / "ranks.py", "main", HIPKILN_ENABLE="CPU")
    assert ended.stdout.splitlines() == ALL_SERVED, ended.stderr


def test_the_variable_waits_for_pytorch_however_that_is_imported():
    program = (
        "import sys; assert 'torch' not in sys.modules\n"
        "import hipkiln.torch; print(hipkiln.torch.is_enabled())"
    )
    assert run_python("-c", program, HIPKILN_ENABLE="1").stdout == "True\n"
    assert "HIPKILN_ENABLE is 'gpu'" in run_python("-c", program, HIPKILN_ENABLE="gpu").stderr


@pytest.mark.parametrize("api", ["kiln", "torch"])
def test_ctrl_c_ends_a_compile(api, tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec c++ "$@"\nkill -INT "$APPLICATION"; sleep 600\n'
    )
    compiler.chmod(0o700)
    code = f"""
import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["APPLICATION"] = str(os.getpid())
kiln.enable("cpu")
try:
    try:
        {api}.index_select(torch.ones(3), 0, torch.tensor([1]))
    except RuntimeError:
        print("swallowed")
except KeyboardInterrupt:
    print("interrupted")
"""
    result = python(code, HIPKILN_HOST_COMPILER=str(compiler), HIPKILN_CACHE_DIR=str(tmp_path))
    assert result.stdout.endswith("interrupted\n"), result.stderr

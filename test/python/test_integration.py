"""The package among PyTorch's other machinery, and as an installed program."""

import importlib.metadata
import json
import os
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import hipkiln
import hipkiln.torch as kiln
from support import needs_gpu, python


def model(functions, table, index):
    rows = functions.index_select(table, 0, index)
    rows = functions.masked_fill(rows, rows > 1, 0.25)
    rows = functions.where(rows[0] > 0, rows, functions.where(rows < -1, 2, table[0]))
    return functions.gather(rows.t(), 0, index.remainder(3).expand(2, -1)).square().sum()


def loss_and_gradient(function, table, index):
    loss = function(table, index)
    return loss, *torch.autograd.grad(loss, table)


def ours(table, index):
    return model(kiln, table, index) + kiln.gather_nd(table, index[:, None]).sum()


def theirs(table, index):
    return model(torch, table, index) + table[index].sum()


def inputs(device, rows=6, count=9):
    table = torch.randn(rows, 4, device=device, requires_grad=True)
    return table, torch.randint(rows, (count,), device=device)


def test_the_package_has_the_librarys_version():
    assert importlib.metadata.version("hipkiln") == hipkiln.__version__


def test_opcheck(device):
    table, index = inputs(device)
    mask, row = table.detach() > 0, table[0].detach().requires_grad_()
    grad = torch.randn(9, 4, device=device, requires_grad=True)
    samples = {
        "select": (mask.t().contiguous().t(), table, row, False),
        "fill": (table, mask, 0.5),
        "keep": (mask, table, True, [4]),
        "split": (mask, table, [6, 4], [6, 1]),
        "pick": (table, index, "index_select", 0),
        "scatter": (index, grad, "index_select", 0, [6, 4]),
    }
    for name, arguments in samples.items():
        results = torch.library.opcheck(getattr(torch.ops.hipkiln, name).default, arguments)
        assert set(results.values()) == {"SUCCESS"}


def test_compile_takes_the_whole_graph_at_any_size(device):
    compiled = torch.compile(ours, fullgraph=True, dynamic=True)
    for arguments in (inputs(device), inputs(device, 11, 30)):
        results = (loss_and_gradient(function, *arguments) for function in (compiled, theirs))
        torch.testing.assert_close(*results)


def test_deterministic_mode_accepts_every_backward(device):
    arguments = inputs(device, 300, 5000)
    torch.use_deterministic_algorithms(True)
    try:
        first, second = (loss_and_gradient(ours, *arguments)[1] for _ in range(2))
    finally:
        torch.use_deterministic_algorithms(False)
    assert torch.equal(first, second)


@needs_gpu
def test_a_graph_captures_shapes_that_are_new():
    table, index = inputs("cuda", 777, 3001)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = loss_and_gradient(ours, table, index)
    index.random_(777)
    graph.replay()
    expected = loss_and_gradient(theirs, table.detach().requires_grad_(), index)
    torch.testing.assert_close(captured, expected, rtol=1e-4, atol=1e-4)


@needs_gpu
def test_work_goes_on_the_current_stream():
    index = torch.tensor([1], device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        data = torch.zeros(2, device="cuda")
        kiln.gather(data, 0, index)
        torch.cuda._sleep(50_000_000)
        assert kiln.gather(data.add_(5), 0, index).item() == 5
    with pytest.raises(hipkiln.ProblemError, match="index is on cpu"):
        kiln.gather(data, 0, index.cpu())


def test_fx_records_each_function_as_one_node(device):
    def step(table, index):
        rows = kiln.index_select(table, 0, index, bounds="ignore")
        rows = kiln.masked_fill(kiln.where(rows > 0, rows, 2), rows > 1, value=0.25)
        return kiln.index_add(table, 0, index, source=rows)

    traced = torch.fx.symbolic_trace(step)
    assert {kiln.where, kiln.index_add} < {node.target for node in traced.graph.nodes}
    arguments = inputs(device)
    torch.testing.assert_close(traced(*arguments), step(*arguments), rtol=0, atol=0)


def test_functions_that_an_earlier_release_pickled_are_found():
    assert pickle.loads(b"chipkiln._kernel\nkernel\n.") is kiln.kernel
    assert pickle.loads(b"chipkiln._scatters\nindex_add\n.") is kiln.index_add
    assert pickle.dumps(kiln.index_add, 0).startswith(b"chipkiln.torch\nindex_add\n")


def test_a_context_tells_of_its_device_and_its_kernels(device):
    x = torch.ones(5, device=device)
    kiln.masked_fill(x, x > 0, 2)
    counters, properties = hipkiln.counters(device), hipkiln.properties(x.device)
    assert counters["compiles"] + counters["disk_hits"] > 0
    assert properties["device"] == ("host" if device == "cpu" else "gpu:0")


def test_the_log_callback_hears_other_threads_and_the_exit():
    ended = python(
        "import hipkiln, threading\n"
        "hipkiln.set_log_callback(lambda *words: print(threading.get_native_id(), *words))\n"
        "print(threading.get_native_id(), 'main')\n"
        "for _ in range(2): kiln.gather(torch.ones(2), 0, torch.tensor([0]))\n"
        "while hipkiln.counters('cpu')['compiles'] < 2: pass\n"
        "kiln.gather(torch.ones(2), 0, torch.tensor([5]))",
        HIPKILN_JIT="",
        HIPKILN_LOG="debug",
        HIPKILN_BAD_INDEX="report",
        HIPKILN_CACHE_DIR="/dev/null/cache",
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "error never collected: index 5" in ended.stdout
    assert len({line.split()[0] for line in ended.stdout.splitlines()}) == 2


def test_the_package_finds_its_worker():
    worker = hipkiln.properties("cpu")["worker"]
    assert (
        "for the hipkiln library" in subprocess.run(worker, capture_output=True, text=True).stderr
    )


def test_a_forked_worker_opens_its_own_context_and_logs_its_own_bad_index():
    ended = python(
        "import multiprocessing\n"
        "pick = lambda i: print(int(kiln.gather(torch.tensor([7]), 0, torch.tensor([i]))))\n"
        "pick(0)\n"
        "multiprocessing.get_context('fork').Process(target=pick, args=(9,)).start()",
        HIPKILN_BAD_INDEX="report",
    )
    assert ended.stdout.split() == ["7", "0"]
    assert "never collected: index 9" in ended.stderr


def test_a_cache_warmed_by_the_command_serves_the_package(device, tmp_path):
    code = f"x = torch.ones(5, device='{device}'); kiln.masked_fill(x, x > 0, 2)"
    manifest, cache = str(tmp_path / "manifest"), str(tmp_path / "cache")
    assert (
        "compiling is off"
        in python(code, HIPKILN_RECORD=manifest, HIPKILN_JIT="off", HIPKILN_CACHE_DIR=cache).stderr
    )
    command = [sys.executable, "-m", "hipkiln", "warm", manifest, "--json"]
    command += ["--target", "host"] if device == "cpu" else []
    summary = subprocess.check_output(command, env=os.environ | {"HIPKILN_CACHE_DIR": cache})
    assert json.loads(summary)["compiled"] == 1
    assert python(code, HIPKILN_JIT="off", HIPKILN_CACHE_DIR=cache).returncode == 0


def test_the_example_follows_pytorch_and_repeats(device):
    train = runpy.run_path(str(Path(__file__).parents[2] / "examples/train.py"))["train"]
    losses = train(kiln, device)
    assert losses == train(kiln, device)
    assert losses == pytest.approx(train(torch, device), rel=1e-3)
    assert losses[-1] < losses[0] / 10

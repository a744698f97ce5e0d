"""An index out of range. On a GPU it ends the process's work, so each case has a process."""

import subprocess
import sys

import pytest

from support import python

# Each has a lookup of 15 among 10, and must not get past it.
PROGRAMS = {
    "sparse optimizer": """
table = torch.nn.Embedding(10, 4, sparse=True)
table(torch.tensor([15])).sum().backward()
table.weight.grad = table.weight.grad.coalesce()
torch.optim.SGD(table.parameters(), lr=1).step()
table.weight.sum().item()
""",
    "epoch": """
class Data:
    def __getitem__(self, i):
        return torch.tensor([1, 15, 2, 3], device="cpu")[i].item() * torch.ones(2).long()[zero]
zero, table = torch.tensor([0]), torch.ones(10)
for batch in Data():
    table[batch].item()
""",
    "scatter": "torch.zeros(1, 10).scatter_(1, torch.tensor([[15]]), 1).tolist()",
    "function": "kiln.gather(torch.ones(10), 0, torch.tensor([15])).item()",
    "kernel": """
kiln.kernel("probe", '''
#pragma hipkiln output y f32[]
#pragma hipkiln launch blocks=1 threads=1
extern "C" __global__ void probe(const Args a) { a.y() = a.check_index(15, 10); }
''')().item()
""",
}


def run_enabled(program, device, **variables):
    start = f"import hipkiln; kiln.enable('{device}'); torch.set_default_device('{device}')\n"
    return python(start + program, **variables)


def expect_stopped(ended, device):
    assert ended.returncode != 0
    assert "index 15 is outside the allowed range" in ended.stdout + ended.stderr
    assert device != "cpu" or ended.stderr.splitlines()[-1].startswith("IndexError")


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_stops_the_program(name, device):
    expect_stopped(run_enabled(PROGRAMS[name], device), device)


def test_it_stops_pytorchs_functions_whatever_the_variable_says(device):
    expect_stopped(run_enabled(PROGRAMS["scatter"], device, HIPKILN_BAD_INDEX="report"), device)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
@pytest.mark.parametrize(
    "program",
    [
        "torch.nn.functional.one_hot(torch.tensor([1, 15]), 10).tolist()",
        "x, index, graph = torch.ones(10), torch.tensor([0]), torch.cuda.CUDAGraph()\n"
        "with torch.cuda.graph(graph): y = x[index]\n"
        "index.fill_(15); graph.replay(); y.item()",
    ],
    ids=["one_hot", "graph"],
)
def test_a_gpu_fails_as_under_pytorchs_kernels(program, device):
    ended = run_enabled(program, device)
    expect_stopped(ended, device)
    assert "device-side assert" in ended.stderr or "HSA_STATUS_ERROR" in ended.stderr


@pytest.mark.parametrize("ending", ["torch.save(rows, sys.argv[0] + '.pt')", "sys.exit(0)"])
def test_a_job_whose_last_lookup_is_bad_fails(ending, device, tmp_path):
    job = tmp_path / "job.py"
    job.write_text(
        f"import sys, torch\nrows = torch.ones(10, device='{device}')[torch.tensor([15])]\n{ending}"
    )
    command = [sys.executable, "-m", "hipkiln.torch", "--device", device, job]
    expect_stopped(subprocess.run(command, capture_output=True, text=True), device)


def test_a_report_comes_once_and_only_check_raises_index_error(device):
    ended = run_enabled(
        """
x, good, bad = torch.tensor([1.0, 2.0]), torch.tensor([1]), torch.tensor([2])
for collect in (hipkiln.check, lambda: kiln.gather(x, 0, good), lambda: x[good]):
    assert kiln.gather(x, 0, bad).item() == 0
    try:
        collect()
    except Exception as error:
        print(type(error).__name__, str(error).partition(" is outside")[0])
    assert x[good].item() == 2
kiln.gather(x, 0, bad + 3)
""",
        device,
        HIPKILN_BAD_INDEX="report",
    )
    late = "RuntimeError an earlier call was at fault: index 2"
    assert ended.stdout.splitlines() == ["IndexError index 2", late, late], ended.stderr
    assert "never collected: index 5" in ended.stderr

"""A tuning file holds under PyTorch too."""

from support import python

SUM = """
kiln.enable("cpu")
torch.zeros(4, 3).index_add_(0, torch.arange(12) % 4, torch.ones(12, 3))
"""

PICK = """#pragma hipkiln constant pick = 1
#pragma hipkiln tune pick 2 3
#pragma hipkiln output y i32[1]
#pragma hipkiln output sized i32[pick] optional
#pragma hipkiln launch blocks=1 threads=1
__global__ void k(const Args a) { a.y(0) = a.pick; }"""


def test_a_recorded_problem_takes_its_tuned_strategy_under_enable(tmp_path):
    record, tuning = tmp_path / "app.txt", tmp_path / "tuning.txt"
    assert python(SUM, HIPKILN_RECORD=str(record)).returncode == 0
    problem = record.read_text().strip()
    tuning.write_text(f"hipkiln tuning 1\nhost | {problem} | strategy=sorted\n")
    result = python(
        SUM, HIPKILN_TUNING=str(tuning), HIPKILN_LOG="debug", HIPKILN_CACHE_DIR=str(tmp_path)
    )
    assert "ShortSort" in result.stderr


def test_a_kernel_takes_its_tuned_constant_unless_the_call_gives_one(tmp_path):
    tuning = tmp_path / "tuning.txt"
    tuning.write_text("hipkiln tuning 1\nhost | k y=i32:1 | pick=3\n")
    calls = "k(sized=False)[0].item(), k(sized=False, pick=1)[0].item(), len(k()[1])"
    result = python(f"k = kiln.kernel('k', {PICK!r}); print({calls})", HIPKILN_TUNING=str(tuning))
    assert result.stdout.split() == ["3", "1", "1"], result.stderr

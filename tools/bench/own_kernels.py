"""Times the kernels of examples/kernels/ beside PyTorch, and a call from Python beside Triton's."""

import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import hipkiln.torch
from timing import microseconds_of

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/kernels"
CONTENDERS = ("hipkiln", "all dynamic", "eager", "compile")


@dataclass
class Case:
    kernel: str
    label: str
    formula: Callable[..., Any]
    tensors: list[Tensor]
    keywords: dict[str, float] = field(default_factory=dict)


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    total = x + residual
    return torch.rms_norm(total, weight.shape, weight, eps=1e-6), total


def masked_softmax(x: Tensor, mask: Tensor) -> Tensor:
    return (x.float() * 0.125).masked_fill(mask[:, None], -torch.inf).softmax(-1).to(x.dtype)


def rotary(qkv: Tensor, position: Tensor, cos: Tensor, sin: Tensor, heads: int) -> None:
    """q and k are neighbours, so PyTorch may turn them as one view."""
    turned = qkv[:, :heads]
    first, second = turned.float().chunk(2, -1)
    cos, sin = cos[position, None], sin[position, None]
    turned.copy_(torch.cat([first * cos - second * sin, second * cos + first * sin], -1))


def cases() -> Iterator[Case]:
    normal = partial(torch.randn, dtype=torch.bfloat16, device="cuda")
    for rows, n in ((64, 4096), (2048, 2048), (8192, 4096), (4096, 5120), (16384, 8192)):
        tensors = [normal(rows, n), normal(rows, n), normal(n)]
        yield Case("add_rms_norm", f"{rows}x{n}", add_rms_norm, tensors)
    for batch, heads, length in ((32, 12, 512), (8, 16, 1024), (2, 32, 2048), (1, 8, 4096)):
        causal = torch.ones(length, length, dtype=torch.bool, device="cuda").triu(1)
        tensors = [normal(batch, heads, length, length), causal.expand(batch, -1, -1)]
        label = f"{batch}x{heads}x{length}x{length}"
        yield Case("masked_softmax", label, masked_softmax, tensors, {"scale": 0.125})
    for tokens, q, k, size in (
        (64, 32, 8, 128),
        (8192, 32, 8, 128),
        (4096, 64, 8, 128),
        (16384, 12, 12, 64),
    ):
        angles = torch.randn(16384, size // 2, device="cuda")
        position = torch.arange(tokens, device="cuda")
        tensors = [normal(tokens, q + 2 * k, size), position, angles.cos(), angles.sin()]
        yield Case("rotary", f"{tokens}x({q}+{k})x{size}", partial(rotary, heads=q + k), tensors)


def with_every_size_dynamic(source: str) -> str:
    sizes = " ".join(re.findall(r"#pragma hipkiln (?:input|inout|output) .*?\[(.*?)\]", source))
    return (
        f"{source}\n#pragma hipkiln dynamic {' '.join(sorted(set(re.findall('[a-z_]+', sizes))))}\n"
    )


def call_of(case: Case, source: str) -> Callable[..., Any]:
    kernel = hipkiln.torch.kernel(case.kernel, source)
    if not isinstance(case.formula, partial):
        return partial(kernel, **case.keywords)
    heads = case.formula.keywords["heads"]
    q = 2 * heads - case.tensors[0].shape[1]
    return lambda qkv, *rest: kernel(qkv[:, :q], qkv[:, q:heads], *rest)


def result_of(call: Callable[..., Any], tensors: list[Tensor]) -> Any:
    first = tensors[0].clone()
    result = call(first, *tensors[1:])
    return first if result is None else result


def measure(case: Case) -> dict[str, float]:
    source = (EXAMPLES / f"{case.kernel}.hip").read_text()
    torch.compiler.reset()
    calls = (
        call_of(case, source),
        call_of(case, with_every_size_dynamic(source)),
        case.formula,
        torch.compile(case.formula, dynamic=False, fullgraph=True),
    )
    wanted = result_of(case.formula, case.tensors)
    for call in calls[:2]:
        torch.testing.assert_close(result_of(call, case.tensors), wanted)
    size = 2 * case.tensors[0].nbytes
    times = (microseconds_of(partial(call, *case.tensors), size) for call in calls)
    return dict(zip(CONTENDERS, times, strict=True))


def compare_kernels() -> None:
    print("| kernel | bf16 sizes |", *(f"{name} |" for name in CONTENDERS))
    print("| --- " * (2 + len(CONTENDERS)) + "|")
    results: dict[str, list[dict[str, float]]] = {"all": []}
    for case in cases():
        times = measure(case)
        print(
            f"| {case.kernel} | {case.label} |", *(f"{t:.1f} |" for t in times.values()), flush=True
        )
        for name in ("all", case.kernel):
            results.setdefault(name, []).append(times)
    for name, rows in results.items():
        means = (statistics.geometric_mean(t[c] / t["hipkiln"] for t in rows) for c in CONTENDERS)
        print(f"| {name} | time / hipkiln's |", *(f"{mean:.2f} |" for mean in means))


def compare_calls() -> None:
    """Each call allocates its output, and the contenders take turns."""
    from triton_peer import triton_rms_norm

    x, weight = torch.randn(4, 256, device="cuda"), torch.randn(256, device="cuda")
    ours = hipkiln.torch.kernel("rms_norm", (EXAMPLES / "rms_norm.hip").read_text())
    torch.testing.assert_close(ours(x, weight, eps=1e-5), triton_rms_norm(x, weight, 1e-5))
    calls: dict[str, Callable[[int], Tensor]] = {
        "hipkiln": lambda _: ours(x, weight, eps=1e-5),
        "hipkiln, with a new scalar at each call": lambda i: ours(x, weight, eps=1e-5 * i),
        "Triton": lambda _: triton_rms_norm(x, weight, 1e-5),
    }
    rounds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(25):
        for name, call in calls.items():
            start = time.perf_counter()
            for i in range(200):
                call(i)
            torch.cuda.synchronize()
            rounds[name].append((time.perf_counter() - start) * 1e6 / 200)
    for name, times in rounds.items():
        print(f"a call of rms_norm on 4x256 from Python, {name}: {statistics.median(times):.1f} us")


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("the benchmark needs a GPU, and a PyTorch that is built for it")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; microseconds a call\n")
    compare_calls()
    print()
    compare_kernels()


if __name__ == "__main__":
    main()

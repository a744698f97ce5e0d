"""Wall time of formulas from Python, beside the operators that they replace."""

import argparse
import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

import hipkiln.torch
from contenders import Setting, expect_close, heading, peak_mebibytes, seconds_of

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))
from potential import Potential, random_atoms

Gradient = Callable[[], Tensor]


class PlainPotential(Potential):
    """The same model in PyTorch's own operators."""

    @staticmethod
    def squared_distance(p: Tensor, src: Tensor, dst: Tensor) -> Tensor:
        return (p.index_select(0, src) - p.index_select(0, dst)).square().sum(1)

    @staticmethod
    def convolve(fade: Tensor, filter: Tensor, x: Tensor, src: Tensor, dst: Tensor) -> Tensor:
        messages = fade[:, None] * filter * x.index_select(0, src)
        return torch.zeros_like(x).index_add(0, dst, messages)

    def forward(self, kind: Tensor, p: Tensor, src: Tensor, dst: Tensor) -> Tensor:
        return self.forces(kind, p, src, dst)


def small_calls() -> tuple[Gradient, Gradient]:
    """With backward, on 1,000 nodes of 64 and 5,000 edges."""
    x, w = torch.randn(1000, 64, requires_grad=True), torch.randn(5000, requires_grad=True)
    (src, dst), grad = torch.randint(1000, (2, 5000)), torch.randn_like(x)
    propagate = hipkiln.torch.formula("y[dst[e], c] = sum(w[e] * x[src[e], c])")

    def gradient(forward: Callable[[], Tensor]) -> Tensor:
        return torch.autograd.grad(forward(), (x, w), grad)[0]

    return (
        partial(gradient, lambda: torch.zeros_like(x).index_add(0, dst, w[:, None] * x[src])),
        partial(gradient, lambda: propagate(x=x, w=w, src=src, dst=dst, size=1000)),
    )


def potentials(atoms: int) -> tuple[Gradient, Gradient]:
    """The gradient of a loss on forces, with three layers of 128."""
    data = random_atoms(atoms, neighbours=40)
    plain, ours = PlainPotential(128, 3), Potential(128, 3)
    ours.load_state_dict(plain.state_dict())

    def gradient(model: Potential) -> Tensor:
        model.zero_grad()
        model(*data).square().mean().backward()
        return model.embedding.weight.grad  # type: ignore[return-value]

    return partial(gradient, plain), partial(gradient, ours)


def report(name: str, plain: Gradient, ours: Gradient, device: str) -> None:
    expect_close(name, ours(), plain())
    contenders: Mapping[str, tuple[Setting, Callable[[int], object]]] = {
        "eager": (nullcontext, lambda _: plain()),
        "enable()": (partial(hipkiln.torch.enable, device), lambda _: plain()),
        "formulas": (nullcontext, lambda _: ours()),
    }
    for contender, seconds in seconds_of(contenders, device, 0.5).items():
        peak = f", {peak_mebibytes(*contenders[contender])} MiB" if device == "cuda" else ""
        print(f"{name}, {contender}: {1e6 * seconds:.0f} us{peak}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--atoms", type=int, default=16384)
    options = parser.parse_args()
    with torch.device(options.device):
        works = {"a small call": small_calls(), "the potential": potentials(options.atoms)}
    print(heading(options.device))
    for name, (plain, ours) in works.items():
        report(name, plain, ours, options.device)


if __name__ == "__main__":
    main()

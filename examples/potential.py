"""A potential between atoms that trains on forces, and so is differentiated twice."""

from typing import Any

import torch
from torch import Tensor, nn

from hipkiln.torch import formula, sort_index

CUTOFF = 5.0


class Potential(nn.Module):
    """Continuous-filter convolutions, as in SchNet."""

    squared_distance: Any = formula(
        "d2[e] = sum((p[src[e], c] - p[dst[e], c]) * (p[src[e], c] - p[dst[e], c]))"
    )
    convolve: Any = formula("y[dst[e], c] = sum(fade[e] * filter[e, c] * x[src[e], c])")

    def __init__(self, width: int, layers: int, kinds: int = 8, bases: int = 16) -> None:
        super().__init__()
        self.centres = nn.Buffer(torch.linspace(0, CUTOFF, bases))
        self.embedding = nn.Embedding(kinds, width)
        self.filters = nn.ModuleList(nn.Linear(bases, width) for _ in range(layers))
        self.updates = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.readout = nn.Linear(width, 1)

    def energy(self, kind: Tensor, p: Tensor, src: Any, dst: Any) -> Tensor:
        distance = self.squared_distance(p=p, src=src, dst=dst).sqrt()
        basis = torch.exp(-(distance[:, None] - self.centres).square())
        fade = (1 - distance / CUTOFF).clamp_min(0).square()
        x = self.embedding(kind)
        for filter, update in zip(self.filters, self.updates, strict=True):
            messages = self.convolve(fade=fade, filter=filter(basis), x=x, src=src, dst=dst)
            x = x + update(messages).tanh()
        energy: Tensor = self.readout(x).sum()
        return energy

    def forward(self, kind: Tensor, p: Tensor, src: Tensor, dst: Tensor) -> Tensor:
        """The forces. Each index is sorted once, for all layers and both derivatives."""
        return self.forces(kind, p, sort_index(src, len(p)), sort_index(dst, len(p)))

    def forces(self, kind: Tensor, p: Tensor, src: Any, dst: Any) -> Tensor:
        p = p.detach().requires_grad_()
        return -torch.autograd.grad(self.energy(kind, p, src, dst), p, create_graph=True)[0]


def random_atoms(atoms: int, neighbours: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    dst = torch.arange(atoms).repeat_interleave(neighbours)
    src = (dst + torch.randint(1, min(atoms, 200), dst.shape)) % atoms
    return torch.randint(8, (atoms,)), torch.rand(atoms, 3) * CUTOFF, src, dst


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    atoms = random_atoms(50, neighbours=8)
    wanted = Potential(width=16, layers=2)(*atoms).detach()
    model = Potential(width=16, layers=2)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(20):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(*atoms), wanted)
        loss.backward()
        optimizer.step()
        print(f"step {step}: loss {loss.item():.4f}")


if __name__ == "__main__":
    main()

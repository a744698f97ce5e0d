"""Trains a small attention model twice through hipkiln, and once through PyTorch alone."""

from types import ModuleType

import torch
from torch import Tensor, nn

import hipkiln.torch

VOCABULARY, WIDTH, LENGTH = 50, 32, 16


class Model(nn.Module):
    def __init__(self, functions: ModuleType) -> None:
        super().__init__()
        self.functions = functions
        self.embeddings = nn.Parameter(torch.randn(VOCABULARY, WIDTH))
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.predict = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens: Tensor, targets: Tensor) -> Tensor:
        x = self.functions.index_select(self.embeddings, 0, tokens.flatten())
        x = x.view(*tokens.shape, WIDTH)
        query, key, value = self.project(x).chunk(3, -1)
        future = torch.ones(LENGTH, LENGTH, dtype=torch.bool, device=x.device).triu(1)
        scores = self.functions.masked_fill(query @ key.mT / WIDTH**0.5, future, -torch.inf)
        log_odds = self.predict(x + scores.softmax(-1) @ value).log_softmax(-1)
        chosen: Tensor = self.functions.gather(log_odds, -1, targets.unsqueeze(-1))
        return -chosen.mean()


def train(functions: ModuleType, device: str) -> list[float]:
    torch.manual_seed(0)
    model = Model(functions).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    losses = []
    for _ in range(40):
        tokens = torch.randint(VOCABULARY, (8, LENGTH), device=device)
        loss = model(tokens, (7 * tokens + 3) % VOCABULARY)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    first, second, theirs = (train(of, device) for of in (hipkiln.torch, hipkiln.torch, torch))
    hipkiln.check()
    print(
        f"loss on {device}: {first[0]:.4f} to {first[-1]:.4f}; PyTorch's ends at {theirs[-1]:.4f}"
    )
    print("two runs give the same bits:", first == second)


if __name__ == "__main__":
    main()

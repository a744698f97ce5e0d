"""A mixture of experts, whose outputs one formula weighs and brings back to their tokens."""

import torch
from torch import Tensor, nn

from hipkiln.torch import formula, sort_index

dispatch = formula("rows[i, c] = x[token[i], c]")
combine = formula("y[t, c] = sum(gate[t, k] * rows[slot[t, k], c])")


class Experts(nn.Module):
    def __init__(self, width: int, experts: int, chosen: int) -> None:
        super().__init__()
        self.chosen = chosen
        self.router = nn.Linear(width, experts)
        self.experts = nn.ModuleList(nn.Linear(width, width) for _ in range(experts))

    def forward(self, x: Tensor) -> Tensor:
        gate, expert = self.router(x).softmax(1).topk(self.chosen)
        starts, order, _ = sort_index(expert.flatten(), len(self.experts))
        assert order is not None
        shares = dispatch(x=x, token=order // self.chosen).split(starts.diff().tolist())
        rows = torch.cat([each(share) for each, share in zip(self.experts, shares, strict=True)])
        return combine(gate=gate, rows=rows, slot=order.argsort().view_as(expert))


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    x = torch.randn(64, 16)
    layer = Experts(width=16, experts=4, chosen=2)
    optimizer = torch.optim.Adam(layer.parameters(), lr=0.02)
    for step in range(20):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(layer(x), x.abs())
        loss.backward()
        optimizer.step()
        print(f"step {step}: loss {loss.item():.4f}")


if __name__ == "__main__":
    main()

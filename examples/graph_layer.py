"""A graph attention layer of four formulas, which keeps no row of features for an edge."""

import torch
from torch import Tensor, nn

from hipkiln.torch import SortedIndex, formula, sort_index

score = formula("s[e, h] = sum(q[dst[e], h, d] * k[src[e], h, d] * scale)")
top_score = formula("m[dst[e], h] = max(s[e, h])")
normalizer = formula("z[dst[e], h] = sum(exp(s[e, h] - m[dst[e], h]))")
attend = formula(
    "y[dst[e], h, d] = sum(exp(s[e, h] - m[dst[e], h]) / z[dst[e], h] * v[src[e], h, d])"
)


class GraphAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width)

    def forward(self, x: Tensor, src: SortedIndex, dst: SortedIndex) -> Tensor:
        q, k, v = self.project(x).view(len(x), 3, self.heads, -1).unbind(1)
        s = score(q=q, k=k, src=src, dst=dst, scale=q.shape[-1] ** -0.5)
        m = top_score(s=s.detach(), dst=dst)
        z = normalizer(s=s, m=m, dst=dst)
        return attend(s=s, m=m, z=z, v=v, src=src, dst=dst).flatten(1)


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    nodes, edges, width = 100, 600, 16
    x, wanted = torch.randn(2, nodes, width)
    # The graph does not change, so it is sorted once: by dst for forward, and by src for backward.
    src, dst = (sort_index(ends, nodes) for ends in torch.randint(nodes, (2, edges)))
    layer = GraphAttention(width, heads=2)
    optimizer = torch.optim.Adam(layer.parameters(), lr=0.02)
    for step in range(20):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(layer(x, src, dst), wanted)
        loss.backward()
        optimizer.step()
        print(f"step {step}: loss {loss.item():.4f}")


if __name__ == "__main__":
    main()

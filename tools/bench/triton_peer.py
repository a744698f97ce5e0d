"""RMSNorm in Triton, launched as its tutorials do."""

import torch
import triton
import triton.language as tl
from torch import Tensor


@triton.jit  # type: ignore[untyped-decorator]
def _rms_norm(
    x: tl.tensor, weight: tl.tensor, y: tl.tensor, pitch: int, eps: float, n: tl.constexpr
) -> None:
    row = tl.program_id(0)
    columns = tl.arange(0, n)
    values = tl.load(x + row * pitch + columns)
    scale = tl.rsqrt(tl.sum(values * values) / n + eps)
    tl.store(y + row * n + columns, values * scale * tl.load(weight + columns))


def triton_rms_norm(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    y = torch.empty_like(x)
    _rms_norm[(x.shape[0],)](x, weight, y, x.stride(0), eps, x.shape[1])
    return y

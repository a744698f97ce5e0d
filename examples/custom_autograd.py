"""Pairs a kernel with its backward, and checks the pair against PyTorch's own gradients."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import hipkiln.torch

os.environ["HIPKILN_KERNEL_PATH"] = str(Path(__file__).parent / "kernels")
forward = hipkiln.torch.kernel("add_rms_norm")
backward = hipkiln.torch.kernel("add_rms_norm.backward")


class AddRmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        y, total = forward(x, residual, weight)
        ctx.save_for_backward(total, weight)
        return y, total

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor, grad_total: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        grad_x, grad_weight, _ = backward(grad_y, grad_total, *ctx.saved_tensors, grad_bias=False)
        return grad_x, grad_x, grad_weight


def reference(x: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    total = x + residual
    return torch.rms_norm(total, weight.shape, weight, eps=1e-6), total


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    shapes = ((2, 5, 96), (2, 5, 96), (96,))
    inputs = [torch.randn(shape, device=device, requires_grad=True) for shape in shapes]
    gradients = []
    for layer in (torch.compile(AddRmsNorm.apply, fullgraph=True), reference):
        y, total = layer(*inputs)
        gradients.append(
            torch.autograd.grad((y.sum(1) * total.transpose(0, 1).cos()).sum(), inputs)
        )
    torch.testing.assert_close(gradients[0], gradients[1])
    print(f"the gradients agree on {device}")


if __name__ == "__main__":
    main()

"""Tells when a call may skip PyTorch's dispatcher."""

import torch
from torch import Tensor
from torch.autograd import forward_ad

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_is_compiling = torch.compiler.is_compiling
_dispatch_modes = torch._C._len_torch_dispatch_stack
_transforms_active = torch._C._are_functorch_transforms_active
_is_jit_tracing = torch._C._is_tracing
_has_storage = torch._C._has_storage


def _refuse_transforms(tensors: tuple[Tensor, ...]) -> None:
    """Neither a launch nor a custom op carries a tangent, and both would drop it in silence."""
    if _transforms_active() or any(forward_ad.unpack_dual(t).tangent is not None for t in tensors):
        raise NotImplementedError("hipkiln supports neither forward-mode AD nor torch.func")


def is_intercepted(tensors: tuple[Tensor, ...]) -> bool:
    """Whether something other than the tensors' memory has to see the call."""
    if forward_ad._current_level >= 0 or _transforms_active():
        _refuse_transforms(tensors)
    if _is_compiling() or _dispatch_modes() or _is_jit_tracing():
        return True
    for tensor in tensors:
        if type(tensor) not in _PLAIN_TYPES or tensor.is_meta or not _has_storage(tensor):
            return True
        if tensor.is_neg() or tensor.is_conj():
            return True
    return False


def wants_gradient(tensors: tuple[Tensor, ...]) -> bool:
    for tensor in tensors:
        if tensor.requires_grad:
            return torch.is_grad_enabled()
    return False

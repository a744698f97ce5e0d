"""Tells when a call may skip PyTorch's dispatcher, and when only PyTorch can serve it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad
from torch.fx import Proxy

_Function = TypeVar("_Function", bound=Callable[..., Any])

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_KNOWN_TYPES = (*_PLAIN_TYPES, FakeTensor, FunctionalTensor)
_is_compiling = torch.compiler.is_compiling
_dispatch_modes = torch._C._len_torch_dispatch_stack
_transforms_active = torch._C._are_functorch_transforms_active
_is_jit_tracing = torch._C._is_tracing
_has_storage = torch._C._has_storage


def traceable(function: _Function) -> _Function:
    """torch.fx records a call of it as one node, since its proxies have no sizes to look at."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        for item in (*arguments, *keywords.values()) if keywords else arguments:
            if type(item) is not Tensor and isinstance(item, Proxy):
                return item.tracer.create_proxy("call_function", call, arguments, keywords)
        return function(*arguments, **keywords)

    return cast(_Function, call)


def may_transform() -> bool:
    """Whether torch.func or forward-mode AD is at work, on these tensors or on others."""
    return _transforms_active() or forward_ad._current_level >= 0


def is_transformed(arguments: tuple[object, ...]) -> bool:
    """Neither a launch nor a custom op carries a tangent, and both would drop it in silence."""
    if _transforms_active():
        return True
    if forward_ad._current_level < 0:
        return False
    tensors = [item for item in arguments if isinstance(item, Tensor)]
    return any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors)


def is_foreign(*arguments: object) -> bool:
    """Whether a subclass or a transform is in play, which knows only PyTorch's own operators."""
    for item in arguments:
        if type(item) not in _KNOWN_TYPES and isinstance(item, Tensor):
            return True
    return is_transformed(arguments)


def is_seen(tensors: tuple[Tensor, ...]) -> bool:
    """Whether something other than the tensors' memory has to see the call."""
    if _is_compiling() or _dispatch_modes() or _is_jit_tracing() or _transforms_active():
        return True
    for tensor in tensors:
        if type(tensor) not in _PLAIN_TYPES or tensor.is_meta or not _has_storage(tensor):
            return True
        if tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor():
            return True
    return False


def wants_gradient(tensors: tuple[Tensor, ...]) -> bool:
    for tensor in tensors:
        if tensor.requires_grad:
            return torch.is_grad_enabled()
    return False

"""The shapes and strides that PyTorch gives to results."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from ._symbolic import agree, holds


def same(first: Sequence[int], second: Sequence[int]) -> bool:
    return len(first) == len(second) and all(
        holds(a == b) for a, b in zip(first, second, strict=True)
    )


def broadcast(*shapes: Sequence[int]) -> list[int]:
    """The common shape, if there is one."""
    result = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if holds(result[axis] == 1):
                result[axis] = size
            elif not holds(size == 1):
                agree(result[axis], size)
    return result


def _dense(shape: Sequence[int], fastest_first: Iterable[int]) -> list[int]:
    strides = [0] * len(shape)
    stride = 1
    for axis in fastest_first:
        strides[axis] = stride
        stride *= torch.sym_max(shape[axis], 1)
    return strides


def contiguous_strides(shape: Sequence[int]) -> list[int]:
    return _dense(shape, reversed(range(len(shape))))


def _lies_as(tensor: Tensor, strides: Sequence[int]) -> bool:
    axes = zip(tensor.shape, tensor.stride(), strides, strict=True)
    return all(holds(size == 1) or holds(own == wanted) for size, own, wanted in axes)


def is_dense(tensor: Tensor) -> bool:
    strides = tensor.stride()
    by_stride = sorted(
        range(tensor.dim()), key=lambda a: sum(holds(s < strides[a]) for s in strides)
    )
    return _lies_as(tensor, _dense(tensor.shape, by_stride))


def _strides_over(shape: Sequence[int], tensor: Tensor) -> list[int]:
    missing = len(shape) - tensor.dim()
    axes = zip(shape[missing:], tensor.shape, tensor.stride(), strict=True)
    return [0] * missing + [stride if holds(size == full) else 0 for full, size, stride in axes]


def elementwise_strides(shape: Sequence[int], inputs: Sequence[Tensor]) -> Sequence[int]:
    """A dense layout whose axes lie in the inputs' order; the earlier input decides."""
    if all(same(tensor.shape, shape) for tensor in inputs):
        contiguous = contiguous_strides(shape)
        if any(holds(n == 0) for n in shape) or all(_lies_as(t, contiguous) for t in inputs):
            return contiguous
        if len(shape) == 4:
            channels_last = _dense(shape, (1, 3, 2, 0))
            if all(_lies_as(tensor, channels_last) for tensor in inputs):
                return channels_last
        if all(same(t.stride(), inputs[0].stride()) for t in inputs) and is_dense(inputs[0]):
            return inputs[0].stride()
    all_strides = [_strides_over(shape, tensor) for tensor in inputs]

    def is_slower(a: int, b: int) -> bool | None:
        for strides in all_strides:
            if holds(strides[a] == 0) or holds(strides[b] == 0):
                continue
            if holds(strides[a] != strides[b]):
                return holds(strides[a] > strides[b])
            if holds(shape[a] > shape[b]):
                return True
        return None

    # Each axis moves ahead of the slower ones, and looks past those that no input orders.
    order = list(reversed(range(len(shape))))
    for start in range(1, len(order)):
        place = start
        for earlier in reversed(range(start)):
            slower = is_slower(order[earlier], order[place])
            if slower:
                order[earlier], order[place] = order[place], order[earlier]
                place = earlier
            elif slower is not None:
                break
    return _dense(shape, order)

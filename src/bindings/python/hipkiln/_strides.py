"""The shapes and strides that PyTorch gives to results."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor


def broadcast(*shapes: Sequence[int]) -> list[int]:
    """The common shape, if there is one."""
    result = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = size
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


def _is_dense(tensor: Tensor) -> bool:
    by_stride = sorted(range(tensor.dim()), key=tensor.stride)
    axes = zip(tensor.shape, tensor.stride(), _dense(tensor.shape, by_stride), strict=True)
    return all(size == 1 or stride == dense for size, stride, dense in axes)


def _strides_over(shape: Sequence[int], tensor: Tensor) -> list[int]:
    missing = len(shape) - tensor.dim()
    axes = zip(shape[missing:], tensor.shape, tensor.stride(), strict=True)
    return [0] * missing + [stride if size == full else 0 for full, size, stride in axes]


def elementwise_strides(shape: Sequence[int], inputs: Sequence[Tensor]) -> Sequence[int]:
    """A dense layout whose axes lie in the inputs' order; the earlier input decides."""
    if all(tensor.shape == tuple(shape) for tensor in inputs):
        if all(tensor.is_contiguous() for tensor in inputs):
            return contiguous_strides(shape)
        if all(tensor.is_contiguous(memory_format=torch.channels_last) for tensor in inputs):
            return _dense(shape, (1, 3, 2, 0))
        if all(tensor.stride() == inputs[0].stride() for tensor in inputs) and _is_dense(inputs[0]):
            return inputs[0].stride()
    all_strides = [_strides_over(shape, tensor) for tensor in inputs]

    def is_slower(a: int, b: int) -> bool | None:
        for strides in all_strides:
            if strides[a] == 0 or strides[b] == 0:
                continue
            if strides[a] != strides[b]:
                return strides[a] > strides[b]
            if shape[a] > shape[b]:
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

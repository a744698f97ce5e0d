"""Runs an application's own kernel on tensors' memory, or only allocates its outputs."""

from collections.abc import Collection
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ... import _native
from ..._native import ProblemError
from .._runtime import Launch, calls, context_of, remember
from .._strides import contiguous_strides
from .._words import DTYPE_NAMES, tensor_text
from .header import Header

Inputs = tuple[Tensor | None, ...]
Words = list[tuple[str, str]]


def _text(value: Any) -> str:
    if isinstance(value, torch.dtype):
        return DTYPE_NAMES.get(value, str(value))
    return str(int(value) if isinstance(value, bool) else value)


def _with_copies(inputs: Inputs, copied: Collection[int]) -> Inputs:
    return tuple(
        each.clone(memory_format=torch.contiguous_format)
        if each is not None and i in copied
        else each
        for i, each in enumerate(inputs)
    )


class _Call(NamedTuple):
    """A prepared problem, with what its launches need."""

    launch: Any
    allocators: list[Any]  # For each output; None if it is left out.
    copied: Collection[int]  # The inputs whose layout the kernel refuses.


class Launcher:
    def __init__(self, kernel: _native.Kernel) -> None:
        self._kernel = kernel
        self._header_for = cache(lambda wave: Header(kernel.header(wave)))
        self.header = self._header_for(32)  # Only sizes and defaults depend on the wave.
        self.scalars = {each.name for each in self.header.attributes if not each.shapes_schedule}
        self._read_only = [i for i, each in enumerate(self.header.inputs) if each.kind == "input"]
        alignments = {i: self.header.inputs[i].alignment for i in self._read_only}
        self._alignments = {i: alignment for i, alignment in alignments.items() if alignment > 1}

    def launch(self, inputs: Inputs, keywords: dict[str, Any], device: Any) -> list[Tensor | None]:
        for i, alignment in self._alignments.items():
            if (tensor := inputs[i]) is not None and tensor.data_ptr() % alignment:
                inputs = _with_copies(inputs, (i,))
        key: tuple[Any, ...] = (self,)
        for tensor in inputs:
            if tensor is None:
                key += (None,)
            else:
                key += (tensor.shape, tensor.stride(), tensor.dtype, tensor.device)
        if device is not None or len(key) == 1 + len(inputs):  # No tensor tells the device.
            key += (self.device_of(inputs, device),)
        for name, value in keywords.items():
            key += (name, value is None if name in self.scalars else value)

        call: _Call = calls.get(key) or remember(key, self._prepare(inputs, keywords, device))
        if call.copied:
            inputs = _with_copies(inputs, call.copied)
        outputs = [allocate() if allocate else None for allocate in call.allocators]
        operands = (*inputs, *outputs)
        tensors = [tensor for i in self.header.launch_order if (tensor := operands[i]) is not None]
        call.launch(tuple(tensors), keywords or None)
        return outputs

    def allocate(
        self, inputs: Inputs, keywords: dict[str, Any], device: torch.device
    ) -> list[Tensor | None]:
        """For meta and fake tensors. Only the library validates, and it takes no symbols."""
        wave = context_of(device).wave if self.header.uses_wave and device.type != "meta" else 32
        numbers = [n for t in inputs if t is not None for n in (*t.shape, *t.stride())]
        symbolic = (torch.SymInt, torch.SymFloat)
        if not any(isinstance(n, symbolic) for n in (*numbers, *keywords.values())):
            inputs = _with_copies(inputs, self._refused_layouts(inputs, keywords, wave))
        return [
            output and torch.empty(output[0], dtype=output[1], device=device)
            for output in self._header_for(wave).describe_outputs(inputs, keywords)
        ]

    def device_of(self, inputs: Inputs, asked: Any) -> torch.device:
        device = None if asked is None else torch.empty(0, device=asked).device
        for item, tensor in zip(self.header.inputs, inputs, strict=True):
            if tensor is not None and device is not None and tensor.device != device:
                raise ProblemError(
                    f"{self.header.name}: {item.name} is on {tensor.device}, not {device}"
                )
            device = device if tensor is None else tensor.device
        return torch.empty(0).device if device is None else device

    def _prepare(self, inputs: Inputs, keywords: dict[str, Any], asked: Any) -> _Call:
        device = self.device_of(inputs, asked)
        context = context_of(device)
        copied = self._refused_layouts(inputs, keywords, context.wave)
        inputs = _with_copies(inputs, copied)
        words, allocators = self._words(inputs, keywords), []
        outputs = self._header_for(context.wave).describe_outputs(inputs, keywords)
        for item, output in zip(self.header.outputs, outputs, strict=True):
            if output:
                shape, dtype = output
                words.append((item.name, tensor_text(dtype, shape, contiguous_strides(shape))))
            # A tensor's own method allocates sooner than torch.empty reads its keywords.
            allocators.append(
                output and partial(torch.empty(0, dtype=dtype, device=device).new_empty, shape)
            )
        return _Call(
            Launch(context.prepare_kernel(self._kernel, words), device).__call__, allocators, copied
        )

    def _refused_layouts(self, inputs: Inputs, keywords: dict[str, Any], wave: int) -> set[int]:
        """The fewest inputs that must be made contiguous. It raises if that is not enough."""

        def fits(copied: set[int]) -> bool:
            try:
                self._kernel.check(self._words(inputs, keywords, copied), wave)
            except ProblemError:
                return False
            return True

        if fits(set()):
            return set()
        copied = set(self._read_only)
        self._kernel.check(self._words(inputs, keywords, copied), wave)
        for i in self._read_only:
            if fits(copied - {i}):
                copied.remove(i)
        return copied

    def _words(
        self, inputs: Inputs, keywords: dict[str, Any], copied: Collection[int] = ()
    ) -> Words:
        words = []
        for i, (item, tensor) in enumerate(zip(self.header.inputs, inputs, strict=True)):
            if tensor is not None:
                strides = contiguous_strides(tensor.shape) if i in copied else tensor.stride()
                words.append((item.name, tensor_text(tensor.dtype, tensor.shape, strides)))
        values = ((item.name, keywords.get(item.name)) for item in self.header.attributes)
        return words + [(name, _text(value)) for name, value in values if value is not None]

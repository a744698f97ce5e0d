"""An application's own kernel as a function and a custom op."""

import re
import threading
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ... import _native
from ..._native import ProblemError
from .._dispatch import is_intercepted, wants_gradient
from .._runtime import Launch, calls, context_of, remember
from .._strides import contiguous_strides
from .._words import DTYPE_NAMES, tensor_text
from .header import Bindings, DeclaredAttribute, DeclaredTensor, Output

Inputs = tuple[Tensor | None, ...]
Words = list[tuple[str, str]]

_SCHEMA_TYPES = {"integer": "SymInt?", "number": "Scalar?", "dtype": "ScalarType?"}

_lock = threading.Lock()
_kernels: dict[str, "Kernel"] = {}


def kernel(name: str, source: str | None = None) -> "Kernel":
    """The kernel NAME.hip of HIPKILN_KERNEL_PATH, or the one that `source` defines.

    The function takes its `input` and `inout` tensors in order, and attributes by keyword. It
    returns the `output` tensor, a tuple of several, or None.
    """
    found = _native.Kernel(name, source)
    with _lock:
        if found.digest not in _kernels:
            _kernels[found.digest] = Kernel(found, source)
        return _kernels[found.digest]


def _text(value: Any) -> str:
    if isinstance(value, torch.dtype):
        return DTYPE_NAMES.get(value, str(value))
    return str(int(value) if isinstance(value, bool) else value)


class _Call:
    """A prepared problem, with what its launches need."""

    def __init__(self, launch: Launch, outputs: list[Output | None], device: torch.device) -> None:
        self.launch = launch.__call__
        # A tensor's own method allocates sooner than torch.empty reads its keywords.
        self.outputs = [
            output and partial(torch.empty(0, dtype=output[1], device=device).new_empty, output[0])
            for output in outputs
        ]


class Kernel:
    """A call goes straight to the library, unless something has to see it as a custom op."""

    def __init__(self, kernel: _native.Kernel, source: str | None) -> None:
        header = kernel.header
        declared = [DeclaredTensor(**fields) for fields in header["tensors"]]
        self.__name__: str = header["name"]
        self.__doc__ = header["usage"]
        self._kernel = kernel
        self._source = source
        self._inputs = [item for item in declared if item.kind in ("input", "inout")]
        self._outputs = [item for item in declared if item.kind == "output"]
        self._attributes = [DeclaredAttribute(**fields) for fields in header["attributes"]]
        self._scalars = {item.name for item in self._attributes if not item.shapes_schedule}
        self._mutated = [i for i, item in enumerate(self._inputs) if item.kind == "inout"]
        operands = [item.name for item in self._inputs + self._outputs]
        self._launch_order = [operands.index(t.name) for t in declared if t.kind != "workspace"]

        # An optional output is computed unless its keyword is False.
        types = {item.name: _SCHEMA_TYPES[item.kind] for item in self._attributes}
        types |= {item.name: "bool?" for item in self._outputs if item.optional}
        self._keywords = list(types)
        self._plain_keywords = frozenset(types)
        self._op = self._register(list(types.values()))

    def __repr__(self) -> str:
        return f"<hipkiln kernel {self.__doc__}>"

    # Like a function, it is shared by the copies of a model that holds it, and pickled by name.
    def __deepcopy__(self, memo: Any) -> "Kernel":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return kernel, (self.__name__, self._source)

    def __call__(self, /, *inputs: Tensor | None, **keywords: Any) -> Any:
        device = None
        if len(inputs) != len(self._inputs) or not keywords.keys() <= self._plain_keywords:
            inputs, device = self._complete_arguments(inputs, keywords)
        given = tuple([tensor for tensor in inputs if isinstance(tensor, Tensor)])
        if len(given) < len(inputs):
            self._refuse_other_types(inputs)
        if is_intercepted(given) or wants_gradient(given):
            outputs = self._call_op(inputs, given, keywords, device)
        else:
            outputs = self._launch(inputs, keywords, device)
            for i in self._mutated:
                if (tensor := inputs[i]) is not None:
                    torch.autograd.graph.increment_version(tensor)
        return outputs[0] if len(outputs) == 1 else tuple(outputs) if outputs else None

    def _complete_arguments(self, inputs: Inputs, keywords: dict[str, Any]) -> tuple[Inputs, Any]:
        """Takes out of `keywords` the tensors, and the device of a kernel that is given none."""
        if len(inputs) > len(self._inputs):
            raise TypeError(f"{len(inputs)} tensors are too many for {self.__doc__}")
        inputs += tuple([keywords.pop(item.name, None) for item in self._inputs[len(inputs) :]])
        device = None if "device" in self._keywords else keywords.pop("device", None)
        for name in keywords:
            if name not in self._keywords:
                raise TypeError(f"{name!r} is given twice, or is not a keyword of {self.__doc__}")
        return inputs, device

    def _refuse_other_types(self, inputs: Inputs) -> None:
        for item, given in zip(self._inputs, inputs, strict=True):
            if given is not None and not isinstance(given, Tensor):
                raise TypeError(f"{item.name} is {type(given).__name__}, not a tensor")

    def _call_op(
        self, inputs: Inputs, given: tuple[Tensor, ...], keywords: dict[str, Any], device: Any
    ) -> list[Tensor | None]:
        if self._mutated and wants_gradient(given):
            raise ProblemError(
                f"{self.__name__} writes a tensor in place, which autograd would not see; "
                "call it from a torch.autograd.Function, with mark_dirty"
            )
        values = [keywords.get(name) for name in self._keywords]
        results = self._op(*inputs, *values, str(self._device_of(inputs, device)))
        if len(self._outputs) < 2:
            results = [results] * len(self._outputs)
        return [
            None if self._is_left_out(item, keywords) else results[i]
            for i, item in enumerate(self._outputs)
        ]

    def _launch(self, inputs: Inputs, keywords: dict[str, Any], device: Any) -> list[Tensor | None]:
        key: tuple[Any, ...] = (self,)
        for tensor in inputs:
            if tensor is None:
                key += (None,)
            else:
                key += (tensor.shape, tensor.stride(), tensor.dtype, tensor.device)
        if device is not None or len(key) == 1 + len(inputs):
            key += (self._device_of(inputs, device),)
        for name, value in keywords.items():
            key += (name, value is None if name in self._scalars else value)

        call: _Call = calls.get(key) or remember(key, self._prepare(inputs, keywords, device))
        outputs = [allocate() if allocate else None for allocate in call.outputs]
        operands = (*inputs, *outputs)
        tensors = [tensor for i in self._launch_order if (tensor := operands[i]) is not None]
        call.launch(tuple(tensors), keywords or None)
        return outputs

    def _prepare(self, inputs: Inputs, keywords: dict[str, Any], device: Any) -> _Call:
        device = self._device_of(inputs, device)
        words = self._words(inputs, keywords)
        self._kernel.check(words)
        outputs = self._describe_outputs(inputs, keywords)
        for item, output in zip(self._outputs, outputs, strict=True):
            if output:
                shape, dtype = output
                words.append((item.name, tensor_text(dtype, shape, contiguous_strides(shape))))
        plan = context_of(device).prepare_kernel(self._kernel, words)
        return _Call(Launch(plan, device), outputs, device)

    def _words(self, inputs: Inputs, keywords: dict[str, Any]) -> Words:
        words = [
            (item.name, tensor_text(tensor.dtype, tensor.shape, tensor.stride()))
            for item, tensor in zip(self._inputs, inputs, strict=True)
            if tensor is not None
        ]
        values = ((item.name, keywords.get(item.name)) for item in self._attributes)
        return words + [(name, _text(value)) for name, value in values if value is not None]

    def _describe_outputs(self, inputs: Inputs, keywords: dict[str, Any]) -> list[Output | None]:
        given = {name: value for name, value in keywords.items() if value is not None}
        bindings = Bindings(self._attributes, given)
        for item, tensor in zip(self._inputs, inputs, strict=True):
            if tensor is not None:
                bindings.bind(item, tensor)
        return [
            None if self._is_left_out(item, keywords) else bindings.output(item)
            for item in self._outputs
        ]

    @staticmethod
    def _is_left_out(output: DeclaredTensor, keywords: dict[str, Any]) -> bool:
        return keywords.get(output.name) is False

    def _device_of(self, inputs: Inputs, asked: Any) -> torch.device:
        device = None if asked is None else torch.empty(0, device=asked).device
        for item, tensor in zip(self._inputs, inputs, strict=True):
            if tensor is not None and device is not None and tensor.device != device:
                raise ProblemError(
                    f"{self.__name__}: {item.name} is on {tensor.device}, not {device}"
                )
            device = device if tensor is None else tensor.device
        return torch.empty(0).device if device is None else device

    def _register(self, keyword_types: list[str]) -> Any:
        count = len(self._inputs)

        def unpack(arguments: tuple[Any, ...]) -> tuple[Inputs, dict[str, Any], torch.device]:
            keywords = dict(zip(self._keywords, arguments[count:-1], strict=True))
            return arguments[:count], keywords, torch.device(arguments[-1])

        def pack(outputs: list[Tensor | None], device: torch.device) -> Any:
            """An op that writes in place may return only tensors."""
            results = [torch.empty(0, device=device) if item is None else item for item in outputs]
            return results[0] if len(results) == 1 else tuple(results) or None

        def run(*arguments: Any) -> Any:
            inputs, keywords, device = unpack(arguments)
            return pack(self._launch(inputs, keywords, device), device)

        def allocate(*arguments: Any) -> Any:
            inputs, keywords, device = unpack(arguments)
            numbers = [n for t in inputs if t is not None for n in (*t.shape, *t.stride())]
            symbolic = (torch.SymInt, torch.SymFloat)
            if not any(isinstance(n, symbolic) for n in (*numbers, *keywords.values())):
                self._kernel.check(self._words(inputs, keywords))
            outputs = [
                output and torch.empty(output[0], dtype=output[1], device=device)
                for output in self._describe_outputs(inputs, keywords)
            ]
            return pack(outputs, device)

        # Arguments are numbered, since a kernel's names may be Python's keywords. The digest keeps
        # torch.compile's cache from taking an edited kernel for the old one.
        tensor_types = [
            f"Tensor(a{i}!)?" if i in self._mutated else "Tensor?" for i in range(count)
        ]
        arguments = [f"{type} a{i}" for i, type in enumerate(tensor_types + keyword_types)]
        results = ", ".join(["Tensor"] * len(self._outputs))
        name = f"kernel_{re.sub('[.-]', '_', self.__name__)}_{self._kernel.digest[:12]}"
        op = torch.library.custom_op(
            f"hipkiln::{name}",
            run,
            mutates_args=[f"a{i}" for i in self._mutated],
            schema=f"({', '.join([*arguments, 'str device'])}) -> ({results})",
        )
        op.register_fake(allocate)
        return getattr(torch.ops.hipkiln, name).default

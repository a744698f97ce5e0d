"""An application's own kernel as a function and a custom op."""

import re
import threading
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.fx import Proxy

from ... import _native
from ..._native import ProblemError
from .._dispatch import is_seen, is_transformed, wants_gradient
from .._symbolic import as_tensor, is_changing
from .._transforms import register_vmap, transformable
from .launch import Inputs, Launcher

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


@cache
def _recorded_kernel(digest: str, name: str, source: str | None) -> "Kernel":
    return _kernels.get(digest) or kernel(name, source)


def call_kernel(
    digest: str, name: str, source: str | None, /, *inputs: Any, **keywords: Any
) -> Any:
    """What torch.fx records. Its code holds no object, and may be loaded by another process."""
    return _recorded_kernel(digest, name, source)(*inputs, **keywords)


# Its tracers must keep a call whose only effect is on an `inout` tensor.
torch.fx.node.has_side_effect(call_kernel)


class Kernel:
    """A call goes straight to the library, unless something has to see it as a custom op."""

    def __init__(self, kernel: _native.Kernel, source: str | None) -> None:
        self._launcher = Launcher(kernel)
        header = self._launcher.header
        self.__name__ = header.name
        self.__doc__ = header.usage
        self._digest = kernel.digest
        self._source = source
        self._inputs, self._outputs = header.inputs, header.outputs
        self._mutated = tuple(i for i, item in enumerate(self._inputs) if item.kind == "inout")
        self._scalars = sorted(self._launcher.scalars)

        types = {item.name: _SCHEMA_TYPES[item.kind] for item in header.attributes}
        types |= {item.name: "bool?" for item in self._outputs if item.optional}
        self._keywords = list(types)
        self._plain_keywords = frozenset(types)
        self._op = self._register(list(types.values()))
        self._transformable = transformable(self._op, self.__name__)

    def __repr__(self) -> str:
        return f"<hipkiln kernel {self.__doc__}>"

    # Like a function, it is shared by the copies of a model that holds it, and pickled by name.
    def __deepcopy__(self, memo: Any) -> "Kernel":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return kernel, (self.__name__, self._source)

    def __call__(self, /, *inputs: Tensor | None, **keywords: Any) -> Any:
        for item in (*inputs, *keywords.values()):
            if type(item) is not Tensor and isinstance(item, Proxy):
                arguments = (self._digest, self.__name__, self._source, *inputs)
                return item.tracer.create_proxy("call_function", call_kernel, arguments, keywords)
        device = None
        if len(inputs) != len(self._inputs) or not keywords.keys() <= self._plain_keywords:
            inputs, device = self._complete_arguments(inputs, keywords)
        given = tuple([tensor for tensor in inputs if isinstance(tensor, Tensor)])
        if len(given) < len(inputs):
            self._refuse_other_types(inputs)
        if is_transformed(given) or is_seen(given) or wants_gradient(given):
            outputs = self._call_op(inputs, given, keywords, device)
        else:
            outputs = self._launcher.launch(inputs, keywords, device)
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
        changing = [name for name in self._scalars if is_changing(keywords.get(name))]
        values = [0 if name in changing else keywords.get(name) for name in self._keywords]
        values += [
            as_tensor(keywords[name], torch.float64, "cpu") if name in changing else None
            for name in self._scalars
        ]
        has_transform = is_transformed(given) and not torch.compiler.is_compiling()
        op = self._transformable if has_transform else self._op
        results = op(*inputs, *values, str(self._launcher.device_of(inputs, device)))
        if len(self._outputs) < 2:
            results = [results] * len(self._outputs)
        return [
            None if keywords.get(item.name) is False else results[i]
            for i, item in enumerate(self._outputs)
        ]

    def _register(self, keyword_types: list[str]) -> Any:
        """The op takes inputs, keywords, each scalar again if it is a tensor, and a device."""
        count, first_scalar = len(self._inputs), len(self._inputs) + len(keyword_types)

        def serve(method: Any, arguments: tuple[Any, ...], scalars: dict[str, Any]) -> Any:
            keywords = dict(zip(self._keywords, arguments[count:first_scalar], strict=True))
            device = torch.device(arguments[-1])
            outputs = method(arguments[:count], keywords | scalars, device)
            # An op that writes in place may return only tensors.
            results = [torch.empty(0, device=device) if item is None else item for item in outputs]
            return results[0] if len(results) == 1 else tuple(results) or None

        def run(*arguments: Any) -> Any:
            tensors = zip(self._scalars, arguments[first_scalar:-1], strict=True)
            scalars = {name: each.item() for name, each in tensors if each is not None}
            return serve(self._launcher.launch, arguments, scalars)

        # Arguments are numbered, since a kernel's names may be Python's keywords. The digest keeps
        # torch.compile's cache from taking an edited kernel for the old one.
        tensor_types = [
            f"Tensor(a{i}!)?" if i in self._mutated else "Tensor?" for i in range(count)
        ]
        types = tensor_types + keyword_types + ["Tensor?"] * len(self._scalars)
        arguments = [f"{type} a{i}" for i, type in enumerate(types)]
        results = ", ".join(["Tensor"] * len(self._outputs))
        name = f"kernel_{re.sub('[.-]', '_', self.__name__)}_{self._digest[:12]}"
        op = torch.library.custom_op(
            f"hipkiln::{name}",
            run,
            mutates_args=[f"a{i}" for i in self._mutated],
            schema=f"({', '.join([*arguments, 'str device'])}) -> ({results})",
        )
        op.register_fake(lambda *arguments: serve(self._launcher.allocate, arguments, {}))
        register_vmap(op, self.__name__, self._mutated)
        return getattr(torch.ops.hipkiln, name).default

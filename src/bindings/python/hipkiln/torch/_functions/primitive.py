"""Sends a call by the cheapest way that serves it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..._native import ProblemError
from .._dispatch import is_seen, is_transformed, wants_gradient
from .._runtime import Launch, calls, context_of, remember
from .._strides import is_dense
from .._transforms import register_vmap, transformable
from .problems import Problem


def _copy_if_overlapping(tensor: Tensor, out: Tensor) -> Tensor:
    """PyTorch allows an overlap that gaps hide, and the launch refuses one that is plain."""
    shares = tensor.untyped_storage() is out.untyped_storage()
    return tensor.clone() if shares and not (is_dense(tensor) and is_dense(out)) else tensor


class Call:
    """A prepared problem, which holds none of the tensors that described it."""

    def __init__(self, problem: Problem) -> None:
        device = problem.data.device
        self.launch = Launch(context_of(device).prepare(problem.text()), device).__call__
        self._data = [tensor is problem.data for tensor in problem.inputs.values()].index(True)
        self._layouts = [(tuple(sizes), tuple(steps)) for sizes, steps in problem.outputs.values()]

    def run(self, inputs: tuple[Tensor, ...]) -> Tensor | tuple[Tensor, ...]:
        allocate = inputs[self._data].new_empty_strided
        if len(self._layouts) == 1:
            output = allocate(*self._layouts[0])
            self.launch((*inputs, output))
            return output
        outputs = tuple(allocate(*layout) for layout in self._layouts)
        self.launch(inputs + outputs)
        return outputs


class Primitive:
    """One kind of problem as a direct launch, an autograd function and a custom op.

    Each costs more than the one before it. `describe` takes the schema's arguments, tensors first.
    `save` and `backward` are the two halves of the gradient, as torch.library takes them.
    """

    def __init__(
        self,
        describe: Callable[..., Problem],
        schema: str,
        save: Callable[..., None],
        backward: Callable[..., Any],
    ) -> None:
        self._describe = describe
        self._tensor_count = schema.count("Tensor ")
        # As text, a list can be a key, and 0.0 differs from -0.0.
        self._freeze: Callable[[Any], Any] = str if "[]" in schema or "Scalar" in schema else tuple
        name = describe.__name__

        def forward(ctx: Any, *arguments: Any) -> Any:
            output = self._launch(*arguments)
            save(ctx, arguments, output)
            return output

        members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        function: Any = type(f"Hipkiln{name.title()}", (torch.autograd.Function,), members)
        self._differentiable = function.apply

        op = torch.library.custom_op(
            f"hipkiln::{name}", self._launch, mutates_args=(), schema=schema
        )
        op.register_fake(self._allocate)
        op.register_autograd(backward, setup_context=save)
        self._op = getattr(torch.ops.hipkiln, name).default
        register_vmap(op, name)
        self._transformable = transformable(self._op, name, save, backward)

    def __call__(self, *arguments: Any) -> Any:
        tensors = arguments[: self._tensor_count]
        if is_transformed(tensors):
            return self._transformable(*arguments)
        if is_seen(tensors):
            return self._op(*arguments)
        if wants_gradient(tensors):
            return self._differentiable(*arguments)
        return self._launch(*arguments)

    def to(self, out: Tensor | None, *arguments: Any) -> Tensor:
        """Serves a function with an `out=` argument."""
        result: Tensor = self(*arguments) if out is None else self.into(out, *arguments)
        return result

    def into(self, out: Tensor, *arguments: Any) -> Tensor:
        tensors = (*arguments[: self._tensor_count], out)
        if wants_gradient(tensors):
            raise ProblemError("out= does not support autograd, but a tensor requires grad")
        if is_transformed(tensors) or is_seen(tensors):
            result = self(*arguments)
            return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)

        problem = self._describe(*arguments)
        if "source" in problem.inputs:
            inputs = (tensors[0], *(_copy_if_overlapping(tensor, out) for tensor in tensors[1:-1]))
            problem = self._describe(*inputs, *arguments[self._tensor_count :])
            tensors = (*inputs, out)
        data = problem.data
        if (out.dtype, out.device) != (data.dtype, data.device):
            raise ProblemError(
                f"out is {out.dtype} on {out.device}, but must be {data.dtype} on {data.device}"
            )
        sizes, strides = problem.outputs["output"]
        if out.shape != tuple(sizes):
            if any(out.untyped_storage() is tensor.untyped_storage() for tensor in tensors[:-1]):
                raise ProblemError("out shares memory with an input, so it cannot be resized")
            Call(problem)  # Refuses bad arguments while `out` is still as it was.
            out.resize_(sizes).as_strided_(sizes, strides)
        problem.outputs["output"] = (sizes, out.stride())
        Call(problem).launch(tensors)
        torch.autograd.graph.increment_version(out)
        return out

    def _launch(self, *arguments: Any) -> Any:
        tensors = arguments[: self._tensor_count]
        key: tuple[Any, ...] = (self, self._freeze(arguments[self._tensor_count :]))
        for tensor in tensors:
            key += (tensor.shape, tensor.stride(), tensor.dtype, tensor.device)
        call: Call = calls.get(key) or remember(key, Call(self._describe(*arguments)))
        return call.run(tensors)

    def _allocate(self, *arguments: Any) -> Any:
        problem = self._describe(*arguments)
        outputs = [problem.data.new_empty_strided(*layout) for layout in problem.outputs.values()]
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

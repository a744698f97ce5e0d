"""PyTorch's own operator samples, with and without enable()."""

import copy
import re
import sys
import unittest
from itertools import zip_longest

import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import hipkiln
import hipkiln.torch as kiln

# PyTorch's samples import this for its TestCase alone, which is not used here.
sys.modules.setdefault("expecttest", unittest)
from torch.testing._internal.common_methods_invocations import op_db  # noqa: E402

# Each of PyTorch's names, with the one under which its calls are counted.
COUNTED_AS = {
    "__getitem__": "index",
    "nn.functional.embedding": "embedding_dense_backward",
    "nn.functional.embedding_bag": "embedding_bag_dense_backward",
} | {
    name: name
    for name in (
        *("where", "masked_fill", "index_select", "gather", "index_put", "index_add"),
        *("index_copy", "index_reduce", "scatter", "scatter_add", "scatter_reduce", "put"),
    )
}
# The share of calls that may go to PyTorch, where some samples are of a kind that is not served.
MOST_PASSED = {
    "gather": 0.3,  # An empty index of another rank than the input's.
    "__getitem__": 0.1,  # A mask.
    "index_put": 0.5,  # The same.
    "nn.functional.embedding_bag": 0.1,  # scale_grad_by_freq
}
OPERATORS = [op for op in op_db if op.name in COUNTED_AS]
TOLERANCES = {torch.float64: 1e-10, torch.float32: 1e-4, torch.float16: 1e-2, torch.bfloat16: 6e-2}
DTYPES = [*TOLERANCES, torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8, torch.bool]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
each_operator = pytest.mark.parametrize("op", OPERATORS, ids=lambda op: op.full_name)


def as_leaf(tensor):
    return tensor.detach().requires_grad_(tensor.is_floating_point())


def samples_of(op, device, dtype):
    for sample in op.reference_inputs(device, dtype):
        if op.name == "where" and torch.result_type(sample.input, sample.args[1]).is_complex:
            continue  # It is PyTorch's to serve, and torch.equal lacks some of those dtypes.
        if device == "cuda":  # PyTorch's rescaling of the table races with itself there.
            sample.kwargs.pop("max_norm", None)
        for variant in (sample, sample.noncontiguous()):
            given = (variant.input, *variant.args), variant.kwargs
            yield tree_map_only(torch.Tensor, as_leaf, given)


def widened(tensor):
    """On the CPU the last write wins, as ours does, and in f64 a sum's order hardly matters."""
    dtype = torch.float64 if tensor.is_floating_point() else tensor.dtype
    return as_leaf(tensor.detach().to("cpu", dtype, copy=True))


def results_of(function, given):
    """The result, and the gradients for a fixed weighting of it."""
    arguments, keywords = copy.deepcopy(given)
    result = function(*arguments, **keywords)
    if not result.requires_grad:
        return [result]
    weights = torch.arange(result.numel()).remainder(5).sub(1).view(result.shape).to(result)
    leaves = [t for t in tree_leaves((arguments, keywords)) if getattr(t, "requires_grad", False)]
    try:
        gradients = torch.autograd.grad(result, leaves, weights)
    except RuntimeError as error:  # Some samples have no gradient in PyTorch either.
        if not re.search("not (implemented|supported)", str(error)):
            raise
        return [result]
    return [result, *(gradient.to_dense() for gradient in gradients)]


def in_place(op):
    def call(input, *arguments, **keywords):
        written = input.clone()
        assert op.inplace_variant(written, *arguments, **keywords) is written
        return written

    return call


def into(op, make_out):
    def call(*arguments, **keywords):
        with torch.no_grad():
            out = make_out(op(*arguments, **keywords))
            assert op(*arguments, **keywords, out=out) is out
        return out

    return call


def forms_of(op, given):
    yield op
    if op.inplace_variant and op(*given[0], **given[1]).shape == given[0][0].shape:
        yield in_place(op)
    takes_numbers = op.name == "where" and not all(map(torch.is_tensor, given[0]))
    if op.supports_out and not takes_numbers:
        yield into(op, lambda result: result.new_empty(0))
        yield into(op, lambda result: result.new_empty((*result.shape, 2))[..., 0])


def facts_of(tensor):
    return tensor.shape, tensor.stride(), tensor.dtype, tensor.device, tensor._version


def test_every_operator_has_samples():
    assert {op.name for op in OPERATORS} == set(COUNTED_AS)


@each_operator
def test_values_strides_and_gradients(op, enabled, device):
    before = kiln.stats()
    for dtype in sorted(op.supported_dtypes(device) & set(DTYPES), key=DTYPES.index):
        error = TOLERANCES.get(dtype, 0)
        kiln.disable()
        cases = [
            (form, given, results_of(form, given))
            for given in samples_of(op, device, dtype)
            for form in forms_of(op, given)
        ]
        exact = [
            results_of(form, tree_map_only(torch.Tensor, widened, given))
            for form, given, _ in cases
        ]
        kiln.enable(device)
        for (form, given, theirs), values in zip(cases, exact, strict=True):
            ours = results_of(form, given)
            # On a GPU, PyTorch lacks some gradients of bf16 that the CPU has, and we have some.
            assert [facts_of(t) for t in ours[: len(theirs)]] == list(map(facts_of, theirs)), given
            for found, own, wanted in zip_longest(ours, theirs, values[: len(ours)]):
                if own is None or not torch.equal(found, own):
                    torch.testing.assert_close(
                        found.cpu(), wanted.to(found.dtype), rtol=error, atol=error, equal_nan=True
                    )
    hipkiln.check()
    served, passed = (
        kiln.stats()[kind].get(COUNTED_AS[op.name], 0) - before[kind].get(COUNTED_AS[op.name], 0)
        for kind in ("served", "passed")
    )
    assert served > 0
    assert passed <= MOST_PASSED.get(op.name, 0) * (served + passed)


@pytest.mark.parametrize(
    "op", [op for op in OPERATORS if op.error_inputs_func], ids=lambda op: op.full_name
)
def test_errors_stay_pytorchs(op, enabled, device):
    for case in op.error_inputs(device):
        sample = case.sample_input
        # A bad index, which PyTorch's CPU kernels find too, is our IndexError.
        with pytest.raises(
            (case.error_type, IndexError), match=f"{case.error_regex}|allowed range"
        ):
            op(sample.input, *sample.args, **sample.kwargs)

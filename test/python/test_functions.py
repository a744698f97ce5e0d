"""Values, strides and gradients, against PyTorch's own."""

import itertools
import random
from types import SimpleNamespace

import pytest
import torch
from torch.autograd import forward_ad
from torch.testing._internal.two_tensor import TwoTensor

import hipkiln
import hipkiln.torch as kiln

FUNCTIONS = [
    name
    for name in kiln.__all__
    if name not in ("kernel", "enable", "is_enabled", "disable", "stats")
    and name not in ("formula", "sort_index", "SortedIndex")
]
MOVERS = ("where", "masked_fill", "index_select", "gather", "gather_nd", "scatter", "index_copy")


def torch_gather_nd(input, index, batch_dims=0):
    batches = [
        torch.arange(size, device=index.device).view(-1, *[1] * (index.dim() - 2 - axis))
        for axis, size in enumerate(index.shape[:batch_dims])
    ]
    return input[(*batches, *index.unbind(-1))].clone(memory_format=torch.contiguous_format)


def torch_scatter_nd(input, index, source, reduce):
    fresh = input.clone(memory_format=torch.contiguous_format)
    return fresh.index_put_(index.unbind(-1), source, accumulate=reduce == "sum")


THEIRS = SimpleNamespace(
    gather_nd=torch_gather_nd,
    scatter_nd=torch_scatter_nd,
    **{name: getattr(torch, name) for name in FUNCTIONS if not name.endswith("_nd")},
)


class Draw:
    def __init__(self, seed, device):
        self.random = random.Random(seed)
        self.device = device

    def shape(self, least=0, most=4):
        sizes = (1, 1, 2, 3, 5, 8)
        return [self.random.choice(sizes) for _ in range(self.random.randint(least, most))]

    def narrowed(self, shape):
        kept = shape[self.random.choice((0, 0, 1)) :]
        return shape if self.random.random() < 0.5 else [self.random.choice((n, 1)) for n in kept]

    def laid_out(self, values):
        """The same values with axes in any order, and perhaps with gaps."""
        order = list(range(values.dim()))
        if self.random.random() < 0.6:
            self.random.shuffle(order)
        strides, stride = [0] * values.dim(), self.random.choice((1, 1, 1, 2))
        for axis in reversed(order):
            strides[axis] = stride
            stride = stride * values.shape[axis] + self.random.choice((0, 0, 0, 3))
        memory = torch.empty(stride + 1, dtype=values.dtype, device=self.device)
        return memory.as_strided(values.shape, strides, 1).copy_(values)

    def data(self, shape):
        return self.laid_out(torch.randn(shape, dtype=torch.float64)).requires_grad_()

    def mask(self, shape):
        return self.laid_out(torch.rand(self.narrowed(shape)) < 0.5)

    def index(self, extent, shape):
        return self.laid_out(torch.randint(extent, shape))

    def where(self):
        shape = self.shape()
        return self.mask(shape), self.data(self.narrowed(shape)), self.data(self.narrowed(shape))

    def masked_fill(self):
        shape = self.shape()
        value = self.random.choice((0.5, -2, self.data([])))
        return self.data(self.narrowed(shape)), self.mask(shape), value

    def index_select(self):
        shape = self.shape(1)
        dim = self.random.randrange(-len(shape), len(shape))
        return self.data(shape), dim, self.index(shape[dim], [self.random.choice((0, 1, 7, 40))])

    def gather(self):
        shape = self.shape(1)
        dim = self.random.randrange(-len(shape), len(shape))
        sizes = [self.random.randint(1, size) for size in shape]
        sizes[dim] = self.random.choice((1, 4, 20))
        return self.data(shape), dim, self.index(shape[dim], sizes)

    def gather_nd(self):
        batch, extents, outer = self.shape(0, 1), self.shape(1, 2), self.shape(0, 2)
        tuples = torch.stack([torch.randint(-n, n, batch + outer) for n in extents], -1)
        return self.data(batch + extents + self.shape(0, 2)), self.laid_out(tuples), len(batch)

    def scatter_add(self):
        input, dim, index = self.gather()
        return input, dim, index, self.data(index.shape)

    def scatter_reduce(self):
        return *self.scatter_add(), self.random.choice(("sum", "prod", "mean", "amax", "amin"))

    def scatter(self):
        """PyTorch's result is defined only where no index repeats."""
        input, dim, _ = self.gather()
        index = self.laid_out(
            torch.rand(input.shape).argsort(dim).narrow(dim, 0, 1 + input.shape[dim] // 2)
        )
        return input, dim, index, self.random.choice((2.5, self.data(index.shape)))

    def index_add(self):
        input, dim, index = self.index_select()
        return input, dim, index, self.data(input.index_select(dim, index).shape)

    def index_reduce(self):
        return *self.index_add(), self.random.choice(("prod", "mean", "amax", "amin"))

    def index_copy(self):
        input, dim, index = self.index_select()
        index = index.unique().flip(0)
        return input, dim, index, self.data(input.index_select(dim, index).shape)

    def scatter_nd(self):
        extents, outer, slices = self.shape(1, 2), self.shape(1, 2), self.shape(0, 2)
        tuples = torch.stack([torch.randint(-n, n, outer) for n in extents], -1)
        return self.data(extents + slices), self.laid_out(tuples), self.data(outer + slices), "sum"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_random_layouts_match_pytorch(name, device):
    for seed in range(150):
        draw = Draw(seed, device)
        arguments = getattr(draw, name)()
        ours, theirs = (getattr(functions, name)(*arguments) for functions in (kiln, THEIRS))
        error = 0 if name in MOVERS else 1e-12
        torch.testing.assert_close(ours, theirs, rtol=error, atol=error)
        assert ours.stride() == theirs.stride(), seed

        leaves = [item for item in arguments if getattr(item, "requires_grad", False)]
        grad = draw.laid_out(torch.randn_like(theirs))
        torch.testing.assert_close(*(torch.autograd.grad(y, leaves, grad) for y in (ours, theirs)))
    hipkiln.check()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_first_and_second_derivatives(name, device):
    for seed in range(4):
        arguments = getattr(Draw(seed, device), name)()
        assert torch.autograd.gradcheck(getattr(kiln, name), arguments, fast_mode=True)
        assert torch.autograd.gradgradcheck(getattr(kiln, name), arguments, fast_mode=True)


def test_where_promotes_as_pytorch_does(device):
    condition = torch.tensor([True, False], device=device)
    dtypes = (torch.bool, torch.uint8, torch.int32, torch.float16, torch.bfloat16, torch.complex64)
    operands = [True, 3, -0.5, torch.tensor(2.5, dtype=torch.float64), torch.tensor(7)]
    operands += [torch.tensor([1, 0], device=device).to(dtype) for dtype in dtypes]
    for input, other in itertools.product(operands, repeat=2):
        theirs = torch.where(condition, input, other)
        torch.testing.assert_close(kiln.where(condition, input, other), theirs, rtol=0, atol=0)
    assert torch.equal(kiln.where(condition)[0], torch.where(condition)[0])


def test_fill_values_convert_as_in_pytorch(device):
    mask = torch.tensor([True, False], device=device)
    cases = [
        (torch.float32, 0.0),
        (torch.float32, -0.0),
        (torch.float16, -torch.inf),
        (torch.bfloat16, 0.1),
        (torch.int64, 2**53 + 1),
        (torch.int32, 2.7),
        (torch.bool, 2),
        (torch.complex64, 1 - 2j),
    ]
    for dtype, value in cases:
        input = torch.zeros(2, dtype=dtype, device=device)
        ours, theirs = (
            of.masked_fill(input, mask, value).view(torch.uint8) for of in (kiln, torch)
        )
        assert torch.equal(ours, theirs), (dtype, value)
    for value in (-1e9, torch.tensor(-1e9), torch.tensor(-1e9, device=device)):
        with pytest.raises(RuntimeError, match="overflow"):
            kiln.masked_fill(torch.zeros(2, dtype=torch.float16, device=device), mask, value)


def test_lazy_conjugates_and_negations_are_resolved(device):
    numbers = torch.tensor([1 + 2j, 3 - 4j], device=device).conj()
    index = torch.tensor([1, 0], device=device)
    for input in (numbers, numbers.imag):
        assert torch.equal(kiln.gather(input, 0, index), torch.gather(input, 0, index))


def test_out_is_written_where_it_lies(device):
    input, index = torch.randn(4, 3, device=device), torch.tensor([3, 0], device=device)
    buffer = torch.zeros(3, 4, device=device)
    out = buffer[:, :2].t()
    assert kiln.index_select(input, 0, index, out=out) is out
    assert torch.equal(buffer, torch.cat([input[index].t(), torch.zeros_like(out.t())], 1))
    grown = kiln.where(input > 0, input, 0, out=input.new_empty(0))
    assert torch.equal(grown, input.relu())


def test_narrow_gradients_are_summed_wide(device):
    table = torch.zeros(3, dtype=torch.bfloat16, device=device, requires_grad=True)
    kiln.index_select(table, 0, torch.ones(4096, dtype=torch.int32, device=device)).sum().backward()
    assert table.grad.tolist() == [0, 4096, 0]


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "scatter_nd"])
def test_subclasses_and_transforms_get_pytorchs_function(name, device):
    arguments = getattr(Draw(5, device), name)()
    position = int(name == "where")
    data = arguments[position].detach().contiguous()

    def results_of(functions):
        def call(data):
            return getattr(functions, name)(*arguments[:position], data, *arguments[position + 1 :])

        return call(TwoTensor(data, -data)).b, torch.func.grad(lambda x: call(x).sum())(data)

    torch.testing.assert_close(results_of(kiln), results_of(THEIRS))


def test_transforms_that_would_lose_a_tangent_are_refused(device):
    data, index = torch.ones(3, device=device), torch.tensor([2, 0], device=device)

    def pick(input, **options):
        return kiln.gather(input, 0, index, bounds="ignore", **options)

    with pytest.raises(NotImplementedError):
        torch.func.jvp(pick, (data,), (data,))
    with forward_ad.dual_level():
        assert pick(data).tolist() == [1, 1]
        dual = forward_ad.make_dual(data, data * 3)
        assert forward_ad.unpack_dual(kiln.gather(dual, 0, index)).tangent.tolist() == [3, 3]
        with pytest.raises(NotImplementedError):
            pick(dual, out=data.new_empty(2))
    jacobian = torch.autograd.functional.jacobian(pick, data, vectorize=True)
    assert jacobian.tolist() == [[0, 0, 1], [1, 0, 0]]
    assert torch.equal(torch.func.jacrev(pick)(data), jacobian)
    assert torch.func.vmap(pick, 1)(torch.eye(3, device=device)).T.tolist() == jacobian.tolist()


def test_bad_arguments_name_their_cause(device):
    data, index = torch.zeros(2, 3, device=device), torch.zeros(2, dtype=torch.long, device=device)
    refusals = {
        "dim 2 is outside": lambda: kiln.index_select(data, 2, index),
        "index has rank 1": lambda: kiln.gather(data, 0, index),
        "must be i32 or i64": lambda: kiln.gather_nd(data, data),
        "does not broadcast": lambda: kiln.where(index > 0, data, data),
        "must be bool": lambda: kiln.masked_fill(data, data, 0),
        "share a dtype": lambda: torch.ops.hipkiln.select(data > 0, data, data.int(), False),
        "other is torch.int64": lambda: torch.ops.hipkiln.select(
            index > 0, index.cfloat(), index, False
        ),
        "must have rank 0": lambda: kiln.masked_fill(data, data > 0, data),
        "16-byte elements": lambda: kiln.index_select(data.to(torch.complex128), 0, index),
        "cannot be resized": lambda: kiln.index_select(data, 1, index, out=data),
        "out is torch.int64": lambda: kiln.index_select(data, 0, index, out=index),
    }
    for cause, call in refusals.items():
        with pytest.raises(hipkiln.ProblemError, match=cause):
            call()

"""Formulas from Python: values, derivatives, and PyTorch's transforms."""

import copy
import pickle
from pathlib import Path

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

import hipkiln
import hipkiln.torch as kiln
from support import counting, needs_gpu, python, saved_tensors

NODES, EDGES, WIDTH = 5, 11, 2
propagate = kiln.formula("y[dst[e], c] = sum(w[e] * x[src[e], c])")


def in_pytorch(x, w, src, dst, size=NODES):
    return x.new_zeros(size, x.shape[1]).index_add(0, dst, w[:, None] * x[src])


def graph(device, dtype=torch.float64, nodes=NODES, edges=EDGES):
    x, w = (
        torch.randn(shape, dtype=dtype, device=device, requires_grad=True)
        for shape in ((nodes, WIDTH), (edges,))
    )
    src, dst = torch.randint(nodes, (2, edges), device=device)
    return {"x": x, "w": w, "src": src, "dst": dst}


def with_gradients(function, inputs):
    result = function(**inputs)
    leaves = [each for each in inputs.values() if getattr(each, "requires_grad", False)]
    return result, *torch.autograd.grad(result.square().sum(), leaves)


def test_values_and_gradients_however_the_index_is_given(device):
    inputs = graph(device)
    expected = with_gradients(in_pytorch, inputs)
    plain = with_gradients(lambda **given: propagate(**given, size=NODES), inputs)
    torch.testing.assert_close(plain, expected)
    sorts = {name: kiln.sort_index(inputs[name], NODES) for name in ("src", "dst")}
    inputs["dst"].zero_()  # A snapshot does not follow.
    bare = {name: kiln.SortedIndex(each.starts, each.order) for name, each in sorts.items()}
    for given in (sorts, bare):
        assert all(map(torch.equal, with_gradients(propagate, inputs | given), plain))
    assert propagate(**inputs | sorts, size=torch.tensor(NODES + 2))[NODES:].count_nonzero() == 0


# Between them these have every operation, reduction and kind of subscript.
DIFFERENTIATED = [
    "y[dst[e], c] = sum(w[e] * x[src[e], c])",
    "y[dst[e], c] = max(w[e] * x[src[e], c] - x[dst[e], c] / 3)",
    "y[e] = sum(tanh(x[src[e], c]) / sqrt(1 + exp(-w[e])) * log(abs(x[dst[e], c]) + 1))",
    "y[c] = min(where(w[e] > 0, max(x[src[e], c], w[e]), min(w[e] * w[e], x[src[e], c])))",
    "y[dst[e], src[e]] = sum(w[e] * w[e] + x[n, c])",
]


@pytest.mark.parametrize("text", DIFFERENTIATED)
def test_first_and_second_derivatives(text, device):
    inputs = {name: each for name, each in graph(device).items() if name + "[" in text}
    size = [NODES] * text.partition("=")[0].count("[e]") if "y[dst" in text else ()

    def function(x, w):
        return kiln.formula(text)(**inputs | {"x": x, "w": w}, size=size)

    leaves = inputs["x"], inputs["w"]
    assert gradcheck(function, leaves, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(function, leaves, fast_mode=True)


def test_a_third_derivative(device):
    x = torch.tensor([0.5, 2], dtype=torch.float64, device=device, requires_grad=True)
    result = kiln.formula("y = sum(exp(alpha * x[i]))")(x=x, alpha=3)
    for _ in range(3):
        (result,) = torch.autograd.grad(result.sum(), x, create_graph=True)
    torch.testing.assert_close(result, 27 * (3 * x).exp())


def test_derivatives_of_a_long_formula_stay_within_the_limits(device):
    def in_steps(w, tanh):
        value = w
        for _ in range(86):
            value = tanh(value * w + 1)
        return value

    text = "w[e]"
    for _ in range(86):
        text = f"tanh({text} * w[e] + 1)"
    w = torch.linspace(-0.3, 0.3, 4, dtype=torch.float64, device=device, requires_grad=True)
    found, expected = kiln.formula(f"y[e] = {text}")(w=w), in_steps(w, torch.tanh)
    for is_last in (False, True):
        found, expected = (
            torch.autograd.grad(each.sum(), w, create_graph=not is_last)[0]
            for each in (found, expected)
        )
        torch.testing.assert_close(found, expected)


def test_forward_mode_keeps_guards_and_nests(device):
    x, ones = torch.tensor([[0.0, 2], [1, 1]], device=device)

    def tangent(function):
        return lambda x: torch.func.jvp(function, (x,), (ones,))[1]

    guarded = kiln.formula("y[e] = where(x[e] > 0, 1 / x[e], 0)")
    assert tangent(lambda x: guarded(x=x))(x).tolist() == [0, -0.25]
    weighed = kiln.formula("y[e] = sqrt(w[e]) * x[e]")
    assert tangent(lambda given: weighed(x=given, w=2 * x))(x).tolist() == [0, 2]
    cube = kiln.formula("y[e] = x[e] * x[e] * x[e]")
    assert tangent(tangent(lambda x: cube(x=x)))(x).tolist() == [0, 12]


@pytest.mark.parametrize("rows", [3, 5])
@pytest.mark.parametrize(
    "text",
    [
        "y[dst[e], c] = sum(x[src[e], c] - x[dst[e], c] + w[e])",
        "y[e, c] = x[dst[e], c] * w[e] + x[src[e], c]",
    ],
)
def test_row_pointers_alone_give_the_same_gradients(text, rows, device):
    inputs = graph(device, nodes=rows, edges=5)
    size = 3 if "y[dst" in text else ()

    def gradients(**given):
        return with_gradients(lambda **both: kiln.formula(text)(**both, size=size), inputs | given)

    # The last position lies outside them, and so has no term.
    expected = gradients(dst=torch.tensor([0, 0, 1, 2, 9], device=device), bounds="ignore")
    found = gradients(dst=kiln.SortedIndex(torch.tensor([0, 2, 3, 4], device=device)))
    assert all(map(torch.equal, found, expected))


def test_what_a_snapshot_ignored_stays_out(device):
    x = torch.ones(3, device=device, requires_grad=True)
    index = kiln.sort_index(torch.tensor([0, -1], device=device), 3, bounds="ignore")
    y = kiln.formula("y[e] = x[i[e]]")(x=x, i=index, negative="wrap")
    assert (y.tolist(), torch.autograd.grad(y.sum(), x)[0].tolist()) == ([1, 0], [1, 0, 0])


def test_a_nan_takes_the_gradient_of_a_maximum(device):
    x = torch.tensor([1, torch.nan], device=device, requires_grad=True)
    assert torch.autograd.grad(kiln.formula("y = max(x[e])")(x=x), x)[0].tolist() == [0, 1]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_ties_share_the_gradient_even_if_the_maximum_is_rounded(dtype, device):
    x = torch.tensor([1, 3, 3, 7, 2], dtype=dtype, device=device, requires_grad=True)
    dst = torch.tensor([0, 0, 0, 2, 2], device=device)
    kiln.formula("y[dst[e]] = max(x[e] / 7 * 7 + 0.001)")(x=x, dst=dst, size=3).sum().backward()
    assert x.grad.tolist() == [0, 0.5, 0.5, 1, 0]


def test_a_term_that_is_left_out_has_no_gradient(device):
    w = torch.ones(3, device=device, requires_grad=True)
    src = torch.tensor([0, -100, 1], device=device)
    y = kiln.formula("y[e] = w[e] + x[src[e]]")(w=w, x=w.detach(), src=src, bounds="ignore")
    assert y.tolist() == [2, 0, 2]
    assert torch.autograd.grad(y.sum(), w)[0].tolist() == [1, 0, 1]


def test_backward_shares_sorts_and_saves_no_row_for_an_edge(device):
    inputs = graph(device) | {"f": torch.randn(EDGES, WIDTH, device=device, requires_grad=True)}
    text = "y[dst[e], c] = sum(w[e] * (x[src[e], c] - x[dst[e], c]) + f[e, c])"
    with counting() as counts:
        with saved_tensors() as saved:
            y = kiln.formula(text)(**inputs, size=NODES)
        y.sum().backward()
    assert counts["served"] == {"formula": 5, "sort_index": 1}
    assert max(each.numel() for each in saved) <= EDGES


def test_dtypes_numbers_and_autocast(device):
    x = torch.tensor([1, 2], dtype=torch.bfloat16, device=device, requires_grad=True)
    scale = kiln.formula("y[i] = alpha * n[i] * x[i]")
    n = torch.tensor([3, 4], device=device)
    with torch.autocast(device):
        assert scale(x=x, n=n, alpha=2).dtype == torch.bfloat16
        compiles = hipkiln.counters(device)["compiles"]
        assert scale(x=x, n=n, alpha=-0.5).tolist() == [-1.5, -4]
        assert hipkiln.counters(device)["compiles"] == compiles
        y = scale(x=x, n=n, alpha=1, dtype=torch.float32)
    y.sum().backward()
    assert (y.dtype, x.grad.dtype, x.grad.tolist()) == (torch.float32, torch.bfloat16, [3, 4])


def test_torch_func(device):
    inputs = graph(device)
    x, w, src, dst = inputs.values()
    many_src = torch.stack([src, dst, src.flip(0)], dim=1)

    def transforms(function):
        def loss(x, w, src):
            return function(x=x, w=w, src=src, dst=dst, size=NODES).tanh().sum()

        each_gradient = torch.func.vmap(torch.func.grad(loss), (None, 0, 1))
        return each_gradient(x, w * x[:3, :1], many_src), torch.func.hessian(loss)(x, w, src)

    torch.testing.assert_close(transforms(propagate), transforms(in_pytorch))


def test_compiled_with_changing_sizes_and_numbers(device):
    def layer(x, w, src, dst, alpha):
        scaled = kiln.formula("v[e] = alpha * w[e]")(w=w, alpha=alpha)
        return propagate(x=x, w=scaled, src=src, dst=kiln.sort_index(dst, x.shape[0]))

    torch.compiler.reset()
    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend="aot_eager")
    for step, (nodes, edges) in enumerate([(5, 11), (7, 30)]):
        inputs = graph(device, nodes=nodes, edges=edges) | {"alpha": step + 0.5}
        with torch.compiler.set_stance("fail_on_recompile" if step else "default"):
            found = with_gradients(compiled, inputs)
        assert all(map(torch.equal, found, with_gradients(layer, inputs)))


def test_compiled_under_transforms_with_a_number_first(device):
    def scaled(x):
        return kiln.formula("y[e] = alpha * x[e] * x[e]")(alpha=0.5, x=x)

    x = torch.randn(2, 3, dtype=torch.bfloat16, device=device)
    for function in (scaled, torch.func.grad(lambda x: scaled(x).sum())):
        batched = torch.func.vmap(function)
        compiled = torch.compile(batched, fullgraph=True, backend="aot_eager")
        torch.testing.assert_close(compiled(x), batched(x))


def test_meta_tensors_tracing_export_and_copies(device):
    class Layer(torch.nn.Module):
        def forward(self, x, w, src, dst):
            return propagate(x=x, w=w, src=src, dst=dst, size=NODES)

    inputs = graph(device)
    assert Layer()(*(each.to("meta") for each in inputs.values())).shape == (NODES, WIDTH)
    exported = torch.export.export(Layer(), tuple(inputs.values())).module()
    for module in (exported, torch.fx.symbolic_trace(Layer())):
        found = with_gradients(lambda module=module, **given: module(*given.values()), inputs)
        torch.testing.assert_close(found, with_gradients(in_pytorch, inputs))
    for twin in (copy.deepcopy(propagate), pickle.loads(pickle.dumps(propagate))):
        assert torch.equal(twin(**inputs, size=NODES), Layer()(**inputs))


@pytest.mark.parametrize("name", ["graph_layer", "experts", "potential"])
def test_an_example_trains(name):
    script = Path(__file__).parents[2] / "examples" / f"{name}.py"
    result = python(f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')")
    losses = [float(line.split()[-1]) for line in result.stdout.splitlines()]
    assert len(losses) == 20, result.stderr
    assert losses[-1] < 0.7 * losses[0]


@needs_gpu
def test_a_cuda_graph_replays_it():
    inputs = {name: each.detach() for name, each in graph("cuda").items()}
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        result = propagate(**inputs, size=NODES)
    inputs["dst"].random_(NODES)
    captured.replay()
    torch.testing.assert_close(result, in_pytorch(**inputs))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"size": ()}, r"size= must give the size of dst\[e\]"),
        ({"size": (3, 4)}, "size= must give"),
        ({"w": torch.ones(3)}, "letter e has size 11 on axis 0 of dst, but 3 on axis 0 of w"),
        ({"x": torch.ones(3)}, r"x has shape \(3,\), but must have rank 2"),
        ({"w": torch.ones(EDGES, device="meta")}, "w is on meta, but dst is on cpu"),
        ({"x": 1.0}, "x is a number"),
        ({"v": 1.0}, "v is not an input"),
        ({"src": torch.ones(EDGES)}, "i32 or i64"),
        ({"dtype": torch.int32}, "its dtype must be f16"),
        ({"bounds": "x=f32"}, "bounds 'report' or 'ignore'"),
    ],
)
def test_bad_arguments_are_named(change, cause):
    with pytest.raises(hipkiln.ProblemError, match=cause):
        propagate(**graph("cpu") | {"size": NODES} | change)


def test_bad_text_and_a_bad_index():
    with pytest.raises(hipkiln.ProblemError, match=r"column 12 .* expected a number"):
        kiln.formula("y[e] = x * ")
    with pytest.raises(hipkiln.ProblemError, match="size is a keyword"):
        kiln.formula("y[e] = size[e]")
    with pytest.raises(IndexError, match="0 to 1"):
        propagate(**graph("cpu"), size=2)


def test_a_sorted_index_knows_its_size_and_moves(device):
    moved = kiln.sort_index(torch.tensor([2, 0, 2], device=device), 3).to("cpu")
    assert moved.size == 3
    assert [each.tolist() for each in moved] == [[0, 1, 1, 3], [1, 0, 2], [2, 0, 2]]

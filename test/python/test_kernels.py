"""An application's own kernels, as functions and as custom ops."""

import copy
import pickle
import runpy
from pathlib import Path

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

import hipkiln
from hipkiln.torch import kernel
from support import python

EXAMPLES = Path(__file__).parents[2] / "examples"

RAMP = """
#pragma hipkiln type     T
#pragma hipkiln output   y      T[ceil_div(n, 2), -n / 2 + n]
#pragma hipkiln output   count  i64[] optional
#pragma hipkiln scalar   lambda f64 = 1
#pragma hipkiln launch   blocks=1 threads=1
extern "C" __global__ void ramp(const Args a) {
  const int64_t size = (a.n + 1) / 2 * (a.n - a.n / 2);
  for (int i = 0; i < size; ++i) a.y.data[i] = i * a.lambda;
  if (a.count.present) a.count() = size;
}
"""


@pytest.fixture(autouse=True)
def kernel_path(monkeypatch):
    monkeypatch.setenv("HIPKILN_KERNEL_PATH", str(EXAMPLES / "kernels"))


def norm(x, weight, eps=1e-6):
    return torch.rms_norm(x.float(), weight.shape, weight.float(), eps).to(x.dtype)


def rotary_arguments(device, tokens=3):
    qkv = torch.randn(2, tokens, 4, 16, device=device)
    angles = torch.randn(7, 8, device=device)
    return qkv, torch.randint(7, (2, tokens), device=device), angles.cos(), angles.sin()


def turned(qkv, position, cos, sin):
    first, second = qkv[:, :, :3].chunk(2, -1)
    cos, sin = cos[position].unsqueeze(2), sin[position].unsqueeze(2)
    qk = torch.cat([first * cos - second * sin, second * cos + first * sin], -1)
    return torch.cat([qk, qkv[:, :, 3:]], 2)


def test_a_file_takes_any_strides_and_a_changing_scalar(device):
    rms_norm = kernel("rms_norm")
    x = torch.randn(4, 600, device=device).bfloat16()[:, :300]
    weight = torch.randn(300, device=device).bfloat16()
    torch.testing.assert_close(rms_norm(x, weight), norm(x, weight))
    for eps in (0.5, 2, 0.5):
        torch.testing.assert_close(rms_norm(x, weight=weight, eps=eps), norm(x, weight, eps))
    torch.testing.assert_close(rms_norm(x, weight, eps=None), norm(x, weight))
    with pytest.raises(hipkiln.ProblemError, match="does not fit f32"):
        rms_norm(x, weight, eps=1e39)
    assert kernel("RMS_norm") is rms_norm


def test_optional_tensors_and_leading_axes(device):
    x, residual = torch.randn(2, 3, 2, 40, device=device)
    weight, bias = torch.randn(2, 40, device=device)
    for extra, shift in (((), 0), ((None,), 0), ((bias,), bias)):
        y, total = kernel("add_rms_norm")(x, residual, weight, *extra)
        torch.testing.assert_close((y, total), (norm(x + residual, weight) + shift, x + residual))


def test_inout_writes_in_place_and_counts_a_version(device):
    qkv, *rest = rotary_arguments(device)
    wanted = turned(qkv, *rest)
    assert kernel("rotary")(qkv[:, :, :2], qkv[:, :, 2:3], *rest) is None
    torch.testing.assert_close(qkv, wanted)
    assert qkv._version > 0


def test_a_source_with_sizes_and_types_as_keywords(device):
    ramp = kernel("ramp", RAMP)
    y, count = ramp(n=3, T=torch.int16, device=device, **{"lambda": 2})
    assert (y.tolist(), y.dtype, y.device.type) == ([[0, 2], [4, 6]], torch.int16, device)
    assert count.item() == 4
    y, count = ramp(n=3, T=torch.float32, device=device, count=False, **{"lambda": -0.0})
    assert count is None
    assert y.signbit().all()


def test_a_flag_is_a_constant_or_a_scalar(device):
    flags = kernel(
        "flags",
        """
        #pragma hipkiln output   y      i32[]
        #pragma hipkiln constant causal = 0
        #pragma hipkiln scalar   on     bool = false
        #pragma hipkiln launch   blocks=1 threads=1
        extern "C" __global__ void flags(const Args a) { a.y() = 2 * a.causal + a.on; }
        """,
    )

    def each():
        return [flags(causal=True, on=on, device=device) for on in (True, False)]

    for function in (each, torch.compile(each, fullgraph=True, backend="aot_eager")):
        assert [y.item() for y in function()] == [3, 2]


def test_defining_a_name_again_leaves_the_earlier_function():
    first = kernel("ramp", RAMP)
    second = kernel("ramp", RAMP.replace("i * a.lambda", "7"))
    assert kernel("ramp") is second
    assert [f(n=1, T=torch.int8)[0].item() for f in (first, second)] == [0, 7]


def test_a_model_that_holds_one_is_copied_and_saved():
    model = torch.nn.Module()
    model.kernels = [kernel("rms_norm"), kernel("ramp", RAMP)]
    kernel("ramp", RAMP.replace("i * a.lambda", "7"))
    assert copy.deepcopy(model).kernels == model.kernels
    assert pickle.loads(pickle.dumps(model)).kernels == model.kernels


def test_mistakes_are_named(device):
    rms_norm = kernel("rms_norm")
    x = torch.ones(2, 4096, device=device)
    for arguments, keywords, error, message in [
        ((x, x[0, 1:]), {}, hipkiln.ProblemError, "n is 4096 in x but 4095 in weight"),
        ((x,), {}, hipkiln.ProblemError, "weight= is missing"),
        ((x, x[0]), {"eps": "1 block=2"}, hipkiln.ProblemError, "is not a number"),
        ((x, x[0]), {"eps": 1e39}, hipkiln.ProblemError, "does not fit f32"),
        ((x, x[0].to("meta")), {}, hipkiln.ProblemError, "weight is on meta"),
        ((x, x[0]), {"epsilon": 1}, TypeError, "'epsilon'"),
        ((x, x[0], x), {}, TypeError, "3 tensors are too many"),
        ((x, 1e-5), {}, TypeError, "weight is float, not a tensor"),
    ]:
        with pytest.raises(error, match=message):
            rms_norm(*arguments, **keywords)
    with pytest.raises(hipkiln.ProblemError, match="unknown operator 'absent'"):
        kernel("absent")
    with pytest.raises(hipkiln.ProblemError, match="kept for a built-in"):
        kernel("gather")
    with pytest.raises(hipkiln.ProblemError, match=r"bad\.hip:2: expected"):
        kernel("bad", "\n#pragma hipkiln inptu x")
    with pytest.raises(RuntimeError, match=r"ramp\.hip[:(]9"):
        kernel("ramp", RAMP.replace("a.lambda;", "a.mu;"))(n=1, T=torch.int8, device=device)


def test_a_gradient_is_never_dropped_in_silence(device):
    x = torch.ones(2, 8, device=device, requires_grad=True)
    with pytest.raises(NotImplementedError, match="no formula"):
        torch.func.jvp(lambda x: kernel("rms_norm")(x, x[0]), (x,), (x,))
    with pytest.raises(RuntimeError, match="no autograd formula"):
        kernel("rms_norm")(x, x[0]).sum().backward()
    qkv, *rest = rotary_arguments(device)
    qkv = qkv.requires_grad_() * 1
    with pytest.raises(hipkiln.ProblemError, match="mark_dirty"):
        kernel("rotary")(qkv[:, :, :2], qkv[:, :, 2:3], *rest)


def test_meta_and_fake_tensors_get_shapes_from_the_header():
    gemv = kernel("int4_gemv")

    def product(device, columns):
        weight = torch.empty(5, 128, dtype=torch.uint8, device=device)
        return gemv(weight, torch.empty(5, 2, device=device), torch.empty(columns, device=device))

    assert (product("meta", 256).shape, product("meta", 256).device.type) == ((5,), "meta")
    with FakeTensorMode():
        assert product("cpu", 256).shape == (5,)
        with pytest.raises(hipkiln.ProblemError, match="k % group == 0"):
            product("cpu", 200)


def test_opcheck(device):
    x = torch.randn(2, 3, 16, device=device)
    qkv, *rest = rotary_arguments(device)
    for name, tensors in [
        ("add_rms_norm", (x, x, x[0, 0], None)),
        ("rotary", (qkv[:, :, :2].clone(), qkv[:, :, 2:3].clone(), *rest)),
    ]:
        op = kernel(name)._op
        unset = [None] * (len(op._schema.arguments) - len(tensors) - 1)
        results = torch.library.opcheck(op, (*tensors, *unset, str(x.device)))
        assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("dynamic", [False, True])
def test_compile_takes_the_whole_graph(device, dynamic):
    rotary, add_rms_norm, ramp = kernel("rotary"), kernel("add_rms_norm"), kernel("ramp", RAMP)

    def layer(qkv, position, cos, sin):
        qkv = qkv * 2
        rotary(qkv[:, :, :2], qkv[:, :, 2:3], position, cos, sin)
        steps, _ = ramp(n=qkv.shape[1], T=qkv.dtype, device=qkv.device, count=False)
        return add_rms_norm(qkv, qkv, qkv[0, 0, 0], eps=0.5)[0] + steps.sum()

    torch.compiler.reset()
    compiled = torch.compile(layer, fullgraph=True, dynamic=dynamic)
    for tokens in (3, 5):
        qkv, *rest = rotary_arguments(device, tokens)
        wanted = turned(2 * qkv, *rest)
        steps = sum(range(((tokens + 1) // 2) ** 2))
        wanted = norm(2 * wanted, wanted[0, 0, 0], 0.5) + steps
        torch.testing.assert_close(compiled(qkv, *rest), wanted)


def test_the_example_pairs_a_backward(capsys):
    runpy.run_path(str(EXAMPLES / "custom_autograd.py"), run_name="__main__")
    assert "the gradients agree" in capsys.readouterr().out


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_a_graph_is_captured_on_the_current_stream(device):
    x, weight = torch.randn(4, 64, device=device), torch.randn(64, device=device)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = kernel("rms_norm")(x, weight, eps=0.5)
    x.normal_()
    graph.replay()
    torch.testing.assert_close(y, norm(x, weight, 0.5))


def test_tensors_without_memory_do_not_reach_a_kernel(device):
    rms_norm, weight = kernel("rms_norm"), torch.ones(8, device=device)
    assert rms_norm(torch._efficientzerotensor((2, 8), device=device), weight).count_nonzero() == 0
    whole = torch.ones(3, 8, device=device)
    view = whole[1:]
    whole.untyped_storage().resize_(0)
    with pytest.raises(hipkiln.ProblemError, match="resized to 0"):
        rms_norm(view, weight)


def test_an_error_names_no_scalar_of_an_earlier_call():
    source = """
    #pragma hipkiln output y  f32[]
    #pragma hipkiln scalar at i64
    #pragma hipkiln launch blocks=1 threads=1
    extern "C" __global__ void probe(const Args a) { a.y() = a.check_index(a.at, 5); }
    """
    probe = kernel("probe", source)
    assert probe(at=3, device="cpu").item() == 1
    with pytest.raises(IndexError, match=r"index 7 .* 0 to 4 \(in: probe y=f32\)"):
        probe(at=7, device="cpu")


def test_an_edited_file_is_read_again_and_earlier_functions_keep_theirs(
    device, tmp_path, monkeypatch
):
    monkeypatch.setenv("HIPKILN_KERNEL_PATH", str(tmp_path))
    (tmp_path / "step.hip").write_text(
        """
        #pragma hipkiln output y i32[]
        #pragma hipkiln launch blocks=1 threads=1
        #include "value.h"
        extern "C" __global__ void step(const Args a) { a.y() = kValue; }
        """
    )
    steps = []
    for value in (1, 2, 1):
        (tmp_path / "value.h").write_text(f"constexpr int kValue = {value};")
        steps.append(kernel("step"))
    assert [step(device=device).item() for step in steps] == [1, 2, 1]
    assert steps[0] is steps[2]


SHIFT = """
#pragma hipkiln type     T
#pragma hipkiln type     U
#pragma hipkiln input    x     T[rows..., n] align=16
#pragma hipkiln constant width = next_pow2(n)
#pragma hipkiln output   y     U[rows..., n > 0 ? width : 1 / n]
#pragma hipkiln output   lanes u8[warpSize * sizeof(T)] optional
#pragma hipkiln scalar   by    f32 = 0
#pragma hipkiln dynamic  rows
#pragma hipkiln launch   shift<T, U>(x, y, n, by) blocks=rows threads=width
template <class From, class To>
__global__ void shift(const From* x, To* y, int n, float by) {
  const float value = threadIdx.x < n ? float(x[blockIdx.x * n + threadIdx.x]) : 0;
  y[blockIdx.x * blockDim.x + threadIdx.x] = by == 0 ? value : value + by;
}
"""


def shifted(x, by=0.0, dtype=torch.float32):
    return shift(x, by=by, U=dtype, lanes=False)[0]


shift = kernel("shift", SHIFT)


def test_an_input_whose_layout_is_refused_is_copied(device):
    table = torch.randn(5, 3, 4, device=device)
    for x in (table.transpose(0, 1), table[0, 0].expand(2, 4), table.flatten()[1:5]):
        assert torch.equal(shifted(x), x)
        assert shifted(x.to("meta")).shape == x.shape
    y, lanes = shift(table[0, :, :3], U=torch.float32)
    assert (y.shape, len(lanes)) in (((3, 4), 128), ((3, 4), 256))
    written = torch.empty(2, 3, 2, 16, device=device).transpose(0, 1)
    with pytest.raises(hipkiln.ProblemError, match="do not merge"):
        kernel("rotary")(written, written.clone(), *rotary_arguments(device, 3)[1:])


@pytest.mark.parametrize("name", ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"])
def test_8_bit_floats_convert_as_pytorchs_do(name, device):
    dtype = getattr(torch, f"float8_{name}")
    every = torch.arange(256, dtype=torch.uint8).view(dtype).view(-1, 4)
    exact = {"rtol": 0, "atol": 0, "equal_nan": True}
    torch.testing.assert_close(shifted(every.to(device)).cpu(), every.float(), **exact)
    widen = hipkiln.torch.formula("y[i, j] = x[i, j]")
    torch.testing.assert_close(widen(x=every.to(device)).cpu(), every.float(), **exact)

    halves = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(torch.bfloat16).float()
    x = torch.cat([halves, halves.nextafter(-halves), halves.nextafter(2 * halves)])
    found = shifted(x.view(-1, 256).to(device), dtype=dtype).cpu().float().flatten()
    x = x.clamp(-448, 448) if name == "e4m3fn" else x  # Older releases give a NaN past that.
    torch.testing.assert_close(found, x.to(dtype).float(), **exact)


def test_transforms_and_tracers_take_it(device):
    class Layer(torch.nn.Module):
        def forward(self, x):
            return shifted(x, 1.0) * 2

    x = torch.randn(3, 2, 4, device=device)
    assert torch.equal(torch.func.vmap(Layer(), 1, 1)(x), 2 * (x + 1))
    assert torch.equal(torch.func.grad(lambda w: (w * shifted(x)).sum())(x), x)
    for traced in (
        pickle.loads(pickle.dumps(torch.fx.symbolic_trace(Layer()))),
        make_fx(Layer(), tracing_mode="symbolic")(x),
        torch.export.export(Layer(), (x,)).module(),
        torch.func.functionalize(Layer()),
        torch.compile(torch.func.vmap(Layer().forward), fullgraph=True, backend="aot_eager"),
    ):
        assert torch.equal(traced(x), 2 * (x + 1))

    qkv, position, *tables = rotary_arguments(device)
    wanted = turned(qkv, position, *tables)

    def turn(qkv, position):
        kernel("rotary")(qkv[:, :2], qkv[:, 2:3], position, *tables)
        return qkv

    torch.testing.assert_close(torch.func.vmap(turn)(qkv, position), wanted)


def test_a_scalar_that_changes_at_each_compiled_step_compiles_nothing(device):
    def step(x, by):
        index = torch.zeros(1, 1, dtype=torch.int64, device=device)
        y = hipkiln.torch.masked_fill(shifted(x, by), x < 0, by)
        y = hipkiln.torch.scatter(hipkiln.torch.where(x > 1, by, y), 0, index, by)
        return hipkiln.torch.index_add(y, 0, index[0], x[:1], alpha=by)

    torch.compiler.reset()
    compiled, x = torch.compile(step, fullgraph=True), torch.randn(3, 4, device=device)
    for count, by in enumerate([0.5, 0.25, 0.125, 3.5]):
        with torch.compiler.set_stance("default" if count < 2 else "fail_on_recompile"):
            torch.testing.assert_close(compiled(x, by), step(x, by))


def test_the_verifier_finds_a_race():
    source = """#pragma hipkiln inout y f32[1]
    #pragma hipkiln launch blocks=1 threads=2
    __global__ void racy(const Args a) { a.y(0) += 1; }"""
    result = python(f"kiln.kernel('racy', {source!r})(torch.zeros(1))", HIPKILN_VERIFY="on")
    assert "racy.hip:3: thread (1, 0, 0) of block (0, 0, 0) reads y(0), in a race" in result.stderr

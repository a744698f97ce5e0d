"""torch.compile under enable(): scatters become formulas, and nothing is left to atomics."""

import random
import re

import pytest
import torch
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.utils import counters
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._inductor import config
from torch._inductor.decomposition import select_decomp_table
from torch._inductor.utils import run_and_get_code
from torch.utils.checkpoint import checkpoint

import hipkiln
import hipkiln.torch as kiln
from hipkiln.torch._compiler.fusion import Fusion
from support import counting, needs_gpu, python, saved_tensors

pytestmark = pytest.mark.filterwarnings("error:hipkiln does not fit")
NODES, EDGES, WIDTH = 7, 30, 16
ATOMIC = re.compile("atomic_add(?!_found)")


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()
    with config.patch(fx_graph_cache=False):
        yield


def graph(device, nodes=NODES, edges=EDGES):
    x = torch.randn(nodes, WIDTH, device=device, requires_grad=True)
    w = torch.rand(edges, device=device, requires_grad=True)
    return x, w, torch.randint(nodes, (2, edges), device=device)


def propagate(x, w, ends):
    return torch.zeros_like(x).index_add(0, ends[1], w[:, None] * x[ends[0]])


def with_gradients(function, *inputs, leaves=None):
    result = function(*inputs)
    leaves = leaves or [each for each in inputs if each.requires_grad]
    loss = result.float().square().sum()
    return result, *torch.autograd.grad(loss, leaves, allow_unused=True, materialize_grads=True)


def eagerly(function, *inputs, leaves=None):
    with kiln.disable():
        return with_gradients(function, *inputs, leaves=leaves)


def served_by(work):
    with counting() as counts:
        work()
    return counts["served"]


def fusing_backend(device):
    """The pass on Inductor's own decompositions, without its slow code generation."""

    def partition(module, inputs, **keywords):
        Fusion(module.graph, [device]).run()
        module.recompile()
        return min_cut_rematerialization_partition(module, inputs, **keywords)

    return aot_autograd(
        fw_compiler=lambda module, _: torch._functorch.aot_autograd.make_boxed_func(module),
        partition_fn=partition,
        decompositions=select_decomp_table(),
        keep_inference_input_mutations=True,
    )


def random_program(seed):
    """Gathers, arithmetic and a reduction, in the spellings that people use."""
    choose = random.Random(seed).choice
    gathers = [
        lambda x, w, ends: x[ends[0]],
        lambda x, w, ends: x.index_select(0, ends[1]),
        lambda x, w, ends: x.gather(0, ends[0][:, None].expand(-1, WIDTH)),
        lambda x, w, ends: x.T[:, ends[1] - NODES].T,
        lambda x, w, ends: x[ends[0], ends[1], None].expand(-1, WIDTH),
        lambda x, w, ends: w.view(-1, 1) * x[0],
    ]
    operations = [
        *(torch.add, torch.sub, torch.mul, torch.maximum),
        lambda a, b: a / (1 + b.abs()).sqrt(),
        lambda a, b: torch.nn.functional.leaky_relu(a, 0.2) * b.sigmoid(),
        lambda a, b: torch.where(a > b, a.tanh(), -b).square(),
        lambda a, b: a * b.sum(1, keepdim=True),
        lambda a, b: (a.view(-1, 2, WIDTH // 2) * b[:, :2, None]).flatten(1),
    ]
    reductions = [
        lambda x, rows, index: torch.zeros_like(x).index_add(0, index, rows),
        lambda x, rows, index: x.index_put((index - NODES,), rows, accumulate=True),
        lambda x, rows, index: x.T.scatter_add(1, index.expand(WIDTH, -1), rows.T),
        lambda x, rows, index: torch.zeros_like(x).scatter_reduce(
            0, index[:, None].expand_as(rows), rows, "amax", include_self=False
        ),
        lambda x, rows, index: x.new_zeros(NODES, NODES).index_put(
            (index, index.flip(0)), rows[:, 0], accumulate=True
        ),
        lambda x, rows, index: rows.sum(0),
    ]
    first, reduce = choose(gathers), reductions[seed % len(reductions)]
    steps = [(choose(operations), choose(gathers)) for _ in range(choose([0, 1, 2, 3]))]

    def program(x, w, ends):
        rows = first(x, w, ends)
        for operation, gather in steps:
            rows = operation(rows, gather(x, w, ends))
        return reduce(x, rows, ends[1])

    return program


@pytest.mark.parametrize("seed", range(18))
def test_random_programs_agree_with_eager(seed, enabled, device):
    program, inputs = random_program(seed), graph(device)
    compiled = torch.compile(program, fullgraph=True, backend=fusing_backend(device))
    found = with_gradients(compiled, *inputs)
    torch.testing.assert_close(found, eagerly(program, *inputs), rtol=1e-3, atol=1e-3)


def test_an_index_is_sorted_once_and_no_row_is_saved(enabled, device):
    def two_layers(x, w, ends):
        return propagate(propagate(x, w, ends).tanh(), w, ends)

    inputs = graph(device)
    compiled = torch.compile(two_layers, fullgraph=True)
    with saved_tensors() as saved:
        counts = served_by(lambda: with_gradients(compiled, *inputs))
    assert counts["sort_index"] == 2
    assert counts["formula"] >= 4
    assert max(each.numel() for each in saved) < EDGES * WIDTH
    torch.testing.assert_close(with_gradients(compiled, *inputs), eagerly(two_layers, *inputs))


def written_after_its_gather(x, w, ends):
    bank = x.detach().repeat(20, 1)
    return lambda w: (propagate(bank, w, ends), bank.mul_(2))[0], [w]


def compared_with_its_maximum(x, w, ends):
    def winners(rows):
        scores = rows * 1.1
        lowest = scores.new_full((NODES, WIDTH), -99)
        top = lowest.scatter_reduce(0, ends[1, :, None].expand_as(scores), scores, "amax")
        return x.index_add(0, ends[1], (scores >= top[ends[1]]).float())

    return winners, [x.detach()[ends[0]].bfloat16()]


def compared_in_f32_within_f64(x, w, ends):
    def masked(x, w):
        return torch.zeros_like(x).index_add(0, ends[1], torch.where(w > 0.1, x[ends[0]], 0))

    return masked, [x.double(), torch.full((EDGES, WIDTH), 0.1, device=x.device)]


def column_major(x, w, ends):
    def added(x):
        return torch.zeros_like(x).index_put_((ends[1],), x[ends[0]], accumulate=True)

    return added, [x.T.contiguous().T]


def over_the_limit_of_letters(x, w, ends):
    return lambda x: x[ends[0] % 2].sum(1), [x[0, 0].repeat([2] * 17)]


@pytest.mark.parametrize(
    "case",
    [
        *(written_after_its_gather, compared_with_its_maximum, compared_in_f32_within_f64),
        *(column_major, over_the_limit_of_letters),
    ],
)
def test_what_fusing_must_not_change(case, enabled, device):
    inputs = graph(device)
    function, arguments = case(*inputs)
    compiled = torch.compile(function, fullgraph=True, backend=fusing_backend(device))
    found = with_gradients(compiled, *arguments, leaves=inputs[:2])
    function, arguments = case(*inputs)
    expected = eagerly(function, *arguments, leaves=inputs[:2])
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)
    assert found[0].stride() == expected[0].stride()


def test_other_scatters_go_to_the_built_in_operators(enabled, device):
    def program(x, w, ends):
        written = x.index_put((ends[0],), w[:, None].expand(-1, WIDTH))
        index = ends[:, :4].T
        return written.scatter(1, index, x).scatter_reduce(1, index, x, "sum", include_self=False)

    inputs = [each.detach() for each in graph(device)]
    found, (code,) = run_and_get_code(torch.compile(program), *inputs)
    assert not ATOMIC.search(code)
    assert "aten.index_put_" in code
    assert torch.equal(found, program(*inputs))


def test_new_sizes_compile_nothing(enabled, device):
    compiled = torch.compile(propagate, dynamic=True)
    assert served_by(lambda: with_gradients(compiled, *graph(device, 9, 70)))["formula"] >= 2
    compiles = hipkiln.counters(device)["compiles"]
    inputs = graph(device, 12, 90)
    with torch.compiler.set_stance("fail_on_recompile"):
        found = with_gradients(compiled, *inputs)
    assert hipkiln.counters(device)["compiles"] == compiles
    torch.testing.assert_close(found, eagerly(propagate, *inputs))


def test_a_compiled_function_follows_the_switch_and_keeps_the_users_pass(device):
    graphs = []
    compiled = torch.compile(propagate, options={"joint_custom_post_pass": graphs.append})
    inputs = [each.detach() for each in graph(device)]

    def formulas():
        return served_by(lambda: compiled(*inputs))["formula"]

    for _ in range(2):
        assert formulas() == 0
        with kiln.enable(device):
            assert formulas() == 1
    assert len(graphs) in (2, 3)  # What was compiled before the first enable() is compiled again.


def test_checkpoints_autocast_and_graph_breaks(enabled, device):
    linear = torch.nn.Linear(WIDTH, WIDTH, device=device)

    def model(x, w, ends):
        x = checkpoint(lambda *given: propagate(*given).sin(), x, w, ends, use_reentrant=False)
        torch._dynamo.graph_break()
        with torch.autocast(device, torch.bfloat16):
            x = linear(x)
            return propagate(x, w.to(x.dtype), ends)

    inputs = graph(device)
    found = with_gradients(torch.compile(model), *inputs)
    for ours, theirs in zip(found, eagerly(model, *inputs), strict=True):
        assert (ours - theirs).float().norm() < 0.03 * theirs.float().norm()


def test_a_bad_index_stops_it(enabled, device):
    if device == "cuda":
        pytest.skip("it would end the GPU's context")
    x, w, ends = (each.detach() for each in graph(device))
    with pytest.raises(IndexError, match="allowed range"):
        torch.compile(propagate)(x, w, ends + 1)


def test_where_the_internals_do_not_fit_it_runs_eagerly(enabled, device, monkeypatch):
    monkeypatch.delattr("torch._dynamo.guards.install_guard")
    inputs = graph(device)
    with pytest.warns(UserWarning, match="runs eagerly"):
        assert served_by(lambda: torch.compile(propagate)(*inputs))["index_add"] == 1


@needs_gpu
def test_reduce_overhead():
    with kiln.enable():
        compiled = torch.compile(propagate, mode="reduce-overhead")
        for _ in range(4):
            inputs = graph("cuda")
            torch.testing.assert_close(
                with_gradients(compiled, *inputs), eagerly(propagate, *inputs)
            )


def test_distributed_data_parallel(tmp_path, device):
    result = python(f"""
kiln.enable("{device}")
torch.distributed.init_process_group("gloo", "file://{tmp_path}/store", rank=0, world_size=1)
class Layer(torch.nn.Linear):
    def forward(self, x, src, dst):
        return torch.zeros_like(x).index_add(0, dst, super().forward(x)[src])
layer = Layer(16, 16, device="{device}")
ends = torch.tensor([[0, 1, 1], [2, 2, 0]], device="{device}")
model = torch.compile(torch.nn.parallel.DistributedDataParallel(layer))
model(torch.ones(3, 16, device="{device}"), *ends).sum().backward()
print(layer.bias.grad[0].item(), kiln.stats()["served"]["formula"])
""")
    assert result.stdout.split()[-2:] == ["3.0", "2"], result.stderr


LAYERS = {
    "GCN": lambda nn: nn.GCNConv(WIDTH, WIDTH),
    "SAGE, mean": lambda nn: nn.SAGEConv(WIDTH, WIDTH),
    "SAGE, max": lambda nn: nn.SAGEConv(WIDTH, WIDTH, aggr="max"),
    "GAT": lambda nn: nn.GATConv(WIDTH, WIDTH, heads=2),
    "GATv2": lambda nn: nn.GATv2Conv(WIDTH, WIDTH, heads=2),
    "Transformer": lambda nn: nn.TransformerConv(WIDTH, WIDTH, heads=2),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_of_pytorch_geometric(name, enabled, device):
    layer = LAYERS[name](pytest.importorskip("torch_geometric.nn")).to(device)
    x, _, ends = graph(device, edges=100)
    leaves = [x, *layer.parameters()]
    compiled = torch.compile(layer)
    with saved_tensors() as saved:
        found, codes = run_and_get_code(with_gradients, compiled, x, ends, leaves=leaves)
    torch.testing.assert_close(found, eagerly(layer, x, ends, leaves=leaves), rtol=1e-3, atol=1e-4)
    assert not any(map(ATOMIC.search, codes))
    # GCN counts degrees in a graph of its own, where a GPU sorts for no such narrow rows.
    unfused = re.findall(r"aten\.scatter\w*_\.", "".join(codes))
    assert len(unfused) == (name == "GCN" and device != "cpu")
    assert not any(
        each.dim() > 1 and len(each) > 2 * WIDTH and each.shape[-1] == WIDTH for each in saved
    )


def test_a_cached_graph_serves_only_the_sizes_that_it_was_compiled_at(
    device, tmp_path, monkeypatch
):
    """Inductor splits a dynamic reduction by those, so another entry could change the bits."""
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))

    def is_cached(rows):
        torch.compiler.reset()
        before = counters["inductor"]["fxgraph_cache_hit"]
        torch.compile(lambda x: x.sum(0), dynamic=True)(torch.ones(rows, 3, device=device))
        return counters["inductor"]["fxgraph_cache_hit"] > before

    with config.patch(fx_graph_cache=True), kiln.enable(device):
        assert [is_cached(rows) for rows in (30, 50, 30)] == [False, False, True]

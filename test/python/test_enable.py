"""PyTorch's own functions on our kernels; test_conformance.py has each operator's samples."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.nn import functional

import hipkiln
import hipkiln.torch as kiln
from support import counting, python

pytestmark = pytest.mark.usefixtures("enabled")


def by_pytorch(function):
    with kiln.disable():
        return function()


def graph_step(x, edges):
    messages = x.index_select(-2, edges[0])
    pooled = torch.zeros_like(x).scatter_add_(0, edges[1, :, None].expand_as(messages), messages)
    pooled = pooled.masked_fill(pooled > 9, 0)
    return pooled, *torch.autograd.grad(pooled.square().sum(), x)


def graph_of(device, nodes=300, edges=5000):
    x = torch.randn(nodes, 8, device=device, requires_grad=True)
    return x, torch.randint(nodes, (2, edges), device=device)


def test_a_with_block_leaves_the_switch_as_it_found_it(device):
    x = torch.ones(2, device=device)

    def is_on():
        with counting() as counts:
            torch.where(x > 0, x, x)
        served = counts["served"] == {"where": 1}
        assert served == kiln.is_enabled() == kiln.is_enabled(x.device)
        return served

    with kiln.enable(device):
        assert is_on()
    assert is_on()
    with kiln.disable():
        assert not is_on()
    assert is_on()
    kiln.disable()
    with kiln.disable():
        assert not is_on()
    with pytest.raises(KeyError), kiln.enable(x.device):
        assert is_on()
        raise KeyError
    assert not is_on()
    with pytest.raises(hipkiln.ProblemError, match="not meta"):
        kiln.enable("meta")


def test_a_step_is_served_whole_and_repeats(device):
    x, edges = graph_of(device)
    with counting() as counts:
        first = graph_step(x, edges)
    served = {"index_select": 1, "scatter_add": 1, "masked_fill": 2, "gather": 1, "index_add": 1}
    assert counts == {"served": served, "passed": {}}
    torch.testing.assert_close(first, graph_step(x, edges), rtol=0, atol=0)
    theirs = by_pytorch(lambda: graph_step(x, edges))
    torch.testing.assert_close(first, theirs, rtol=1e-3, atol=1e-3)


def test_the_debug_log_says_why_a_call_is_passed(device):
    ended = python(
        f"kiln.enable('{device}'); x = torch.ones(2, device='{device}')\n"
        "print(x[x > 0].tolist(), kiln.stats()['passed'])",
        HIPKILN_LOG="debug",
    )
    assert ended.stdout == "[1.0, 1.0] {'index': 1}\n"
    assert "aten::index.Tensor is left to PyTorch: an index is a mask" in ended.stderr
    assert "Warning" not in ended.stderr


def random_subscript(draw, shape, device):
    """Its indices name no place twice, and are separate tensors or views of one."""
    axes = sorted(draw.sample(range(len(shape)), draw.randint(1, len(shape))))
    extents = [shape[axis] for axis in axes]
    places = torch.ones(extents).nonzero()[torch.randperm(torch.Size(extents).numel())[:6]]
    places = (places - torch.tensor(extents) * draw.randint(0, 1)).to(device)
    if len(places) % 2 == 0:
        places = draw.choice((places, places.unflatten(0, (2, -1)).transpose(0, 1)))
    indices = draw.choice(
        (
            places.unbind(-1),
            places.flip(-1).unbind(-1)[::-1],
            [
                index.to(draw.choice((torch.int32, torch.int64)), copy=True)
                for index in places.unbind(-1)
            ],
            torch.meshgrid([torch.randperm(n, device=device)[:2] for n in extents], indexing="ij"),
            [torch.arange(n).view(-1, *[1] * i) for i, n in enumerate(extents)],
            [torch.arange(n).int().view(-1, *[1] * i) for i, n in enumerate(extents)],
        )
    )
    chosen = dict(zip(axes, indices, strict=True))
    return tuple(chosen.get(axis, slice(None)) for axis in range(len(shape)))


@pytest.mark.parametrize("seed", range(4))
def test_subscripts_of_any_form(seed, device):
    draw = random.Random(seed)

    def results():
        written = x.clone()
        written[subscript] = values
        return x[subscript], written

    for _ in range(100):
        rank = draw.randint(1, 4)
        x = torch.randn([draw.choice((1, 2, 3, 5)) for _ in range(rank)], device=device)
        x = x.permute(draw.sample(range(rank), rank))
        subscript = random_subscript(draw, x.shape, device)
        shape = x[subscript].shape[draw.randint(0, 2) :]
        values = draw.choice((2.5, torch.randn(shape, device=device)))
        with counting() as counts:
            ours = results()
        assert counts == {"served": {"index": 1, "index_put": 1}, "passed": {}}
        theirs = by_pytorch(results)
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0, check_stride=True)


def test_an_empty_result_has_pytorchs_strides(device):
    def strides():
        x = torch.ones(0, 1, 3, device=device)
        return torch.where(x.new_ones(0, 1, 1) > 0, x.new_ones(1, 1, 3), x).stride()

    assert strides() == by_pytorch(strides)


def test_index_put_accumulates_values_that_broadcast(device):
    index = torch.tensor([[0, 2], [2, 2]], device=device)
    values = torch.tensor([[1.0, 10], [2, 20]], device=device)
    x = torch.zeros(3, 2, device=device).index_put_((index,), values, accumulate=True)
    assert x.tolist() == [[1, 10], [0, 0], [5, 50]]


@pytest.mark.parametrize("tokens", [6, 15_000])
def test_the_padding_row_gets_no_gradient(tokens, device):
    table = torch.ones(3, 4, device=device, requires_grad=True)
    rows = functional.embedding(torch.arange(tokens, device=device) % 3, table, padding_idx=-2)
    assert torch.autograd.grad(rows.sum(), table)[0][:, 0].tolist() == [tokens / 3, 0, tokens / 3]


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_a_bags_narrow_gradients_are_summed_wide(mode, device):
    table = torch.ones(2, 4, dtype=torch.bfloat16, device=device, requires_grad=True)
    indices = torch.zeros(3 * 1024, dtype=torch.long, device=device)
    offsets = torch.arange(0, 3 * 1024 + 1, 3, device=device)  # The last bag is empty.
    bags = functional.embedding_bag(indices, table, offsets, mode=mode)
    expected = 3 * 1024 if mode == "sum" else 1024
    assert torch.autograd.grad(bags.sum(), table)[0][:, 0].tolist() == [expected, 0]


@pytest.mark.parametrize("weighted", [False, True])
def test_long_bags_have_pytorchs_gradient(weighted, device):
    table = torch.ones(5, 40, dtype=torch.float64, device=device, requires_grad=True)
    indices = torch.randint(5, (3, 1400), device=device)
    weights = torch.rand_like(indices, dtype=table.dtype) if weighted else None

    def gradient():
        bags = functional.embedding_bag(indices, table, mode="sum", per_sample_weights=weights)
        return torch.autograd.grad(bags, table, torch.arange(bags.numel()).to(bags).view_as(bags))

    with counting() as counts:
        ours = gradient()
    assert counts["served"]["embedding_bag_dense_backward"] == 1
    torch.testing.assert_close(ours, by_pytorch(gradient))


def test_a_strided_source_is_read_before_it_is_overwritten(device):
    rows = torch.arange(2, 500, device=device)
    writes = [
        lambda x, source: torch.ops.aten.index_put_(x, [None, rows], source, True),
        lambda x, source: x.index_copy_(1, rows, source),
        lambda x, source: x.index_add_(1, rows, source),
        lambda x, source: x.scatter_(1, rows[:, None].expand_as(source), source),
    ]
    for write in writes:
        x = torch.randn(2, 500, 16, device=device)
        expected = write(x.clone(), x[:, 1:-1])
        assert torch.equal(write(x, x[:, 1:-1]), expected)


def test_parts_of_one_buffer_are_served(device):
    buffer = torch.tensor([[5, 5], [1, 1]], device=device)
    with counting() as counts:
        buffer[0].index_put_((buffer[1],), torch.tensor([7, 8], device=device))
        buffer[0].index_add_(0, buffer[1], buffer[1], alpha=2)
    assert counts == {"served": {"index_put": 1, "index_add": 1}, "passed": {}}
    assert buffer[0].tolist() == [5, 12]


def test_the_compiler_does_not_trace_the_opening_of_a_context(device):
    ended = python(
        f"kiln.enable('{device}'); x = torch.ones(2, device='{device}'); i = x.long()\n"
        "@torch.compile(backend='eager')\n"
        "def falls_back(x):\n"
        "    for _ in range(2):\n"
        "        if x.sum() > 0: x = x[i]\n"
        "falls_back(x)\n"
        "print(torch._dynamo.utils.counters['frames']['total'], kiln.stats()['served'])"
    )
    assert ended.stdout == "1 {'index': 2}\n", ended.stderr


def test_invalid_calls_get_pytorchs_error_and_write_nothing(device):
    x, index = torch.ones(2, device=device), torch.tensor([1, 0], device=device)
    calls = [
        lambda: x.index_add_(0, index, x),
        lambda: x.index_add_(0, index, x, alpha=2),
        lambda: x.index_add_(0, index, x.half()),
        lambda: x.index_add_(1, index, x + 1),
        lambda: x.index_copy_(0, index.int(), x + 1),
        lambda: x.scatter_(0, index, x[:1] + 1),
        lambda: x.scatter_reduce_(0, index, x + 1, "largest"),
        lambda: x.masked_fill_(x.expand(3, 2) > 0, 5),
        lambda: x.half().masked_fill_(x > 0, 1e9),
        lambda: x.index_put_((index,), x),
        lambda: x.index_put_((index,), x.new_ones(3)),
        lambda: x[None][index, index.new_zeros(3)],
        lambda: x.new_ones(0, 0)[:, index],
        lambda: torch.where(x > 0, x, x.new_ones(3)),
        lambda: torch.gather(x, 0, index, out=x.double()),
        lambda: torch.index_select(x, 0, index[:1], out=x),
    ]

    def error_of(call):
        with pytest.raises((RuntimeError, IndexError)) as raised:
            call()
        return raised.type, str(raised.value)

    assert [error_of(c) for c in calls] == by_pytorch(lambda: [error_of(c) for c in calls])
    assert x.tolist() == [1, 1]


def test_indices_that_broadcast_are_not_copied(device):
    m = torch.randn(300, 300, device=device)
    i, j = torch.randint(300, (2, 2000), device=device)
    with torch.profiler.profile() as profile:
        block = m[i[:, None], j]
        m[i[:, None], j] = 5
    assert "aten::stack" not in {event.name for event in profile.events()}
    assert m[i[7], j[9]] == 5 != block[7, 9]


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="it takes two GPUs")
@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_a_write_takes_indices_from_two_gpus(device):
    x = torch.zeros(2, 2, device="cuda:0")
    x[torch.tensor([1], device="cuda:0"), torch.tensor([0], device="cuda:1")] = 3
    assert x.tolist() == [[0, 0], [3, 0]]


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_negative_indices_wrap_where_deterministic_mode_has_them_wrap(device):
    x, index = torch.zeros(3, device=device), torch.tensor([-1], device=device)

    def results():
        writes = (x.index_add, x.index_copy, x.scatter, x.scatter_add)
        return [write(0, index, x[:1] + 1).tolist() for write in writes]

    torch.use_deterministic_algorithms(True)
    try:
        assert results() == by_pytorch(results) == [[0, 0, 1]] * 4
    finally:
        torch.use_deterministic_algorithms(False)


def test_without_a_workspace_only_a_call_that_would_not_repeat_fails(device):
    ended = python(
        f"""
import resource
kiln.enable("{device}")
with torch.device("{device}"):
    x, index = torch.zeros(30_000_000), torch.arange(20_000_000)
    ones = torch.ones(1).expand(20_000_000)
largest = lambda: x.scatter_reduce_(0, index, ones, "amax")
for call in (largest, lambda: x.scatter_add_(0, index, ones), x.zero_):
    call()
if "{device}" == "cuda":
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved() + (32 << 20)
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
else:
    torch.set_num_threads(1)
    room = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (32 << 20)
    resource.setrlimit(resource.RLIMIT_AS, (room, room))
print(largest()[19_999_999:20_000_001].tolist(), kiln.stats()["passed"])
x.scatter_add_(0, index, ones)
"""
    )
    assert ended.stdout == "[1.0, 0.0] {'scatter_reduce': 1}\n", ended.stderr
    assert "memory" in ended.stderr.splitlines()[-1]


def test_only_a_shape_that_recurs_is_specialized(device, tmp_path):
    ended = python(
        f"import hipkiln; kiln.enable('{device}')\n"
        "def compiles_after(row_counts):\n"
        "    for rows in row_counts:\n"
        f"        x = torch.ones(rows, 3, device='{device}')\n"
        "        for layer in range(8): x.masked_fill(x > 0, 2)\n"
        f"    kiln._runtime.context_named('{device}').settle()\n"
        f"    return int(hipkiln.counters('{device}')['compiles'])\n"
        "print(compiles_after(range(100, 200)), compiles_after([100] * 20))",
        HIPKILN_CACHE_DIR=str(tmp_path),
        HIPKILN_JIT="",
    )
    assert ended.stdout == "1 2\n", ended.stderr


def test_a_plan_is_kept_once_its_shape_has_come_again(device):
    def problems_planned(lengths):
        before = hipkiln.counters(device)["generic_problems"]
        for length in lengths:
            x = torch.ones(length, 7, device=device)
            x.masked_fill(x > 0, 3)
        return hipkiln.counters(device)["generic_problems"] - before

    assert problems_planned([999] * 3) == 1
    first, second, *_, last = (problems_planned(range(1000, 1100)) for _ in range(4))
    assert first == 100
    assert second >= 36
    assert last == 0


def test_an_expanded_index_shares_the_plans_of_its_list(device):
    x, edges = graph_of(device, 311, 1777)
    before = hipkiln.counters(device)["generic_problems"]
    graph_step(x, edges)
    assert hipkiln.counters(device)["generic_problems"] - before == 3  # One is masked_fill's.


def test_autocast(device):
    x, edges = graph_of(device)
    layer = torch.nn.Linear(8, 8, device=device)

    def step():
        with torch.autocast(device, torch.bfloat16):
            rows = layer(x)[edges[0, :50]]
            return torch.where(rows > 0, rows, x[:50]), rows.index_put((edges[0, :1] * 0,), rows[1])

    torch.testing.assert_close(step(), by_pytorch(step), rtol=0, atol=0)


def test_deterministic_mode_eager_and_compiled(device):
    def model(x, index):
        return torch.zeros_like(x).scatter_reduce(0, index, x * 2, "sum").sum(0)

    x, index = torch.randn(40, 2, device=device), torch.randint(5, (40, 2), device=device)
    torch.use_deterministic_algorithms(True)
    try:
        compiled = torch.compile(model, fullgraph=True)
        compiled(x, index)
        with counting() as counts:
            result = compiled(x, index)
        assert x.scatter_reduce(0, index, x, "prod").shape == x.shape
    finally:
        torch.use_deterministic_algorithms(False)
    served = "formula" if device == "cpu" else "scatter_reduce"  # A GPU fuses no such narrow rows.
    assert counts == {"served": {served: 1}, "passed": {}}
    torch.testing.assert_close(result, model(x, index))


def test_threads_get_the_same_bits_while_shapes_change(device):
    graphs = [graph_of(device, 20 + i, 100 + i) for i in range(40)]
    expected = [graph_step(*graph) for graph in graphs]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda graph: graph_step(*graph), graphs * 3))
    torch.testing.assert_close(results, expected * 3, rtol=0, atol=0)


def test_data_loader_workers_index_after_their_parent_has(device):
    x = torch.arange(8.0)
    assert x.to(device)[torch.tensor([3])].item() == 3
    loader = torch.utils.data.DataLoader(
        range(8),
        batch_size=2,
        num_workers=2,
        collate_fn=lambda items: x[torch.tensor(items)],
        multiprocessing_context="fork",
    )
    assert torch.equal(torch.cat(list(loader)), x)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_a_graph_captures_shapes_that_are_new(device):
    x, edges = graph_of(device, 777, 3001)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = graph_step(x, edges)
        captured[0].detach()[edges[0, :3]] = 1.5
    edges.random_(777)
    graph.replay()
    expected = graph_step(x.detach().requires_grad_(), edges)
    expected[0].detach()[edges[0, :3]] = 1.5
    torch.testing.assert_close(captured, expected, rtol=0, atol=0)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_a_capture_may_reuse_memory_that_other_streams_have_used(device):
    ended = python(
        """
kiln.enable()
x, index = torch.ones(9000, 64, device="cuda"), torch.arange(9000, device="cuda") % 500
side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(3):
        total = torch.zeros_like(x).index_add_(0, index, x[index])
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            first = total[index[:1]]
            total.record_stream(side)
        torch.cuda.current_stream().wait_stream(side)
graph.replay()
print(first[0, 0].item())
""",
        PYTORCH_CUDA_ALLOC_CONF="graph_capture_record_stream_reuse:True",
    )
    assert ended.stdout == "18.0\n", ended.stderr


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_work_goes_on_the_current_stream(device):
    with torch.cuda.stream(torch.cuda.Stream()):
        data, index = torch.zeros(2, device=device), torch.tensor([1], device=device)
        data.gather(0, index)
        torch.cuda._sleep(50_000_000)
        assert data.add_(5).gather(0, index).item() == 5

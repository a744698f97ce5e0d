"""Models as their libraries give them, with synthetic data. None knows of hipkiln."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GAT, GCN, GIN, GraphSAGE, LightGCN, global_add_pool
from torch_geometric.nn.models.schnet import InteractionBlock

Batches = Callable[[int], tuple[Tensor, ...]]  # It takes the number of the step.


def _no_batch(_: int) -> tuple[Tensor, ...]:
    return ()


@dataclass
class Training:
    model: nn.Module
    loss: Callable[..., Tensor]  # It takes a batch, unless each step has the same data.
    optimizer: torch.optim.Optimizer
    batch: Batches = _no_batch

    def step(self, number: int) -> None:
        self.optimizer.zero_grad()
        self.loss(*self.batch(number)).backward()
        self.optimizer.step()

    def compiled(self) -> "Training":
        """It trains the same weights."""
        return replace(self, loss=torch.compile(self.loss))


# It takes a number to divide the data's sizes by, and builds on the default device.
Recipe = Callable[[int], Training]


def _with_adam(
    model: nn.Module, loss: Callable[..., Tensor], batch: Batches = _no_batch
) -> Training:
    return Training(model, loss, torch.optim.Adam(model.parameters(), lr=1e-4), batch)


def _with_sgd(model: nn.Module, loss: Callable[[], Tensor]) -> Training:
    return Training(model, loss, torch.optim.SGD(model.parameters(), lr=0.01))


def _skewed(values: int, *shape: int) -> Tensor:
    """A few values are far more common than the rest, as hubs and frequent words are."""
    ranks = (torch.rand(shape, dtype=torch.float64).square() * values).long()
    return torch.randperm(values)[ranks]


def _node_classifier(
    kind: Any,
    nodes: int,
    edges: int,
    features: int,
    classes: int,
    shrink: int,
    *,
    bf16: bool = False,
) -> Training:
    nodes, pairs = nodes // shrink, edges // shrink // 2
    one_way = torch.stack([torch.randint(nodes, (pairs,)), _skewed(nodes, pairs)])
    edge_index = torch.cat([one_way, one_way.flip(0)], dim=1)
    x, labels = torch.randn(nodes, features), torch.randint(classes, (nodes,))
    model = kind(features, num_layers=3, out_channels=classes)

    def loss() -> Tensor:
        with torch.autocast(x.device.type, torch.bfloat16, enabled=bf16):
            return functional.cross_entropy(model(x, edge_index), labels)

    return _with_adam(model, loss)


def _recommender(shrink: int) -> Training:
    """It has the size of Gowalla."""
    nodes, pairs = 70_839 // shrink, 1_027_370 // shrink
    one_way = torch.stack([torch.randint(nodes, (pairs,)), _skewed(nodes, pairs)])
    edge_index = torch.cat([one_way, one_way.flip(0)], dim=1)
    ranked = torch.randint(nodes, (2, 2 * max(4096 // shrink, 1)))
    model = LightGCN(nodes, embedding_dim=64, num_layers=3)

    def loss() -> Tensor:
        liked, other = model(edge_index, ranked).chunk(2)
        return -functional.logsigmoid(liked - other).mean()

    return _with_adam(model, loss)


def _interactions(shrink: int) -> Training:
    atoms, gaussians = 16_384 // shrink, 50
    centre = torch.arange(atoms).repeat_interleave(40)
    edge_index = torch.stack([(centre + torch.randint(200, centre.shape)) % atoms, centre])
    x, distance = torch.randn(atoms, 128), 10 * torch.rand(centre.shape)
    bases = torch.exp(-(distance[:, None] - torch.linspace(0, 10, gaussians)).square())
    model = nn.ModuleList(InteractionBlock(128, gaussians, 128, cutoff=10.0) for _ in range(3))

    def loss() -> Tensor:
        h = x
        for block in model:
            h = h + block(h, edge_index, distance, bases)
        return h.square().mean()

    return _with_adam(model, loss)


def _graph_classifier(shrink: int) -> Training:
    """Each step takes the next of many small graphs, so its sizes are its own."""
    graphs, batch = 100_000 // shrink, max(2, 128 // shrink)
    sizes = torch.randint(10, 50, (graphs,))
    degrees = torch.randint(1, 5, (int(sizes.sum()),))
    graph_of = torch.repeat_interleave(sizes)
    sources = torch.repeat_interleave(degrees)
    node_starts = functional.pad(sizes.cumsum(0), (1, 0))
    within = torch.randint(1 << 30, sources.shape) % sizes[graph_of[sources]]
    edge_index = torch.stack([sources, node_starts[graph_of[sources]] + within])
    starts = torch.stack([node_starts, torch.searchsorted(sources, node_starts)], dim=1).tolist()
    x, labels = torch.randn(len(graph_of), 32), torch.randint(10, (graphs,))
    model = GIN(32, hidden_channels=128, num_layers=4, out_channels=10, aggr="max")

    def batch_of(step: int) -> tuple[Tensor, ...]:
        first = step * batch % (graphs - batch)
        (node, edge), (node_end, edge_end) = starts[first], starts[first + batch]
        edges, graph = edge_index[:, edge:edge_end] - node, graph_of[node:node_end] - first
        return x[node:node_end], edges, graph, labels[first : first + batch]

    def loss(nodes: Tensor, edges: Tensor, graph: Tensor, wanted: Tensor) -> Tensor:
        return functional.cross_entropy(global_add_pool(model(nodes, edges), graph, batch), wanted)

    return _with_adam(model, loss, batch_of)


def _dlrm(shrink: int) -> Training:
    tables, rows, width, bags = 8, 200_000 // shrink, 64, 8192 // shrink
    embeddings = nn.ModuleList(nn.EmbeddingBag(rows, width, mode="sum") for _ in range(tables))
    bottom = nn.Sequential(nn.Linear(13, 256), nn.ReLU(), nn.Linear(256, width))
    top = nn.Sequential(nn.Linear(width + (tables + 1) ** 2, 256), nn.ReLU(), nn.Linear(256, 1))
    sparse, dense = _skewed(rows, tables, bags, 20), torch.randn(bags, 13)
    clicks = torch.rand(bags, 1).round()

    def loss() -> Tensor:
        own = bottom(dense)
        looked_up = (table(bag) for table, bag in zip(embeddings, sparse, strict=True))
        features = torch.stack([own, *looked_up], dim=1)
        pairs = (features @ features.mT).flatten(1) / width
        return functional.binary_cross_entropy_with_logits(top(torch.cat([own, pairs], 1)), clicks)

    return _with_sgd(nn.ModuleList([embeddings, bottom, top]), loss)


def _embedding_classifier(shrink: int) -> Training:
    words, texts = 50_000 // shrink, max(2, 512 // shrink)
    embedding, head = nn.Embedding(words, 256), nn.Linear(256, 20)
    tokens, labels = _skewed(words, texts, 256), torch.randint(20, (texts,))
    return _with_sgd(
        nn.ModuleList([embedding, head]),
        lambda: functional.cross_entropy(head(embedding(tokens).mean(1)), labels),
    )


def _language_model(family: str, shrink: int) -> Training:
    words = 32_000 // shrink
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=words,
        hidden_size=256,
        intermediate_size=512,
        num_hidden_layers=4,
        num_attention_heads=8,
        num_key_value_heads=4,
    )
    # The fused attention kernels add in any order, which would hide what indexing does.
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    batches = _skewed(words, 1024, 8, max(4, 256 // shrink))

    def loss(tokens: Tensor) -> Tensor:
        result: Tensor = model(input_ids=tokens, labels=tokens, use_cache=False).loss
        return result

    return _with_adam(model, loss, lambda step: (batches[step % len(batches)],))


_KINDS = {
    "GCN": partial(GCN, hidden_channels=256),
    "GraphSAGE": partial(GraphSAGE, hidden_channels=256),
    "GAT": partial(GAT, hidden_channels=256, heads=4),
    "GraphSAGE with max": partial(GraphSAGE, hidden_channels=256, aggr="max"),
    "GATv2": partial(GAT, hidden_channels=128, heads=4, v2=True),
}

# Nodes, edges, features and classes, as in ogbn-arxiv and in Cora.
_LARGE, _SMALL = (169_343, 2_315_598, 128, 40), (2708, 10_556, 1433, 7)


def _graph_models(sizes: tuple[int, ...], names: Iterable[str]) -> dict[str, Recipe]:
    return {
        f"{name}, {sizes[0]:,} nodes": partial(_node_classifier, _KINDS[name], *sizes)
        for name in names
    }


GROUPS: dict[str, dict[str, Recipe]] = {
    "graphs": _graph_models(_LARGE, _KINDS) | {"LightGCN": _recommender, "SchNet": _interactions},
    "autocast": {
        "GraphSAGE in bf16": partial(_node_classifier, _KINDS["GraphSAGE"], *_LARGE, bf16=True)
    },
    "embeddings": {"DLRM": _dlrm, "embedding classifier": _embedding_classifier},
    "small": _graph_models(_SMALL, ("GCN", "GraphSAGE", "GAT"))
    | {
        "GIN, changing sizes": _graph_classifier,
        "Llama": partial(_language_model, "llama"),
        "Mixtral": partial(_language_model, "mixtral"),
    },
}
